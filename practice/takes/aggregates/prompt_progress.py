"""Maintains `Effort`, a learner's progress per assigned prompt.

Pages read these precomputed rows instead of aggregating takes.
"""

from itertools import takewhile
from typing import Any

from django.db.models import F, Q

from practice.takes.models import Effort, Take, build_skipped_condition
from scoring.assessment.rounding import remove_float_error, round_score

# The lowest score that meets the assignment's target once the target is rounded to one decimal.
# `Effort.highest` has one decimal, so subtracting just under 0.05 has the effect of
# `round_score(target)` without depending on the database's rounding.
_MINIMUM_SCORE = F("assignment__target") - 0.049_999_999
PROMPT_COMPLETED = Q(scored=True) & (
    Q(graded=False) | Q(assignment__target=None) | Q(highest__gte=_MINIMUM_SCORE)
)
"""Filters `Effort` to prompts that the scorer or a teacher scored, and that meet any target."""


def update_prompt_progress(take: Take) -> None:
    """Recompute the take's `Effort` row after the take is scored, reviewed, skipped or deleted."""
    if take.assignment_id is None or take.prompt_id is None:
        return
    key: dict[str, Any] = {
        name: getattr(take, name) for name in ("assignment_id", "learner_id", "prompt_id")
    }
    takes = Take.objects.filter(**key).exclude(status=Take.WAITING).order_by("pk")
    columns = ("pk", "status", "flagged", "op", "checked_against_raters", "review__op")
    rows = list(takes.values(*columns, "regression_version", skipped=build_skipped_condition()))
    if not rows:
        Effort.objects.filter(**key).delete()
        return
    rows = [row | {"status": "skipped", "op": None} if row["skipped"] else row for row in rows]
    machine_scores = [
        (row["regression_version"], row["op"]) for row in rows if row["op"] is not None
    ]
    # Scores from different regressions are not comparable, so only the latest version's are used.
    latest_version = machine_scores[-1][0] if machine_scores else ""
    latest_ops = [op for version, op in machine_scores if version == latest_version]
    scores = [score for row in rows if (score := _get_score(row))]
    comparable_scores = (score for score in scores if score[2] in (latest_version, ""))
    best, is_checked, regression = max(comparable_scores, default=(None, True, ""))
    summary = {
        "tries": len(rows),
        "scored": any(map(_has_score, rows)),
        "graded": take.kind == Take.Kind.READING and not take.sitting,
        "setbacks": len(list(takewhile(_is_setback, reversed(rows)))),
        "highest": max(scores)[0] if scores else None,
        "best": best,
        "regression": regression,
        "estimate": not is_checked,
        "gain": remove_float_error(latest_ops[-1] - latest_ops[0]) if len(latest_ops) > 1 else None,
        "latest_id": rows[-1]["pk"],
    }
    Effort.objects.bulk_create(
        [Effort(**key, **summary)],
        update_conflicts=True,
        unique_fields=list(key),
        update_fields=list(summary),
    )


def _has_score(row: dict[str, Any]) -> bool:
    return row["status"] == "scored" or row["review__op"] is not None


def _is_setback(row: dict[str, Any]) -> bool:
    return row["flagged"] > 0 or not _has_score(row)


def _get_score(row: dict[str, Any]) -> tuple[float, bool, str] | None:
    """Return a take's (overall score, whether human ratings back it, regression version), or None.

    A teacher's score takes precedence over the scorer's. The score is rounded as it is displayed,
    so that 6.96 meets a target of 7.
    """
    if row["review__op"] is not None:
        return round_score(row["review__op"]), True, ""
    if row["op"] is None:
        return None
    return round_score(row["op"]), bool(row["checked_against_raters"]), row["regression_version"]
