"""Suggests prompts to practise: due repetitions, sentences for weak phones, then any other."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Literal

from django.utils import timezone

from practice.accounts.models import User
from practice.content import LEVELS, PhoneInfo
from practice.prompts.models import Kind, Prompt
from practice.prompts.queries import (
    get_attempted_prompt_ids,
    get_ordered_prompts,
    rank_prompts_by_phone,
)

# The most prompts to suggest for spaced repetition, so that a backlog of them does not displace the
# suggestions for phones that the learner often mispronounces.
_MAX_DUE_REPETITIONS = 2


@dataclass(frozen=True)
class Suggestion:
    """A prompt and the reason to suggest it. `sound` is set if `reason` is "sound"."""

    prompt: Prompt
    reason: Literal["due", "sound", "new", "again"]
    sound: PhoneInfo | None = None


def generate_suggestions(
    learner: User, language: str, weak_sounds: list[PhoneInfo]
) -> Iterator[Suggestion]:
    """Yield suggestions in order of priority, without duplicate prompts."""
    yielded_ids = set()
    for suggestion in _generate_candidates(learner, language, weak_sounds):
        if suggestion.prompt.pk not in yielded_ids:
            yielded_ids.add(suggestion.prompt.pk)
            yield suggestion


def _generate_candidates(
    learner: User, language: str, weak_sounds: list[PhoneInfo]
) -> Iterator[Suggestion]:
    repetitions = learner.repetitions.filter(
        due__lte=timezone.localdate(),
        prompt__in=Prompt.objects.visible_to(learner).filter(language=language, removed=False),
    )
    due = repetitions.select_related("prompt").order_by("due", "pk")[:_MAX_DUE_REPETITIONS]
    yield from (Suggestion(repetition.prompt, "due") for repetition in due)

    sentences = get_ordered_prompts(language, Kind.SENTENCE)
    attempted_ids = get_attempted_prompt_ids(learner)
    level_index = _get_level_index(learner, sentences)
    unattempted = [prompt for prompt in sentences if prompt.pk not in attempted_ids]
    at_level = [prompt for prompt in unattempted if LEVELS.index(prompt.level) >= level_index]
    new_prompts = at_level or unattempted
    suggestions_by_sound = [
        [
            Suggestion(prompt, "sound", sound)
            for prompt in rank_prompts_by_phone(sound.phone, new_prompts)
        ]
        for sound in weak_sounds
    ]
    # Interleave the per-phone lists, so that each weak phone gets one suggestion before any gets
    # two.
    yield from filter(None, chain.from_iterable(zip_longest(*suggestions_by_sound)))
    yield from (Suggestion(prompt, "new") for prompt in new_prompts)
    yield from (
        Suggestion(prompt, "again") for prompt in _sort_by_least_recent_take(learner, sentences)
    )


def _get_level_index(learner: User, sentences: list[Prompt]) -> int:
    """Return the index in `LEVELS` of the library sentence that the learner read last, or 0."""
    levels = {prompt.pk: LEVELS.index(prompt.level) for prompt in sentences}
    return next((levels[pk] for pk in _get_recent_prompt_ids(learner, 50) if pk in levels), 0)


def _sort_by_least_recent_take(learner: User, sentences: list[Prompt]) -> list[Prompt]:
    recent_ids = list(_get_recent_prompt_ids(learner, 5 * len(sentences)))
    age_by_id = {pk: age for age, pk in reversed(list(enumerate(recent_ids)))}
    return sorted(sentences, key=lambda prompt: -age_by_id.get(prompt.pk, len(recent_ids)))


def _get_recent_prompt_ids(learner: User, count: int) -> Iterator[int]:
    """Return the prompt IDs of the learner's last `count` takes, newest first."""
    return iter(learner.takes.order_by("-created").values_list("prompt", flat=True)[:count])
