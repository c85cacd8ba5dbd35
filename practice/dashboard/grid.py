"""The overview grid: one row per learner, one column per assignment, and a state per cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from django.db.models import Avg, Count, OuterRef, Q, Subquery, Sum

from practice.accounts.models import User
from practice.assignments.models import Assignment, AssignmentQuerySet
from practice.classes.models import Classroom
from practice.takes.aggregates.prompt_progress import PROMPT_COMPLETED
from practice.takes.models import Effort
from scoring.assessment.rounding import remove_float_error, round_score

CellState = Literal["stuck", "not-started", "busy", "done"]
_STATES_BY_URGENCY: tuple[CellState, ...] = ("stuck", "not-started", "busy", "done")
_MIN_STUCK_TRIES = 3
_MIN_IMPROVEMENT = 0.5
# A learner who finished an assignment with at least this score is not reported as stuck, even if
# phones are still flagged as mispronounced.
_MIN_GOOD_SCORE = 7.0
_NO_PROGRESS = Q(setbacks__gte=_MIN_STUCK_TRIES) & (Q(gain=None) | Q(gain__lt=_MIN_IMPROVEMENT))
_NO_TARGET = Q(graded=False) | Q(assignment__target=None)
_NO_GOOD_SCORE = Q(best=None) | Q(best__lt=_MIN_GOOD_SCORE)
# A learner is stuck on a prompt if repeated tries have not completed it. A prompt without a target
# score is completed by any scored try, so the learner is also stuck on such a prompt if the latest
# tries all have flagged phones or no score, and the score is low and has not improved.
_STUCK = Q(tries__gte=_MIN_STUCK_TRIES) & (
    ~PROMPT_COMPLETED | _NO_TARGET & _NO_PROGRESS & _NO_GOOD_SCORE
)
_CELL_PROGRESS = Effort.objects.filter(
    assignment=OuterRef("assignment"), learner=OuterRef("learner")
)
_LATEST_REGRESSION = (
    _CELL_PROGRESS.exclude(regression="").order_by("-latest_id").values("regression")[:1]
)
# Different regressions (mappings from measures to scores) give incomparable scores, so a grid cell
# averages only the scores from its latest one, and teachers' scores (`regression` is "").
_COMPARABLE = Q(regression="") | Q(regression=Subquery(_LATEST_REGRESSION))


@dataclass(frozen=True)
class Cell:
    """One learner's progress on one assignment. Except for `try_count`, counts are of prompts."""

    assignment: Assignment
    try_count: int = 0
    done_count: int = 0
    stuck_count: int = 0
    estimate_count: int = 0
    score: float | None = None
    """The mean of each prompt's best score under the latest regression, to one decimal."""
    gain: float | None = None
    """The mean over the prompts of the last try's score minus the first try's."""

    @property
    def state(self) -> CellState:
        if self.stuck_count and not (self.finished and (self.score or 0) >= _MIN_GOOD_SCORE):
            return "stuck"
        if not self.try_count:
            return "not-started"
        return "done" if self.finished else "busy"

    @property
    def finished(self) -> bool:
        return self.done_count >= self.assignment.size

    @property
    def improved(self) -> bool:
        return remove_float_error(self.gain or 0) >= _MIN_IMPROVEMENT


@dataclass(frozen=True)
class Row:
    """One learner's cells, in the order of the assignments."""

    learner: User
    cells: list[Cell | None]
    """A cell is None if its assignment was not given to this learner."""


def get_active_assignments(classroom: Classroom) -> AssignmentQuerySet:
    """Return the classroom's assignments that are not withdrawn, newest first."""
    return classroom.assignments.filter(withdrawn=False).with_size().order_by("-pk")


def build_grid(classroom: Classroom, assignments: Sequence[Assignment]) -> list[Row]:
    """Return a row for each learner of `classroom`, ordered by name."""
    by_id = {assignment.pk: assignment for assignment in assignments}
    individual_rows = Assignment.learners.through.objects.filter(assignment__in=by_id)
    assigned_pairs = set(individual_rows.values_list("assignment", "user"))
    aggregates = (
        Effort.objects.filter(assignment__in=by_id)
        .values_list("assignment", "learner")
        .annotate(
            try_count=Sum("tries"),
            done_count=Count("pk", filter=PROMPT_COMPLETED),
            stuck_count=Count("pk", filter=_STUCK),
            estimate_count=Count("pk", filter=Q(estimate=True) & _COMPARABLE),
            mean_score=Avg("best", filter=_COMPARABLE),
            mean_gain=Avg("gain"),
        )
    )
    cells = {}
    for assignment_id, learner_id, *counts, mean_score, gain in aggregates:
        try_count, done_count, stuck_count, estimate_count = counts
        score = None if mean_score is None else round_score(mean_score)
        cells[assignment_id, learner_id] = Cell(
            by_id[assignment_id], try_count, done_count, stuck_count, estimate_count, score, gain
        )

    def get_cell(assignment: Assignment, learner: User) -> Cell | None:
        key = assignment.pk, learner.pk
        is_assigned = assignment.everyone or key in assigned_pairs
        return (cells.get(key) or Cell(assignment)) if is_assigned else None

    learners = classroom.get_learners_by_name()
    return [
        Row(learner, [get_cell(assignment, learner) for assignment in assignments])
        for learner in learners
    ]


def sort_by_urgency(rows: list[Row], column_index: int) -> list[Row]:
    """Sort the learners' `rows` by their state on the assignment at `column_index`.

    The order is "stuck" (repeated tries without success), "not-started", "busy" (in progress),
    "done", and then the learners who were not given the assignment.
    """

    def get_sort_key(row: Row) -> tuple[int, int, float]:
        if cell := row.cells[column_index]:
            return _STATES_BY_URGENCY.index(cell.state), cell.done_count, cell.score or 0
        return len(_STATES_BY_URGENCY), 0, 0

    return sorted(rows, key=get_sort_key)


def group_learners_by_state(rows: list[Row], column_index: int) -> dict[str, list[User]]:
    """Group the learners by their progress on the assignment at `column_index`.

    The keys are "not_started", "stuck" (repeated tries without success) and "improved".
    """
    cells = [(row.learner, cell) for row in rows if (cell := row.cells[column_index])]
    return {
        "not_started": [learner for learner, cell in cells if cell.state == "not-started"],
        "stuck": [learner for learner, cell in cells if cell.state == "stuck"],
        "improved": [learner for learner, cell in cells if cell.improved],
    }
