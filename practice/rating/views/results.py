"""Views for a round's results: the report, the exports and the calibration."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from practice.accounts.idempotency import idempotent
from practice.background.exports import ExportWriter, create_export_response
from practice.core.input_errors import translate_input_error
from practice.rating import files, fitting, queries, tables
from practice.rating.access import require_round
from practice.rating.labels import SCALE_LABELS
from practice.rating.models import Fit, Round, Task
from practice.regressions.queries import get_current_regression
from scoring.agreement import MachineScores, analyse_ratings
from scoring.assessment.calibration import MIN_SPEAKERS
from scoring.errors import InputError

_MAX_TASKS_FOR_DIRECT_EXPORT = 2000


@require_round("GET", shows_results=True)
def show_report(request: HttpRequest, round: Round) -> HttpResponse:
    ratings, scores = queries.load_ratings(round)
    context: dict[str, object] = {"classroom": round.classroom, "round": round}
    if ratings:
        report = analyse_ratings(
            ratings,
            {
                item_id: MachineScores.from_result(item_scores)
                for item_id, item_scores in scores.items()
            },
        )
        context |= {
            "counts": report.counts,
            "tables": tables.build_report_tables(report),
            "raters": round.raters.select_related("user"),
            "has_mixed_regressions": len(
                {name for item_scores in scores.values() for name in item_scores["regressions"]}
            )
            > 1,
            "uses_raw_scores": not all(panel.standardised for panel in report.interrater),
        }
    return render(request, "rating/report.html", context)


@require_round("GET", shows_results=True)
def export_ratings(request: HttpRequest, round: Round) -> HttpResponse:
    return _export_round(request, round, "ratings.csv", files.write_ratings)


@require_round("GET", shows_results=True)
def export_scores(request: HttpRequest, round: Round) -> HttpResponse:
    return _export_round(request, round, "scores.jsonl", files.write_scores)


@require_round("GET", "POST", shows_results=True)
@idempotent
def calibrate_round(request: HttpRequest, round: Round) -> HttpResponse:
    ratings, scores = queries.load_ratings(round)
    items = fitting.build_rated_items(round, ratings, scores)
    if request.method == "POST":
        try:
            fitting.fit_round(round, items)
        except InputError as error:
            messages.warning(request, translate_input_error(error))
        else:
            return redirect(request.path)
    fit = round.fits.select_related("regression").order_by("pk").last()
    current = get_current_regression(round.classroom.language)
    context = {
        "classroom": round.classroom,
        "round": round,
        "speaker_count": len({item.speaker for item in items if "op" in item.ratings}),
        "min_speakers": MIN_SPEAKERS,
        "outdated_count": sum(
            item_scores["model"] != current.model for item_scores in scores.values()
        ),
        "fit": fit,
        "is_active": fit and fit.regression.version == current.version,
        "table": fit and tables.build_comparison_table(fit.comparisons),
        "rejection_reason": fit and fit.regression.rejection_reason,
        "rejected_scales": fit and _list_rejected_scales(fit),
    }
    return render(request, "rating/calibration.html", context)


def _list_rejected_scales(fit: Fit) -> list[tuple[object, str]]:
    """Return the label of each scale that `fit` could not recalibrate, and a translated reason."""
    regression = fit.regression.compatible_regression
    reasons = regression.provenance.get("rejected_scales", {}) if regression else {}
    errors = {
        scale: InputError(reason["message"], code=reason["code"], **reason["params"])
        for scale, reason in reasons.items()
    }
    return [(SCALE_LABELS[scale], translate_input_error(error)) for scale, error in errors.items()]


def _export_round(
    request: HttpRequest, round: Round, filename: str, write: ExportWriter
) -> HttpResponse:
    is_small = Task.objects.filter(rater__round=round).count() <= _MAX_TASKS_FOR_DIRECT_EXPORT
    return create_export_response(
        request, filename, write, round.pk, is_small=is_small, classroom=round.classroom
    )
