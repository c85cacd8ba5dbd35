"""Phone codes: an encoding with one character per phone, so that rewrite rules can be regexes.

A code point holds the phone's index (bits 3 and up) and two marks: the stress level (bits 1 and
2), and a flag for a known syllable start (bit 0).
"""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from scoring.language import Language

UNSTRESSED, PRIMARY, SECONDARY = 0, 1, 2
_FIRST_CODE = 0x100
_CODES_PER_PHONE = 8
_STRESS_MARKS = {"ˈ": PRIMARY, "'": PRIMARY, "ˌ": SECONDARY}
_SYLLABLE_MARK = "."


class AlignedForm(NamedTuple):
    """A pronunciation as phone codes, aligned with the word's spelling."""

    codes: str
    letters: tuple[str, ...]
    """The letters that spell each phone of `codes`. Their concatenation is the word."""


def get_stress(code: str) -> int:
    """Return the stress level of a phone code: UNSTRESSED, PRIMARY or SECONDARY."""
    return ord(code) >> 1 & 3


def is_syllable_start(code: str) -> bool:
    """Return whether a phone code has the flag for a known syllable start."""
    return bool(ord(code) & 1)


def set_marks(code: str, stress: int, syllable_start: bool = False) -> str:
    """Return the code of the same phone with the given `stress` level and `syllable_start` flag."""
    return chr(ord(code) & -_CODES_PER_PHONE | stress << 1 | syllable_start)


class PhoneInventory:
    """Converts between a language's IPA phones and their phone codes."""

    def __init__(self, language: Language) -> None:
        self.phones = (*language.vowels, *language.consonants)
        self.code_by_phone = {
            phone: chr(_FIRST_CODE + index * _CODES_PER_PHONE)
            for index, phone in enumerate(self.phones)
        }
        self.phone_by_code = {
            code: phone for phone in self.phones for code in self.list_codes([phone])
        }
        self.vowel_codes = frozenset(self.list_codes(language.vowels))
        self._unmark_table = {
            ord(code): self.code_by_phone[phone] for code, phone in self.phone_by_code.items()
        }

    def list_codes(self, phones: Iterable[str]) -> str:
        """Return the codes of `phones` with every combination of stress and syllable marks."""
        bases = (ord(self.code_by_phone[phone]) for phone in phones)
        return "".join(chr(base + marks) for base in bases for marks in range(_CODES_PER_PHONE))

    def strip_marks(self, codes: str) -> str:
        """Return `codes` without stress and syllable marks."""
        return codes.translate(self._unmark_table)

    def encode_phones(self, phones: Iterable[str]) -> str:
        """Return the unmarked code of each IPA phone in `phones`."""
        return "".join(self.code_by_phone[phone] for phone in phones)

    def decode_phones(self, codes: str) -> tuple[str, ...]:
        """Return the IPA phone of each code in `codes`."""
        return tuple(map(self.phone_by_code.__getitem__, codes))


class TranscriptionParser:
    """Parses IPA transcriptions to phone codes.

    `aliases` maps each lexicon-specific symbol to space-separated phones of `inventory`.
    """

    def __init__(self, inventory: PhoneInventory, aliases: Mapping[str, str]) -> None:
        self._vowel_codes = inventory.vowel_codes
        self._codes_by_symbol = inventory.code_by_phone | {
            symbol: inventory.encode_phones(phones.split()) for symbol, phones in aliases.items()
        }
        multigraphs = [symbol for symbol in self._codes_by_symbol if len(symbol) > 1]
        multigraphs.sort(key=len, reverse=True)
        regex = "|".join([*map(re.escape, multigraphs), r"[^\s/]"])
        self._split_symbols = re.compile(regex).findall

    def parse_transcription(self, transcription: str) -> str:
        """Return the phone codes of `transcription`. An unknown symbol raises KeyError.

        A stress mark applies to the next vowel, and a period marks the start of a syllable.
        """
        codes, stress, syllable_start = "", UNSTRESSED, False
        for symbol in self._split_symbols(transcription):
            if symbol in _STRESS_MARKS:
                stress = _STRESS_MARKS[symbol]
            elif symbol == _SYLLABLE_MARK:
                syllable_start = True
            elif not (stress or syllable_start):
                codes += self._codes_by_symbol[symbol]
            else:
                for code in self._codes_by_symbol[symbol]:
                    is_vowel = code in self._vowel_codes
                    codes += set_marks(code, stress if is_vowel else UNSTRESSED, syllable_start)
                    stress, syllable_start = UNSTRESSED if is_vowel else stress, False
        return codes
