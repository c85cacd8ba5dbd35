"""Read-only queries for prompts and drills."""

from collections.abc import Iterable

from practice.accounts.models import User
from practice.content import LEVELS, Drill, load_content
from practice.prompts.models import Kind, Prompt, PromptQuerySet


def get_library_prompts(language: str, kind: Kind) -> PromptQuerySet:
    return Prompt.objects.listed().filter(language=language, kind=kind)


def group_by_topic(prompts: Iterable[Prompt]) -> list[list[Prompt]]:
    """Group `prompts` by level and topic, with the groups sorted by level."""
    topics: dict[tuple[str, str], list[Prompt]] = {}
    for prompt in prompts:
        topics.setdefault((prompt.level, prompt.topic), []).append(prompt)
    return sorted(topics.values(), key=lambda topic: LEVELS.index(topic[0].level))


def get_ordered_prompts(language: str, kind: Kind) -> list[Prompt]:
    """Return the library's prompts in display order: by level, then by topic."""
    return [
        prompt for topic in group_by_topic(get_library_prompts(language, kind)) for prompt in topic
    ]


def get_next_prompt(current: Prompt) -> Prompt | None:
    """Return the prompt after `current` in display order, wrapping around, or else None."""
    prompts = get_ordered_prompts(current.language, Kind(current.kind))
    if current not in prompts or len(prompts) == 1:
        return None
    return prompts[(prompts.index(current) + 1) % len(prompts)]


def get_attempted_prompt_ids(learner: User) -> set[int]:
    """Return the IDs of the prompts for which `learner` has a take."""
    return set(learner.takes.values_list("prompt", flat=True).distinct())


def rank_prompts_by_phone(phone: str, prompts: Iterable[Prompt]) -> list[Prompt]:
    """Return the prompts that contain `phone`, by ascending level and then descending count."""
    counts_and_prompts = [(prompt.phones.split().count(phone), prompt) for prompt in prompts]
    counts_and_prompts.sort(key=lambda entry: (LEVELS.index(entry[1].level), -entry[0]))
    return [prompt for count, prompt in counts_and_prompts if count]


def find_drill(language: str, slug: str) -> Drill | None:
    return next((drill for drill in load_content(language).drills if drill.slug == slug), None)


def find_drills_for_phone(language: str, phone: str, heard: str | None = None) -> list[Drill]:
    """Return the drills for `phone`, starting with those that contrast it with `heard`."""
    drills = [drill for drill in load_content(language).drills if phone in drill.phones]
    return sorted(drills, key=lambda drill: heard not in drill.phones)
