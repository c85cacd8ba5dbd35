"""The pronunciation errors that a word retry is compared against, and their text format."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from scoring.errors import InputError
from scoring.language import Language
from scoring.text import Pronunciation, Word


@dataclass(frozen=True)
class Substitution:
    """A flagged phone and its `heard` value, as in `PhoneResult`."""

    phone: str
    heard: str | None

    def __str__(self) -> str:
        return self.phone if self.heard is None else f"{self.phone}>{self.heard}"


def parse_substitutions(text: str, language: Language) -> list[Substitution]:
    """Parse space-separated `str(Substitution)` values. Raise InputError for an unknown phone."""
    substitutions = []
    for item in text.split():
        phone, separator, heard = item.partition(">")
        for symbol in (phone, heard or phone):
            if symbol not in language.vowels + language.consonants:
                message = f"{symbol!r} is not a phone of {language.name}."
                raise InputError(message, code="unknown_phone", symbol=repr(symbol))
        substitutions.append(Substitution(phone, heard if separator else None))
    return substitutions


def build_error_variant(
    word: Word,
    pronunciation: Pronunciation,
    index: int,
    substitutes: Iterable[str],
    language: Language,
) -> Word | None:
    """Return `word` with the phone at `index` of `pronunciation` replaced by any of `substitutes`.

    The substitute "" deletes the phone. Return None if every such variant is a native one.
    Only the variants' `phones` and `breaks` are valid, which is sufficient for alignment.
    """
    native_units = [language.get_units(variant.phones) for variant in word.pronunciations]
    variants = []
    for substitute in substitutes:
        before, after = pronunciation.phones[:index], pronunciation.phones[index + 1 :]
        phones = (*before, *filter(None, [substitute]), *after)
        if phones and language.get_units(phones) not in native_units:
            shifted = (start - (start > index and not substitute) for start in pronunciation.breaks)
            breaks = tuple(start for start in shifted if 0 < start < len(phones))
            variants.append(replace(pronunciation, phones=phones, breaks=breaks))
    return replace(word, pronunciations=tuple(variants)) if variants else None
