"""Queries for the raters' progress and ratings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Count

from practice.accounts.models import User
from practice.rating.items import get_accessible_items, get_accessible_tasks, get_rater_tasks
from practice.rating.models import Rater, Round, Task
from scoring.agreement import PARTS, Rating


@dataclass(frozen=True)
class Progress:
    """One rater's completed and total task counts in one part ("overall" or "specific" scales)."""

    done: int
    total: int


def get_rater_progress(rater: Rater) -> dict[str, Progress]:
    return get_progress_by_rater(rater.round, [rater])[rater]


def get_progress_by_rater(
    round: Round, raters: Sequence[Rater]
) -> dict[Rater, dict[str, Progress]]:
    """Return each rater's progress in the "overall" and the "specific" part of the round.

    Only the items that the rater has access to are counted.
    """
    counts_by_rater_and_part: dict[tuple[int, str], Any] = {}
    for is_outsider in {rater.is_outsider for rater in raters}:
        matching_raters = [rater for rater in raters if rater.is_outsider == is_outsider]
        tasks = get_accessible_tasks(
            round, for_outsiders=is_outsider, include_rated_without_audio=True
        ).filter(rater__in=matching_raters)
        rows = tasks.order_by().values_list("rater", "part").annotate(Count("rated"), Count("pk"))
        counts_by_rater_and_part |= {(rater, part): counts for rater, part, *counts in rows}
    return {
        rater: {
            part: Progress(*counts_by_rater_and_part.get((rater.pk, part), (0, 0)))
            for part in PARTS
        }
        for rater in raters
    }


def get_next_task(rater: Rater) -> Task | None:
    return get_rater_tasks(rater).filter(rated=None).first()


def get_last_rated_task(rater: Rater) -> Task | None:
    """Return the rater's most recently rated task, if it is still accessible.

    A rater may correct only this task: seeing earlier scores would bias the second rating of the
    items that are presented twice.
    """
    last_task_id = rater.tasks.exclude(rated=None).order_by("-rated").values("pk")[:1]
    return get_rater_tasks(rater).filter(pk__in=last_task_id).first()


def list_unfinished_raters(user: User) -> list[Rater]:
    """Return the `Rater` rows of `user` that have an unrated task in an open round."""
    open_round_raters = user.rating_work.filter(round__state=Round.State.OPEN)
    raters = open_round_raters.select_related("round__classroom").order_by("round")
    return [rater for rater in raters if rater.round.accepts_ratings and get_next_task(rater)]


def is_still_rating(user: User, round: Round) -> bool:
    return any(rater.round == round for rater in list_unfinished_raters(user))


def load_ratings(round: Round) -> tuple[list[Rating], dict[str, dict[str, Any]]]:
    """Return the round's pseudonymised ratings, and the machine scores by exported item id.

    Ratings of warm-up tasks (`Task.anchor`) are excluded.
    """
    items = {item.pk: item for item in get_accessible_items(round)}
    raters = round.raters.in_bulk()
    tasks = Task.objects.filter(rater__in=list(raters), anchor=False).exclude(rated=None)
    ratings, scores = [], {}
    for rater_id, item_id, task_scores in tasks.values_list("rater", "item", "scores"):
        if item := items.get(item_id):
            rater, export_id = raters[rater_id], f"i{item_id}"
            ratings.append(
                Rating(
                    export_id, rater.pseudonym, task_scores, item.speaker, rater.group, item.native
                )
            )
            scores[export_id] = item.scores
    return ratings, scores
