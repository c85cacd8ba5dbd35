"""Adds display data to the words of a result: status, syllables, advice and a timeline."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypedDict, cast

from practice.content import Content, load_content
from scoring.result import PhoneDict, ResultDict, WordDict

_DISPLAY_STATUSES = ("ok", "mispronounced", "omitted", "unchecked")
# Shorter silences occur in fluent speech, for example the closure of a plosive.
MIN_PAUSE_SECONDS = 0.25
_PUNCTUATION = ',.;:!?…"“”„‘()'


@dataclass(frozen=True)
class Token:
    """A whitespace-separated token of a prompt's text."""

    text: str
    word_index: int | None
    """The index in the result's `words`, or None for an unspoken token such as a dash."""


class SpelledSyllable(TypedDict):
    letters: str
    stress: int


class AnnotatedWord(WordDict):
    """A word with the keys that templates need. Its flagged phones may have an `advice` key."""

    index: int
    unpunctuated_text: str
    display_status: str
    spelled_syllables: list[SpelledSyllable]
    stressed_letters: str | None


def tokenize_text(text: str, spoken_words: Sequence[str]) -> list[Token]:
    """Split `text` at whitespace, and match the tokens to `spoken_words` in order.

    If text normalization split or changed a token, returns one token per spoken word instead.
    """
    tokens, word_index = [], 0
    for token in text.split():
        is_spoken = word_index < len(spoken_words) and token == spoken_words[word_index]
        tokens.append(Token(token, word_index if is_spoken else None))
        word_index += is_spoken
    if word_index == len(spoken_words):
        return tokens
    return [Token(word, index) for index, word in enumerate(spoken_words)]


def strip_punctuation(word: str) -> str:
    return word.strip(_PUNCTUATION) or word


def annotate_words(result: ResultDict, language: str) -> list[AnnotatedWord]:
    content = load_content(language)
    return [_annotate_word(word, index, content) for index, word in enumerate(result["words"])]


def build_legend_context(words: Sequence[AnnotatedWord]) -> dict[str, Any]:
    """Return the context of feedback/parts/legend.html: the statuses that occur in `words`."""
    statuses = {word["display_status"] for word in words}
    legend = [status for status in _DISPLAY_STATUSES if status in statuses]
    return {"legend": legend, "has_guessed_words": any(word["guessed"] for word in words)}


def build_timeline(words: Sequence[WordDict]) -> list[dict[str, Any]]:
    """Return the spoken words and pauses in order, as `{word, seconds}`. A pause has no word."""
    segments: list[dict[str, Any]] = []
    previous_end = None
    for word in words:
        start, end = word["start"], word["end"]
        if start is None or end is None:
            continue
        if previous_end is not None and start - previous_end >= MIN_PAUSE_SECONDS:
            segments.append({"word": None, "seconds": start - previous_end})
        segments.append({"word": word, "seconds": end - start})
        previous_end = end
    return segments


def _annotate_word(word: WordDict, index: int, content: Content) -> AnnotatedWord:
    phones = [
        cast(PhoneDict, {**phone, "advice": content.tip(phone["phone"], phone["heard"])})
        if phone["flagged"] and phone["phone"] in content.sounds
        else phone
        for phone in word["phones"]
    ]
    bounds = pairwise([*word["syllables"], len(phones)])
    syllables: list[SpelledSyllable] = [
        {"letters": "".join(phone["letters"] for phone in phones[start:end]), "stress": stress}
        for (start, end), stress in zip(bounds, word["stress"], strict=True)
    ]
    stressed_letters = (syllable["letters"] for syllable in syllables if syllable["stress"] == 1)
    return {
        **word,
        "phones": phones,
        "index": index,
        "unpunctuated_text": strip_punctuation(word["text"]),
        "display_status": _get_display_status(word),
        "spelled_syllables": syllables,
        "stressed_letters": next(stressed_letters, None),
    }


def _get_display_status(word: WordDict) -> str:
    """Return the word's status, but "unchecked" instead of "ok" if no phone was judged."""
    if word["status"] == "ok" and not any(phone["judged"] for phone in word["phones"]):
        return "unchecked"
    return word["status"]
