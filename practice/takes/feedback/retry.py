"""Builds the take fields with which a word of a reading is recorded again on its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import shorten

from practice.prompts.pronunciations import format_pronunciation, get_word_key
from practice.takes.models import Take
from practice.takes.protocol import MAX_FLAGGED_CHARACTERS, MAX_PHONES_CHARACTERS
from scoring.assessment.substitutions import Substitution
from scoring.result import WordDict
from scoring.text import Pronunciation
from scoring.text.phonemizer import load_phonemizer


@dataclass(frozen=True)
class Retry:
    """A word's retry. `text`, `phones` and `flagged` are take fields: see docs/websocket.md."""

    text: str
    phones: str
    flagged: str
    spoken_form: str
    """The token's spoken words if they depend on its neighbors, and otherwise ""."""


def build_retries(take: Take, words: Sequence[WordDict]) -> list[Retry]:
    """Return a retry for each of `words`, which accepts the pronunciation in that word's result."""
    retries = []
    for word, spoken_words in zip(words, _find_contextual_forms(take, words), strict=True):
        # Hyphens keep several spoken words in one token, so that the take is a single word.
        text = "-".join(spoken_words) or word["text"]
        correction = take.corrections.get(get_word_key(word["text"]))
        phones = correction or _format_contextual_variants(word, text, take.language)
        retries.append(Retry(text, phones, _format_substitutions(word), " ".join(spoken_words)))
    return retries


def _format_substitutions(word: WordDict) -> str:
    """Return the `flagged` field for `word`, without the items that exceed the field's length."""
    items = (Substitution(p["phone"], p["heard"]) for p in word["phones"] if p["flagged"])
    return shorten(" ".join(map(str, dict.fromkeys(items))), MAX_FLAGGED_CHARACTERS, placeholder="")


def _find_contextual_forms(take: Take, words: Sequence[WordDict]) -> list[Sequence[str]]:
    """Return each word's verbalization in `take.text`, or () if the token alone has the same.

    In Dutch "€ 5,50", the token "€" is "vijf", whereas alone it is "euro".
    """
    normalize_text = load_phonemizer(take.language).normalize_text
    tokens = [(token, forms) for token, forms in normalize_text(take.text) if forms]
    if [token for token, _ in tokens] != [word["text"] for word in words]:
        # The result was stored by a release that tokenized the text differently.
        return [()] * len(words)
    contextual_forms: list[Sequence[str]] = []
    for word, (token, forms) in zip(words, tokens, strict=True):
        letters = "".join(phone["letters"] for phone in word["phones"]).lower()
        form = next((form for form in forms if "".join(form).lower() == letters), forms[0])
        ((_, isolated_forms),) = normalize_text(token)
        contextual_forms.append(() if forms == isolated_forms else form)
    return contextual_forms


def _format_contextual_variants(word: WordDict, text: str, language: str) -> str:
    """Return `phones` that add the pronunciation of `word` to those of `text`, or "" if it is one.

    Assimilation to a neighboring word gives pronunciations that the word alone does not have.
    """
    phones = tuple(phone["phone"] for phone in word["phones"])
    entries = [] if word["guessed"] else load_phonemizer(language).phonemize_text(text)
    if not entries or any(variant.phones == phones for variant in entries[0].pronunciations):
        return ""
    aligned = Pronunciation(phones, (), tuple(word["syllables"]), tuple(word["stress"]))
    variants = (entries[0].pronunciations[0], aligned)
    transcription = " / ".join(format_pronunciation(variant, language) for variant in variants)
    return transcription if len(transcription) <= MAX_PHONES_CHARACTERS else ""
