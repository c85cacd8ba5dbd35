"""Creates rounds, allocates their tasks, and stores ratings and consent."""

import random
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from django.core.files import File
from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from practice.accounts.models import User
from practice.background.services import delete_exports
from practice.classes.models import Membership
from practice.rating.items import compute_item_scores, get_accessible_items, get_allocatable_items
from practice.rating.models import Clip, Consent, Item, Rater, Round, Task
from practice.storage.locks import acquire_advisory_lock
from practice.takes.models import Take
from scoring import agreement

Readings = Sequence[tuple[int, Sequence[int]]]
"""The learner id and the take ids of each item."""
_READING_BATCH_SIZE = 50


def create_round(round: Round, readings: Readings, native_learner_ids: Collection[int]) -> Round:
    """Save the new `round`, with an item to rate for each (learner id, take ids) in `readings`."""
    speakers: dict[int, str] = {}
    items_with_clips = []
    # Shuffle `readings`, so that exported pseudonyms and item ids do not reveal the roster's order.
    for learner, takes in _load_takes(random.sample(readings, len(readings))):
        item = Item(
            round=round,
            learner_id=learner,
            speaker=speakers.setdefault(learner, f"s{len(speakers) + 1}"),
            native=learner in native_learner_ids,
            scores=compute_item_scores([take.result or {} for take in takes]),
        )
        items_with_clips.append(
            (item, [Clip(item=item, take_id=take.pk, text=take.text) for take in takes])
        )
    with transaction.atomic():
        round.save()
        Item.objects.bulk_create(item for item, _ in items_with_clips)
        Clip.objects.bulk_create(clip for _, clips in items_with_clips for clip in clips)
    return round


def _load_takes(readings: Readings) -> Iterator[tuple[int, list[Take]]]:
    """Yield each learner id with its takes, skipping readings with a since-deleted take.

    Takes are loaded in batches, because their results can be large.
    """
    for start in range(0, len(readings), _READING_BATCH_SIZE):
        batch = readings[start : start + _READING_BATCH_SIZE]
        takes_by_id = Take.objects.only("text", "result").in_bulk(
            [pk for _, ids in batch for pk in ids]
        )
        for learner, ids in batch:
            if takes_by_id.keys() >= set(ids):
                yield learner, [takes_by_id[pk] for pk in ids]


@transaction.atomic
def add_native_item(
    round: Round, speaker: int, scored_clips: Sequence[tuple[str, File, Mapping[str, Any]]]
) -> None:
    """Add an uploaded item. `scored_clips` holds each sentence's text, WAV file and result."""
    acquire_advisory_lock("round", round.pk)
    scores = compute_item_scores([result for _, _, result in scored_clips])
    item = round.items.create(speaker=f"n{speaker}", native=True, scores=scores)
    for text, wav, _ in scored_clips:
        item.clips.create(text=text, upload=wav)


@transaction.atomic
def delete_items(items: QuerySet[Item]) -> None:
    """Delete `items`, and their uploaded files once the transaction commits."""
    for clip in Clip.objects.filter(item__in=items).exclude(upload=""):
        transaction.on_commit(partial(clip.upload.delete, save=False))
    items.delete()


@transaction.atomic
def delete_round(round: Round) -> None:
    delete_items(round.items.all())
    delete_exports(round.classroom.exports.filter(source__startswith=round.get_absolute_url()))
    round.delete()


@transaction.atomic
def invite_rater(round: Round, user: User, group: str) -> None:
    """Add `user` as a rater in `group`, or move them to `group` if they are a rater already."""
    acquire_advisory_lock("round", round.pk)
    number = (round.raters.aggregate(last=Max("number"))["last"] or 0) + 1
    round.raters.update_or_create(
        user=user, defaults={"group": group}, create_defaults={"group": group, "number": number}
    )


@transaction.atomic
def remove_rater(rater: Rater) -> None:
    """Delete `rater` with their ratings, and reallocate their items within their group."""
    acquire_advisory_lock("round", rater.round_id)
    _reallocate_tasks(rater.round, rater.group, excluded=[rater.pk])
    rater.delete()


@transaction.atomic
def remove_from_rounds(user: User) -> None:
    for rater in user.rating_work.order_by("round"):
        remove_rater(rater)


def reallocate_after_activation_change(user: User) -> None:
    """Give the open tasks of deactivated raters in `user`'s groups to the active ones.

    A deactivated rater keeps their ratings and tasks, and can resume when reactivated.
    """
    reallocate_groups(user.rating_work.all())


@transaction.atomic
def reallocate_groups(raters: QuerySet[Rater]) -> None:
    """Reassign items that their rater can no longer rate, within each rater group of `raters`."""
    for rater in raters.order_by("round"):
        acquire_advisory_lock("round", rater.round_id)
        _reallocate_tasks(rater.round, rater.group)


def _reallocate_tasks(round: Round, group: str, excluded: Collection[int] = ()) -> None:
    """Reassign to other raters in `group` the items whose rater can no longer rate them.

    Items that a remaining rater has already rated are not reassigned. `excluded` holds the primary
    keys of raters who are about to be deleted.
    """
    remaining = list(round.raters.filter(group=group).exclude(pk__in=excluded))
    if not remaining:
        return
    # Prefer active raters, and the class's teachers for items without the learner's consent. If
    # there are none, other raters get the tasks, but cannot open them until their account is
    # reactivated or the learner consents.
    active = [rater for rater in remaining if rater.user.is_active] or remaining
    class_teachers = [rater for rater in active if not rater.is_outsider] or active
    consented_ids = get_accessible_items(round, for_outsiders=True).values("pk")
    _allocate_uncovered_items(round.items.filter(pk__in=consented_ids), active, remaining)
    _allocate_uncovered_items(round.items.exclude(pk__in=consented_ids), class_teachers, remaining)


def _allocate_uncovered_items(
    items: QuerySet[Item], recipients: Sequence[Rater], remaining: Sequence[Rater]
) -> None:
    """Divide among `recipients`, raters of one group, the `items` that would otherwise go unrated.

    Such an item was allocated to the group, but no recipient has a task for it, and none of the
    group's `remaining` raters has rated it. Each part in `agreement.PARTS` is handled separately.
    """
    rater_ids, seed = [str(rater.pk) for rater in recipients], random.getrandbits(32)
    group_tasks = Task.objects.filter(
        rater__round=recipients[0].round_id, rater__group=recipients[0].group, anchor=False
    )
    for part in agreement.PARTS:
        tasks = group_tasks.filter(part=part)
        covered = tasks.filter(
            Q(rater__in=recipients) | Q(rater__in=remaining, rated__isnull=False)
        )
        uncovered_ids = tasks.exclude(item__in=covered.values("item")).values("item")
        uncovered_items = to_allocation_items(items.filter(pk__in=uncovered_ids))
        new_tasks = agreement.reallocate_items(uncovered_items, rater_ids, seed=seed)
        _add_tasks({rater_id: {part: parts[part]} for rater_id, parts in new_tasks.items()})


def to_allocation_items(items: QuerySet[Item]) -> list[agreement.Item]:
    rows: Any = items.values_list("pk", "speaker", "native", "scores__op")
    return [agreement.Item(str(pk), *rest) for pk, *rest in rows]


@transaction.atomic
def start_round(round: Round, **plan_overrides: int) -> None:
    """Open a draft round and allocate its tasks. Does nothing if the round has started.

    `plan_overrides` replace the default numbers of shared, repeated and warm-up items in
    `agreement.Plan`. Raises InputError if tasks cannot be allocated with those numbers.
    """
    draft = Round.objects.filter(pk=round.pk, state=Round.State.DRAFT)
    if not draft.update(state=Round.State.OPEN):
        return
    items = to_allocation_items(get_allocatable_items(round))
    groups: dict[str, list[str]] = {}
    for rater in round.raters.all():
        groups.setdefault(rater.group, []).append(str(rater.pk))
    plan = agreement.build_default_plan(items)
    plan = replace(plan, repeats=min(plan.repeats, plan_overrides.get("overlap", plan.overlap)))
    allocation = agreement.allocate_tasks(
        items, groups, seed=random.getrandbits(32), plan=replace(plan, **plan_overrides)
    )
    _add_tasks(allocation.tasks_by_rater)
    round.refresh_from_db()


def _add_tasks(tasks_by_rater: agreement.TasksByRater) -> None:
    """Append tasks for each rater. Existing positions stay, because open pages refer to them."""
    for rater_id, parts in tasks_by_rater.items():
        last_position = Task.objects.filter(rater=int(rater_id)).aggregate(last=Max("position"))[
            "last"
        ]
        ordered_tasks = ((part, task) for part, tasks in parts.items() for task in tasks)
        Task.objects.bulk_create(
            Task(
                rater_id=int(rater_id),
                position=position,
                item_id=int(task.id),
                part=part,
                anchor=task.kind == "anchor",
            )
            for position, (part, task) in enumerate(ordered_tasks, (last_position or 0) + 1)
        )


def set_round_closed(round: Round, closed: bool) -> None:
    started = Round.objects.filter(pk=round.pk).exclude(state=Round.State.DRAFT)
    started.update(state=Round.State.CLOSED if closed else Round.State.OPEN)


def save_rating(rater: Rater, position: int, scores: Mapping[str, int]) -> None:
    rater.tasks.filter(position=position).update(scores=scores, rated=timezone.now())


def set_consent(membership: Membership, agreed: bool) -> None:
    if agreed:
        Consent.objects.get_or_create(membership=membership)
    else:
        Consent.objects.filter(membership=membership).delete()
