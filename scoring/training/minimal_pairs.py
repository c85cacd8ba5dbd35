"""Finds minimal pairs: lexicon words that differ from a given word in one phone."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from scoring.text.orthography import load_orthography
from scoring.training.g2p.entries import read_packaged_entries, read_reference_entries

Phones = tuple[str, ...]


@dataclass(frozen=True)
class WordSubstitution:
    """A word to put in the prompt instead of the spoken word, so that one phone becomes wrong."""

    word: str
    expected_phone: str
    """The phone of `word` that differs from the spoken word."""
    spoken_phone: str
    """The spoken word's phone at that position, or "" if the spoken word has none there."""


class MinimalPairIndex:
    """Indexes the lexicons in `lexicon_directory`, or the packaged lexicon if there are none."""

    def __init__(self, language: str, lexicon_directory: Path | None = None) -> None:
        orthography = load_orthography(language)
        self.pronunciations: dict[str, list[Phones]] = defaultdict(list)
        # Maps (preceding phones, following phones) to {word: its phone between the two}.
        self._words_by_context: dict[tuple[Phones, Phones], dict[str, str]] = defaultdict(dict)
        reference = (
            read_reference_entries(orthography, lexicon_directory) if lexicon_directory else []
        )
        for entry in reference or read_packaged_entries(orthography):
            if entry.word.isalpha() and len(entry.word) > 1 and not entry.is_name:
                phones = orthography.inventory.decode_phones(entry.form.codes)
                self.pronunciations[entry.word].append(phones)
                for index, phone in enumerate(phones):
                    context = phones[:index], phones[index + 1 :]
                    self._words_by_context[context].setdefault(entry.word, phone)
        self._tied_phones = orthography.language.shared_models

    def find_substitutions(self, word: str) -> Iterator[WordSubstitution]:
        """Yield the words that equal `word` with one phone replaced, prepended or appended."""
        pronunciations = self.pronunciations.get(word)
        if not pronunciations:
            return
        phones, tied = pronunciations[0], self._tied_phones
        splits = [(phones[:i], spoken, phones[i + 1 :]) for i, spoken in enumerate(phones)]
        for prefix, spoken, suffix in [*splits, ((), "", phones), (phones, "", ())]:
            for other, expected in self._words_by_context.get((prefix, suffix), {}).items():
                is_distinct = tied.get(expected, expected) != tied.get(spoken, spoken)
                if is_distinct and not set(self.pronunciations[other]) & set(pronunciations):
                    yield WordSubstitution(other, expected, spoken)
