"""Selects the most useful tips for a learner: flagged phones, omitted words and hesitations."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from practice.content import Drill, LocalizedText, PhoneInfo, load_content
from practice.prompts.queries import find_drills_for_phone
from practice.takes.feedback.words import strip_punctuation
from practice.takes.results import iter_judged_phones
from scoring.result import PhoneDict, ResultDict, WordDict

MAX_TIPS = 3
_MAX_WORDS_PER_TIP = 3
_MIN_HESITATION_SECONDS = 0.6


@dataclass(frozen=True)
class Tip:
    """Advice for one flagged phone, with the `words` in which it was recognized as `heard`."""

    sound: PhoneInfo
    heard: str | None
    advice: LocalizedText
    words: Sequence[WordDict]
    drill: Drill | None

    @property
    def word_list(self) -> str:
        return ", ".join(strip_punctuation(word["text"]) for word in self.words)


def build_tip_context(words: Sequence[WordDict], language: str) -> dict[str, list[Any]]:
    """Return at most `MAX_TIPS` items: phone tips, then one for omissions, then one for pauses."""
    tips = _build_phone_tips(words, language)
    omitted = [strip_punctuation(word["text"]) for word in words if word["status"] == "omitted"]
    hesitations = [
        strip_punctuation(word["text"])
        for previous_word, word in pairwise(words)
        if _is_hesitation(previous_word, word)
    ]
    free_slot_count = MAX_TIPS - len(tips)
    return {
        "tips": tips,
        "omitted": omitted if free_slot_count else [],
        "hesitations": hesitations if free_slot_count > bool(omitted) else [],
    }


def build_tips(results: Iterable[ResultDict], language: str) -> list[Tip]:
    """Return tips for the phones that are flagged most often in `results`."""
    return _build_phone_tips((word for result in results for word in result["words"]), language)


def _build_phone_tips(words: Iterable[WordDict], language: str) -> list[Tip]:
    """Return one tip per phone, ordered by flag count and then by lowest phone score."""
    content = load_content(language)
    flags: dict[str, list[tuple[WordDict, PhoneDict]]] = {}
    for word, phone in iter_judged_phones(words):
        if phone["flagged"] and phone["phone"] in content.sounds:
            flags.setdefault(phone["phone"], []).append((word, phone))

    def get_sort_key(symbol: str) -> tuple[int, float]:
        return -len(flags[symbol]), min(phone["score"] for _, phone in flags[symbol])

    tips = []
    for symbol in sorted(flags, key=get_sort_key)[:MAX_TIPS]:
        ((heard, _),) = Counter(phone["heard"] for _, phone in flags[symbol]).most_common(1)
        # The tip names one substitution, so it lists only the words that had this substitution.
        words_by_text = {
            strip_punctuation(word["text"]).lower(): word
            for word, phone in flags[symbol]
            if phone["heard"] == heard
        }
        drill = next(iter(find_drills_for_phone(language, symbol, heard)), None)
        advice = content.tip(symbol, heard)
        examples = list(words_by_text.values())[:_MAX_WORDS_PER_TIP]
        tips.append(Tip(content.sounds[symbol], heard, advice, examples, drill))
    return tips


def _is_hesitation(previous_word: WordDict, word: WordDict) -> bool:
    """Return whether a long pause separates two spoken words with no punctuation between them."""
    start, previous_end = word["start"], previous_word["end"]
    is_omitted = "omitted" in (previous_word["status"], word["status"])
    if is_omitted or start is None or previous_end is None:
        return False
    return previous_word["text"][-1].isalnum() and start - previous_end >= _MIN_HESITATION_SECONDS
