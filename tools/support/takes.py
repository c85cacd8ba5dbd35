"""Synthetic results and takes, for testing pages independently of an acoustic model."""

import random
from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from functools import cache
from typing import Any
from uuid import uuid4

from django.utils import timezone

from practice.accounts.models import User
from practice.assignments.models import Assignment
from practice.prompts.models import Kind, Prompt
from practice.prompts.queries import get_library_prompts
from practice.takes.models import Take
from practice.takes.services import save_result
from scoring.result import NativeRanges, PhoneResult, Result, WordResult
from scoring.text import pronounce

DEFAULT_SCORES: dict[str, Any] = {
    "td": 2.3,
    "ros": 7.4,
    "lr": -0.42,
    "op": 7.6,
    "sq": 7.1,
    "fl": 8.4,
}
NATIVE_RANGES = NativeRanges(op=(8.0, 9.5), td=(1.5, 2.1), ros=(9.0, 13.0), lr=(-0.6, -0.1))
_PHONE_SECONDS = 0.07
_pronounce = cache(pronounce)


def build_result(
    text: str,
    language: str = "nl",
    *,
    substitutions: Mapping[str, str | None] = {},
    unjudged: str = "",
    omitted: str = "",
    pause_before: str = "",
    **fields: Any,
) -> Result:
    """Build a scored result for `text`, in which every phone is correct by default.

    `substitutions` maps each phone to flag to the phone recognised instead. `unjudged` is a
    space-separated list of phones; `omitted` and `pause_before` are such lists of words.
    """
    words, time = [], 0.3
    for word in _pronounce(text, language):
        pronunciation, is_omitted = word.pronunciations[0], word.text in omitted.split()
        time += 0.8 if word.text in pause_before.split() else 0
        phones = []
        for phone, letters in zip(pronunciation.phones, pronunciation.letters, strict=True):
            judged = phone not in unjudged.split() and not is_omitted
            flagged = judged and phone in substitutions
            substitute = substitutions.get(phone) if judged else None
            start, end = (None, None) if is_omitted else (time, time := time + _PHONE_SECONDS)
            score = 2.0 if flagged else 9.0
            phones.append(
                PhoneResult(phone, start, end, score, judged, flagged, substitute, letters)
            )
        status: Any = "mispronounced" if any(phone.flagged for phone in phones) else "ok"
        words.append(
            WordResult(
                text=word.text,
                start=phones[0].start,
                end=phones[-1].end,
                score=5.0,
                status="omitted" if is_omitted else status,
                guessed=word.guessed,
                phones=tuple(phones),
                syllables=pronunciation.syllables,
                stress=pronunciation.stress,
            )
        )
    result = Result(
        "id", "scored", model="made-up", native=NATIVE_RANGES, words=tuple(words), **DEFAULT_SCORES
    )
    result = replace(result, **fields)
    assert result.op
    interval = (result.op - 1.2, result.op + 1.2)
    checked_scales = ("op", "sq", "fl") if language == "en" else ()
    result = replace(result, checked_against_raters=language == "en", checked_scales=checked_scales)
    return replace(result, sr=-0.8, op_interval=interval)


def add_take(
    learner: User, prompt: Prompt, result: Result, *, days_ago: int = 0, **fields: Any
) -> Take:
    """Create a take without a recording, and save its result and aggregates as the site does."""
    created_at = timezone.now() - timedelta(days=days_ago)
    take = Take.objects.create(
        learner=learner,
        client_id=uuid4(),
        created=created_at,
        day=timezone.localdate(created_at),
        prompt=prompt,
        language=prompt.language,
        text=prompt.text,
        drill=prompt.drill,
        other_word=prompt.other_word,
        **fields,
    )
    take.result = result.to_dict()
    save_result(take)
    take.refresh_from_db()
    return take


def add_submission(
    learner: User,
    assignment: Assignment,
    result: Result,
    prompt: Prompt | None = None,
    **fields: Any,
) -> Take:
    """Create a take submitted to `assignment`. `prompt` defaults to its first prompt."""
    prompt = prompt or assignment.get_prompts()[0]
    return add_take(
        learner, prompt, result, assignment=assignment, classroom=assignment.classroom, **fields
    )


def add_history(learner: User, attempts: int, days: int) -> None:
    """Create `attempts` Dutch takes over the last `days` days, with rising scores."""
    rng = random.Random(0)
    sentences = list(get_library_prompts("nl", Kind.SENTENCE))[: attempts // 2 + 1]
    for index in range(attempts):
        prompt, progress = rng.choice(sentences), index / attempts
        confusions = {"œy": "ʌu", "aː": "ɑ", "eː": "ɛ", "ɦ": ""}
        substitutions = {a: b for a, b in confusions.items() if rng.random() < 0.8 - 0.6 * progress}
        op, sq, fl, ros = (5 + 2 * progress + rng.gauss(0, 0.4) for _ in range(4))
        scores: dict[str, Any] = {"op": op, "sq": sq, "fl": fl, "ros": ros + 2}
        result = build_result(prompt.text, substitutions=substitutions, unjudged="ə ɡ ʒ", **scores)
        add_take(learner, prompt, result, days_ago=int(days * (1 - progress)))
