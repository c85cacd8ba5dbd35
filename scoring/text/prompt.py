"""Validates a prompt's text and converts it to words with pronunciations."""

from scoring.errors import InputError
from scoring.limits import MAX_TEXT_CHARACTERS
from scoring.text.orthography import Orthography
from scoring.text.phonemizer import load_phonemizer
from scoring.text.phones import UNSTRESSED, set_marks
from scoring.text.word import Word

_STRESS_DIGITS = "012"
_NO_WORDS_MESSAGE = "The text has no words to say."


def _validate_length(text: str) -> None:
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(
            f"The text is too long: {len(text):,} characters, where {MAX_TEXT_CHARACTERS:,} fit.",
            code="text_too_long",
            limit=MAX_TEXT_CHARACTERS,
        )
    if not text.strip():
        raise InputError("The text is empty.", code="text_empty")


def pronounce(text: str, language: str) -> list[Word]:
    """Return one word for each whitespace-separated token of `text` that is spoken.

    Raises InputError if `language` is unknown, or if `text` is too long, has no spoken token or
    has a letter outside the Latin script.
    """
    phonemizer = load_phonemizer(language)
    _validate_length(text)
    words = phonemizer.phonemize_text(text)
    if not words:
        raise InputError(_NO_WORDS_MESSAGE, code="text_empty")
    return words


def build_words_from_phones(text: str, phones: str, language: str) -> list[Word]:
    """Return the words of `text`, each with the single pronunciation that `phones` specifies.

    `phones` has spaces between phones and `|` between words. Phones are the language's IPA
    symbols, or ARPAbet if the language defines it. A vowel may end in a stress digit.
    """
    phonemizer = load_phonemizer(language)
    _validate_length(text)
    spoken_tokens = [
        (token, verbalizations[0])
        for token, verbalizations in phonemizer.normalize_text(text)
        if verbalizations
    ]
    if not spoken_tokens:
        raise InputError(_NO_WORDS_MESSAGE, code="text_empty")
    transcriptions = phones.split("|")
    if len(transcriptions) != len(spoken_tokens):
        raise InputError(
            f"The text has {len(spoken_tokens)} words, but the phones have {len(transcriptions)}.",
            code="phones_mismatch",
        )
    orthography = phonemizer.orthography
    words = []
    for (token, verbalization), transcription in zip(spoken_tokens, transcriptions, strict=True):
        symbols = transcription.split()
        codes = "".join([_parse_phone_symbol(orthography, symbol) for symbol in symbols])
        if not codes:
            raise InputError(f"No phones are given for {token!r}.", code="phones_mismatch")
        form = orthography.aligner.align_word("".join(verbalization).lower(), codes)
        pronunciation = phonemizer.syllabifier.build_pronunciation(form)
        words.append(Word(token, (pronunciation,), guessed=False))
    return words


def _parse_phone_symbol(orthography: Orthography, symbol: str) -> str:
    """Return the phone code of an IPA or ARPAbet `symbol` with an optional stress digit."""
    has_stress_digit = symbol[-1] in _STRESS_DIGITS
    name, stress = (symbol[:-1], int(symbol[-1])) if has_stress_digit else (symbol, UNSTRESSED)
    arpabet = orthography.settings.get("arpabet", {})
    code = orthography.inventory.code_by_phone.get(arpabet.get(symbol) or arpabet.get(name, name))
    if code is None:
        raise InputError(
            f"{symbol!r} is not a phone of {orthography.language.name}.",
            code="unknown_phone",
            symbol=repr(symbol),
        )
    return set_marks(code, stress if code in orthography.inventory.vowel_codes else UNSTRESSED)
