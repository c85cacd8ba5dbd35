"""Conversion of prompt text to phones, with teachers' corrections applied."""

import re
from collections.abc import Mapping
from dataclasses import replace

from scoring.language import load_language
from scoring.text import Pronunciation, Word, build_words_from_phones, pronounce

Corrections = Mapping[str, str]
"""Maps `get_word_key(word)` to space-separated phones, with "/" between variants."""


def get_word_key(token: str) -> str:
    """Return `token` case-folded and without leading or trailing punctuation."""
    return re.sub(r"^\W+|\W+$", "", token).casefold() or token


def pronounce_with_corrections(text: str, language: str, corrections: Corrections) -> list[Word]:
    return [
        apply_correction(word, corrections[key], language)
        if (key := get_word_key(word.text)) in corrections
        else word
        for word in pronounce(text, language)
    ]


def apply_correction(word: Word, phones: str, language: str) -> Word:
    """Return `word` with its pronunciations replaced by a teacher's transcription, `phones`.

    A "/" separates variants in `phones`. Raises InputError for an unknown phone.
    """
    known_variants = {
        format_pronunciation(variant, language): variant for variant in word.pronunciations
    }
    variants: list[Pronunciation] = []
    for transcription in (" ".join(part.split()) for part in phones.split("/")):
        if transcription == format_pronunciation(word.pronunciations[0], language):
            # If the teacher entered the word's primary pronunciation unchanged, keep accepting its
            # other known pronunciations too.
            variants += word.pronunciations
        else:
            variants.append(
                known_variants.get(transcription)
                or build_words_from_phones(word.text, transcription, language)[0].pronunciations[0]
            )
    return replace(word, pronunciations=tuple(dict.fromkeys(variants)), guessed=False)


def format_pronunciation(variant: Pronunciation, language: str) -> str:
    """Format `variant` as space-separated phones, with 1 after a polysyllable's stressed vowel."""
    vowels = load_language(language).vowels
    stresses = iter(variant.stress if len(variant.stress) > 1 else ())
    return " ".join(
        f"{phone}1" if phone in vowels and next(stresses, 0) == 1 else phone
        for phone in variant.phones
    )
