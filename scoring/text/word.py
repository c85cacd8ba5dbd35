"""The output types of text-to-phone conversion."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Pronunciation:
    """A sequence of IPA phones with its spelling, syllables and stress."""

    phones: tuple[str, ...]
    letters: tuple[str, ...]
    """For each phone, the letters that spell it."""
    syllables: tuple[int, ...]
    """The index of each syllable's first phone."""
    stress: tuple[int, ...]
    """The stress level of each syllable: 0 unstressed, 1 primary, 2 secondary."""
    breaks: tuple[int, ...] = ()
    """The indices of phones that start a further spoken word in a token such as "1984".

    The speaker may pause before these phones.
    """


@dataclass(frozen=True)
class Word:
    """A spoken token of a prompt with its accepted pronunciations."""

    text: str
    """The whitespace-separated token as it was written."""
    pronunciations: tuple[Pronunciation, ...]
    """The native pronunciations, the canonical one first."""
    guessed: bool
    """Whether the pronunciations come from the G2P model alone, because no lexicon has the word."""

    def to_dict(self) -> dict[str, Any]:
        """Return the word's entry in the output of `hardop pronounce --json`."""
        return {
            "text": self.text,
            "pronunciations": [variant.phones for variant in self.pronunciations],
            "guessed": self.guessed,
            "letters": [variant.letters for variant in self.pronunciations],
            "syllables": [variant.syllables for variant in self.pronunciations],
            "stress": [variant.stress for variant in self.pronunciations],
        }
