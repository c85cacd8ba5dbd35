"""Maintains `Repetition`, the spaced-repetition schedule of prompts with flagged phones."""

from collections.abc import Iterable
from datetime import date, timedelta
from typing import Any

from practice.takes.models import Repetition, Take

INTERVAL_DAYS = (1, 3, 7, 14, 30)


def compute_due_date(history: Iterable[tuple[date, int]]) -> date | None:
    """Return the date on which the learner should repeat a prompt, or None if there is no need.

    The input is the `(day, number of flagged phones)` of each take, oldest first. A take with
    flagged phones resets the schedule to the first interval. A take without any, on or after the
    due date, advances it. The result is None before the first flag and after the last interval.
    """
    due, step = None, 0
    for day, flagged_count in history:
        if flagged_count:
            step = 0
        elif due and day >= due:
            step += 1
        else:
            continue
        due = day + timedelta(days=INTERVAL_DAYS[step]) if step < len(INTERVAL_DAYS) else None
    return due


def update_repetition(take: Take) -> None:
    """Recompute the due date of the take's prompt after the take is scored, reviewed or deleted."""
    if take.prompt_id is None or take.kind != Take.Kind.READING or take.sitting:
        return
    key: dict[str, Any] = {"learner_id": take.learner_id, "prompt_id": take.prompt_id}
    readings = Take.objects.filter(status="scored", **key).order_by("pk")
    if due := compute_due_date(readings.values_list("day", "flagged")):
        Repetition.objects.update_or_create(defaults={"due": due}, **key)
    else:
        Repetition.objects.filter(**key).delete()
