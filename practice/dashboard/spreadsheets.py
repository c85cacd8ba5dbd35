"""Exports a classroom's results and takes as CSV or XLSX."""

from collections.abc import Iterator
from typing import IO

from django.utils import timezone
from django.utils.translation import gettext as _

from practice.classes.models import Classroom
from practice.dashboard import grid
from practice.regressions.checked_scales import CheckedScalesLookup
from practice.takes.models import MEASURES
from scoring.assessment.rounding import round_score
from scoring.tables import Cell, stream_csv, stream_xlsx

Rows = Iterator[list[Cell]]
"""A header row followed by the data rows."""


def generate_result_rows(classroom: Classroom) -> Rows:
    """Yield a header, then one row per learner and assignment."""
    yield [
        *(_("Name"), _("Username"), _("Assignment"), _("Due date"), _("Status"), _("Done")),
        *(_("Texts"), _("Attempts"), _("Score"), _("Note on the score"), _("Target")),
    ]
    state_labels = {"not-started": _("not started"), "busy": _("under way")}
    state_labels |= {"stuck": _("stuck"), "done": _("done")}
    estimate_note = _("estimate, not yet checked against raters")
    for row in grid.build_grid(classroom, list(grid.get_active_assignments(classroom))[::-1]):
        for cell in filter(None, row.cells):
            assignment = cell.assignment
            yield [
                *(
                    row.learner.get_full_name(),
                    row.learner.username,
                    assignment.title,
                    str(assignment.due),
                ),
                *(state_labels[cell.state], cell.done_count, assignment.size, cell.try_count),
                cell.score,
                estimate_note if cell.estimate_count else "",
                assignment.target and round_score(assignment.target),
            ]


def generate_attempt_rows(classroom: Classroom) -> Rows:
    """Yield a header, then one row per take that a current member submitted."""
    yield [
        *(_("Name"), _("Username"), _("Assignment"), _("Time"), _("Note on the score")),
        *(_("Text"), _("Status"), *(name.upper() for name in MEASURES), _("Flagged sounds")),
        *(_("Teacher’s mark"), _("Comment"), _("Model"), _("Regression")),
    ]
    names = {user.pk: (user.get_full_name(), user.username) for user in classroom.learners}
    titles = dict(classroom.assignments.values_list("pk", "title"))
    lookup, time_zone = CheckedScalesLookup(), timezone.get_current_timezone()
    takes = (
        classroom.takes.filter(learner__in=names)
        .order_by("pk")
        .values_list(
            *("learner", "assignment", "created", "checked_against_raters", "text", "status"),
            *(*MEASURES, "flagged", "review__op", "review__comment"),
            *("model_version", "regression_version"),
        )
    )
    for learner_id, assignment_id, created, op_checked, *values, version in takes.iterator():
        local_time = created.astimezone(time_zone).isoformat(" ")[:19]
        note = lookup.format_note(version, op_checked)
        yield [*names[learner_id], titles[assignment_id], local_time, note, *values, version]


ROW_GENERATORS = {"results": generate_result_rows, "attempts": generate_attempt_rows}


def write_spreadsheet(
    file: IO[bytes], class_id: int, name: str, file_format: str, decimal_comma: bool
) -> None:
    """Write the sheet `name` (a key of `ROW_GENERATORS`) to `file`, as "xlsx" or "csv"."""
    rows = ROW_GENERATORS[name](Classroom.objects.get(pk=class_id))
    if file_format == "xlsx":
        stream_xlsx(file, rows)
    else:
        stream_csv(file, rows, decimal_comma=decimal_comma)
