"""Allocates the tasks of a rating round, after section 2.3 of Cucchiarini et al. (2000)."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from scoring.agreement.data import ScaleName
from scoring.errors import InputError

Part = Literal["overall", "specific"]
PARTS: dict[Part, tuple[ScaleName, ...]] = {"overall": ("op",), "specific": ("sq", "fl", "sr")}
TasksByRater = dict[str, dict[Part, tuple["Task", ...]]]
"""Each rater's ordered tasks, with one task sequence for each part of the rating round."""

_PAPER_ITEMS, _PAPER_OVERLAP, _PAPER_REPEATS, _PAPER_ANCHORS = 160, 44, 12, 5
# The default plan's minimum number of items that all raters rate, and that each rater rates twice.
# With fewer items, the confidence interval of Cronbach's α is too wide to be informative.
_MIN_OVERLAP, _MIN_REPEATS = 16, 8
_ITEMS_BEFORE_REPEAT = 3


@dataclass(frozen=True)
class Item:
    """A recording to be rated."""

    id: str
    speaker: str
    native: bool = False
    level: float = 0
    """A quality estimate, such as the predicted overall rating, used to stratify speakers."""


@dataclass(frozen=True)
class Plan:
    """How many items of a rating round are shared by all raters, repeated, or used as warm-up."""

    overlap: int
    """The number of items that every rater rates."""
    repeats: int
    """The number of items, among those that every rater rates, that each rater rates twice."""
    anchors: int
    """The number of warm-up items that show raters the range of quality."""


@dataclass(frozen=True)
class Task:
    """One presentation of the item `id` to a rater."""

    id: str
    kind: Literal["anchor", "first", "repeat"]
    """The task's role: "anchor" is an uncounted warm-up, and "repeat" a second presentation.

    The interface must not reveal to a rater that a task is a repeat.
    """


@dataclass(frozen=True)
class Allocation:
    """The ids of the items that all raters rate (the overlap), and every rater's tasks."""

    overlap: tuple[str, ...]
    tasks_by_rater: TasksByRater


def build_default_plan(items: Sequence[Item]) -> Plan:
    """Return the plan of Cucchiarini et al. (2000), scaled down for fewer than 160 `items`."""

    def scale_count(share: float, minimum: int, maximum: int, available: int) -> int:
        return min(max(round(share * available), minimum), maximum, available)

    overlap = scale_count(_PAPER_OVERLAP / _PAPER_ITEMS, _MIN_OVERLAP, _PAPER_OVERLAP, len(items))
    repeats = scale_count(_PAPER_REPEATS / _PAPER_OVERLAP, _MIN_REPEATS, _PAPER_REPEATS, overlap)
    return Plan(overlap, repeats, min(_PAPER_ANCHORS, len({item.speaker for item in items})))


def allocate_tasks(
    items: Sequence[Item],
    groups: Mapping[str, Sequence[str]],
    *,
    seed: int,
    plan: Plan | None = None,
) -> Allocation:
    """Allocate `items` so that each of the `groups` of raters covers all of them.

    All groups get the same warm-up items (anchors) and the same items that every rater rates (the
    overlap). Raises InputError if `plan` is infeasible.
    """
    plan = plan or build_default_plan(items)
    _validate_plan(items, groups, plan)
    rng = random.Random(seed)
    speakers = _rank_speakers(items, rng)
    anchors = [speaker_items[0] for speaker_items in _sample_evenly(speakers, plan.anchors)]
    overlap = _select_overlap(speakers, plan.overlap)
    overlap_ids = set(overlap)
    non_overlap_items = [
        [item_id for item_id in speaker_items if item_id not in overlap_ids]
        for speaker_items in speakers
    ]
    tasks_by_rater: TasksByRater = {}
    for _, raters in sorted(groups.items()):
        for rater, own_items in _partition_speakers(non_overlap_items, sorted(raters), rng).items():
            repeats = _sample_evenly(overlap, plan.repeats)
            tasks_by_rater[rater] = {
                part: _build_task_sequence(anchors, overlap + own_items, repeats, rng)
                for part in PARTS
            }
    return Allocation(tuple(overlap), tasks_by_rater)


def reallocate_items(items: Sequence[Item], raters: Sequence[str], *, seed: int) -> TasksByRater:
    """Divide `items` among `raters` as extra tasks, with no warm-up, shared or repeated items."""
    rng = random.Random(seed)
    shares = _partition_speakers(_rank_speakers(items, rng), sorted(raters), rng)
    return {
        rater: {part: _build_task_sequence([], own_items, [], rng) for part in PARTS}
        for rater, own_items in shares.items()
    }


def _validate_plan(items: Sequence[Item], groups: Mapping[str, Sequence[str]], plan: Plan) -> None:
    raters = [rater for members in groups.values() for rater in members]
    speaker_count = len({item.speaker for item in items})
    if not items or len({item.id for item in items}) < len(items):
        raise InputError(
            "A round needs recordings, each of them once.", code="round_without_recordings"
        )
    if not raters or not all(groups.values()) or len(set(raters)) < len(raters):
        raise InputError("Every group needs a rater, and a rater can be in one group only.")
    if not 0 <= plan.repeats <= plan.overlap <= len(items):
        raise InputError(
            f"The overlap can hold up to {len(items)} recordings, and only those can be repeated.",
            code="overlap_out_of_range",
            number=len(items),
        )
    if not 0 <= plan.anchors <= speaker_count:
        raise InputError(
            f"There can be up to {speaker_count} anchors: one for each speaker.",
            code="anchors_out_of_range",
            number=speaker_count,
        )


def _shuffle_values[T](values: Sequence[T], rng: random.Random) -> list[T]:
    return rng.sample(values, len(values))


def _rank_speakers(items: Sequence[Item], rng: random.Random) -> list[list[str]]:
    """Return each speaker's shuffled item ids, sorted by mean `Item.level` with natives last."""
    items_by_speaker: dict[str, list[Item]] = {}
    for item in _shuffle_values(sorted(items, key=lambda item: item.id), rng):
        items_by_speaker.setdefault(item.speaker, []).append(item)

    def get_sort_key(speaker_items: Sequence[Item]) -> tuple[bool, float]:
        return any(item.native for item in speaker_items), sum(
            item.level for item in speaker_items
        ) / len(speaker_items)

    return [
        [item.id for item in speaker_items]
        for speaker_items in sorted(items_by_speaker.values(), key=get_sort_key)
    ]


def _sample_evenly[T](values: Sequence[T], count: int) -> list[T]:
    """Return `count` evenly spaced `values`, starting with the first and ending with the last."""
    return [values[index * (len(values) - 1) // max(count - 1, 1)] for index in range(count)]


def _select_overlap(speakers: Sequence[Sequence[str]], size: int) -> list[str]:
    """Select `size` items for all raters to rate, round-robin over the speakers for variety."""
    selected: list[str] = []
    item_index = 0
    while len(selected) < size:
        candidates = [
            speaker_items[item_index]
            for speaker_items in speakers
            if len(speaker_items) > item_index
        ]
        selected += _sample_evenly(candidates, min(size - len(selected), len(candidates)))
        item_index += 1
    return selected


def _partition_speakers(
    speakers: Sequence[Sequence[str]], raters: Sequence[str], rng: random.Random
) -> dict[str, list[str]]:
    """Assign each speaker's items to the rater who has the fewest so far.

    `speakers` are ordered by level, so each rater gets a similar mix of levels and natives.
    """
    shares: dict[str, list[str]] = {rater: [] for rater in _shuffle_values(raters, rng)}
    for speaker_items in speakers:
        min(shares.values(), key=len).extend(speaker_items)
    return shares


def _build_task_sequence(
    anchors: Sequence[str], items: Sequence[str], repeats: Sequence[str], rng: random.Random
) -> tuple[Task, ...]:
    """Return one rater's tasks: the warm-up `anchors`, then the shuffled `items` in two halves.

    Each of `repeats` appears once in each half. A repeat from the end of the first half is moved to
    the end of the second, so that it does not closely follow its first presentation.
    """
    repeated = set(repeats)
    unrepeated = _shuffle_values([item_id for item_id in items if item_id not in repeated], rng)
    middle = len(unrepeated) // 2
    first_half = _shuffle_values([*repeats, *unrepeated[:middle]], rng)
    second_half = _shuffle_values([*repeats, *unrepeated[middle:]], rng)
    recent_ids = first_half[-_ITEMS_BEFORE_REPEAT:]
    second_half.sort(key=lambda item_id: recent_ids.index(item_id) if item_id in recent_ids else -1)
    return (
        *(Task(item_id, "anchor") for item_id in _shuffle_values(anchors, rng)),
        *(Task(item_id, "first") for item_id in first_half),
        *(Task(item_id, "repeat" if item_id in repeated else "first") for item_id in second_half),
    )
