"""Loads a language's phone set from `language.toml`, and maps its phones to acoustic units.

A unit is one HMM: silence, noise, a phone, or the postvocalic allophone of a phone.
"""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from scoring.errors import InputError

LANGUAGES_DIRECTORY = Path(__file__).parent / "languages"
# The indices of the silence and noise HMMs (units), which are the same in every language. The
# phones' units start at index `FIRST_PHONE`.
SILENCE, NOISE = 0, 1
FIRST_PHONE = 2
_POSTVOCALIC_SUFFIX = "_coda"


@dataclass(frozen=True, eq=False)
class Language:
    """A language's phone set. The fields after `code` are the keys of its `language.toml`."""

    code: str
    name: str
    vowels: list[str]
    consonants: list[str]
    positional: list[str]
    """Phones that have a second HMM (unit), used when no vowel follows them in the word."""
    shared_models: dict[str, str]
    """Maps each phone that has no HMM of its own to the phone whose HMM it uses."""
    distinctive: list[str]
    """Phones that differ acoustically from other languages' phones with the same symbol."""
    confusions: list[list[str]]
    """Pairs of phones that learners substitute for each other."""
    dropped_first: list[str]
    """Phones that learners delete at the start of a word."""
    dropped_last: list[str]
    """Phones that learners delete at the end of a word."""
    synthetic_voices: list[str]
    """The espeak-ng voices that generate additional training speech."""

    @property
    def directory(self) -> Path:
        return LANGUAGES_DIRECTORY / self.code

    @cached_property
    def units(self) -> tuple[str, ...]:
        """The names of the acoustic units (HMMs for silence, noise and phones), in index order."""
        phones = [p for p in self.vowels + self.consonants if p not in self.shared_models]
        return ("silence", "noise", *phones, *(p + _POSTVOCALIC_SUFFIX for p in self.positional))

    @cached_property
    def _unit_indices(self) -> dict[str, int]:
        indices = {name: index for index, name in enumerate(self.units)}
        return indices | {phone: indices[unit] for phone, unit in self.shared_models.items()}

    def get_units(self, phones: Sequence[str]) -> list[int]:
        """Return the acoustic unit (HMM) index of each of `phones`, which form one word."""
        units = []
        for phone, next_phone in zip(phones, [*phones[1:], ""], strict=True):
            is_postvocalic = phone in self.positional and next_phone not in self.vowels
            name = phone + _POSTVOCALIC_SUFFIX if is_postvocalic else phone
            units.append(self._unit_indices[name])
        return units

    def match_units(self, other: Language) -> list[int]:
        """Map each acoustic unit of `other` to this language's equivalent unit index, or to -1."""
        distinctive = {*self.distinctive, *other.distinctive}
        return [
            self.units.index(name)
            if name in self.units and other.get_phone(unit) not in distinctive
            else -1
            for unit, name in enumerate(other.units)
        ]

    @cached_property
    def confusable_phones(self) -> dict[str, list[str]]:
        """For each phone, the phones that learners substitute for it."""
        substitutes: dict[str, list[str]] = {phone: [] for phone in self.vowels + self.consonants}
        for pair in self.confusions:
            for phone, other in (pair, pair[::-1]):
                substitutes[phone].append(other)
        for phone, unit in self.shared_models.items():
            substitutes[phone] = substitutes[unit] = substitutes[unit] + substitutes[phone]
        return substitutes

    def get_phone(self, unit: int) -> str:
        """Return the phone symbol of the unit with index `unit`."""
        return self.units[unit].removesuffix(_POSTVOCALIC_SUFFIX)


@cache
def list_language_codes() -> tuple[str, ...]:
    """Return the sorted codes of the packaged languages."""
    return tuple(sorted(path.parent.name for path in LANGUAGES_DIRECTORY.glob("*/language.toml")))


@cache
def load_language(code: str) -> Language:
    """Load the packaged language `code`, or raise InputError if there is none."""
    if code not in list_language_codes():
        raise InputError(f"Unknown language {code!r}. Choose {' or '.join(list_language_codes())}.")
    settings = tomllib.loads((LANGUAGES_DIRECTORY / code / "language.toml").read_text("utf-8"))
    return Language(code=code, **settings)
