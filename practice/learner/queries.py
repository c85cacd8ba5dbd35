"""Queries for a learner's assignments, reviews and test sittings."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Count, Max, QuerySet

from practice.accounts.models import User
from practice.assignments.models import Assignment
from practice.prompts.models import Kind
from practice.prompts.queries import get_library_prompts
from practice.takes.aggregates.prompt_progress import PROMPT_COMPLETED
from practice.takes.models import Effort, Review, Take, build_skipped_condition

_MAX_LISTED_SITTINGS = 10


@dataclass(frozen=True)
class AssignmentProgress:
    """An assignment and the number of its prompts that one learner has completed."""

    assignment: Assignment
    done_count: int

    @property
    def finished(self) -> bool:
        return self.done_count >= self.assignment.size


def list_assignment_progress(learner: User) -> list[AssignmentProgress]:
    """Return the learner's progress on each open assignment, ordered by due date."""
    assignments = Assignment.objects.assigned_to(learner).with_size().select_related("classroom")
    completed = Effort.objects.filter(PROMPT_COMPLETED, learner=learner)
    done_counts = dict(completed.values_list("assignment").annotate(Count("pk")))
    return [
        AssignmentProgress(assignment, done_counts.get(assignment.pk, 0))
        for assignment in assignments.order_by("due", "pk")
    ]


def get_done_prompt_ids(learner: User, assignment: Assignment) -> set[int]:
    """Return the IDs of the prompts of `assignment` that `learner` has completed."""
    completed = assignment.efforts.filter(PROMPT_COMPLETED, learner=learner)
    return set(completed.values_list("prompt", flat=True))


def get_unread_reviews(learner: User) -> QuerySet[Review]:
    """Return the teachers' reviews that `learner` has not opened, newest first."""
    unread = Review.objects.filter(unread=True, take__learner=learner)
    return unread.select_related("take").defer("take__result").order_by("-pk")


def get_sitting_takes(learner: User, sitting: UUID) -> QuerySet[Take]:
    """Return the scored takes of one sitting (one run of the test), oldest first.

    In this order, a later take of a sentence overwrites an earlier one in a dict keyed by prompt.
    """
    return _get_test_takes(learner).filter(sitting=sitting).order_by("pk")


def get_skipped_prompt_ids(learner: User, sitting: UUID) -> set[int]:
    """Return the IDs of the sentences skipped in the test run `sitting`, even if read later."""
    return set(learner.skipped_sentences.filter(sitting=sitting).values_list("prompt", flat=True))


def list_recent_sittings(learner: User, language: str) -> list[dict[str, Any]]:
    """Return the learner's latest runs of the test, as dicts with `sitting`, `ended`, `complete`.

    A run is complete if every test sentence has a scored take or was skipped.
    """
    prompt_ids = set(get_library_prompts(language, Kind.TEST).values_list("pk", flat=True))
    takes = _get_test_takes(learner).filter(prompt__in=prompt_ids)
    by_date = takes.values("sitting").annotate(ended=Max("created")).order_by("-ended")
    sittings = list(by_date[:_MAX_LISTED_SITTINGS])
    covered_ids: dict[Any, set[int | None]] = {row["sitting"]: set() for row in sittings}
    for queryset in (takes, learner.skipped_sentences.all()):
        for sitting, prompt_id in queryset.filter(sitting__in=covered_ids).values_list(
            "sitting", "prompt"
        ):
            covered_ids[sitting].add(prompt_id)
    return [{**row, "complete": covered_ids[row["sitting"]] >= prompt_ids} for row in sittings]


def _get_test_takes(learner: User) -> QuerySet[Take]:
    return learner.takes.filter(~build_skipped_condition(), sitting__isnull=False, status="scored")
