"""Unicode normalization of a token to a language's alphabet, ASCII digits and punctuation."""

import unicodedata
from functools import lru_cache

from scoring.errors import InputError

_REPLACEMENTS = {
    **dict.fromkeys("’‘ʼ′´`", "'"),
    **dict.fromkeys("‐‑−–", "-"),
    "º": "°",
    "µ": "u",
}
# ASCII equivalents of the Latin letters that NFKD does not decompose into a base and an accent.
_BASE_LETTERS = {
    "ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "th", "þ": "th", "ı": "i",
    "ħ": "h", "ŋ": "ng", "ə": "e",
}  # fmt: skip
_INVISIBLE_CATEGORIES = ("Cc", "Cf", "Cs", "Mn", "Me", "Mc")


def strip_accents(text: str) -> str:
    """Return the NFKD form of `text` without combining characters."""
    decomposed = unicodedata.normalize("NFKD", text)
    return "".join(character for character in decomposed if not unicodedata.combining(character))


def _normalize_numeric_character(character: str) -> str:
    """Return the ASCII form of a character such as ² or ½, or "" if it has none.

    A fraction gets a tilde as a prefix, to separate it from preceding digits: 1½ becomes 1~1/2.
    """
    normalized = unicodedata.normalize("NFKC", character).replace("⁄", "/")
    if not normalized.isascii():
        return ""
    return "~" + normalized if "/" in normalized else normalized


@lru_cache(maxsize=4096)
def _normalize_character(character: str, alphabet: str) -> str:
    if character in _REPLACEMENTS:
        return _REPLACEMENTS[character]
    if unicodedata.category(character) in _INVISIBLE_CATEGORIES:
        return ""
    if character.isdecimal():
        return str(int(character))
    if character.isalnum() and not character.isalpha():
        return _normalize_numeric_character(character)
    if not character.isalpha() or character.lower() in alphabet:
        return character
    base = "".join(_BASE_LETTERS.get(letter, letter) for letter in strip_accents(character).lower())
    if not (base.isascii() and base.isalpha()):
        name = unicodedata.name(character, "unknown").lower()
        raise InputError(
            f"The text has a letter that cannot be read: {character} ({name}).",
            code="unsupported_letter",
            letter=character,
        )
    return base.upper() if character.isupper() else base


def normalize_characters(token: str, alphabet: str) -> str:
    """Return `token` with ASCII apostrophes and hyphens, and without invisible characters.

    A Latin letter outside `alphabet` becomes its ASCII base. Any other letter raises InputError.
    """
    if token.isascii() and token.isprintable():
        return token.replace("`", "'")
    composed = unicodedata.normalize("NFC", token)
    return "".join(_normalize_character(character, alphabet) for character in composed)
