"""Derives the agreement report's findings: codes from which its summary sentences are built."""

from collections.abc import Iterator
from itertools import groupby

from scoring.agreement.report import Finding, FindingCode, Report
from scoring.agreement.statistics import Estimate

# Two coefficients (Cronbach's α or Pearson's r) must differ by at least this much for the report's
# summary to mention the difference.
_MIN_NOTABLE_DIFFERENCE = 0.05
_HIGH_LEVELS = ("high", "very_high")


def generate_findings(report: Report) -> Iterator[Finding]:
    for generate in (
        _generate_intrarater_findings,
        _generate_interrater_findings,
        _generate_group_findings,
        _generate_scale_findings,
        _generate_machine_findings,
        _generate_stepwise_findings,
    ):
        yield from generate(report)


def _get_magnitude(estimate: Estimate) -> float:
    return abs(estimate.value or 0)


def _is_notably_higher(higher: Estimate, lower: Estimate) -> bool:
    if higher.value is None or lower.value is None:
        return False
    return higher.value - lower.value >= _MIN_NOTABLE_DIFFERENCE


def _generate_intrarater_findings(report: Report) -> Iterator[Finding]:
    measured = [row for row in report.intrarater if row.alpha.value is not None]
    inconsistent_rows = [row for row in measured if row.alpha.level == "low"]
    for row in inconsistent_rows:
        yield Finding(
            "intrarater", "rater_inconsistent", row.group, row.scale, (row.rater,), row.alpha
        )
    if measured and not inconsistent_rows:
        yield Finding("intrarater", "raters_consistent")


def _generate_interrater_findings(report: Report) -> Iterator[Finding]:
    for row in report.interrater:
        panel_key = row.group, row.scale
        for rater in row.constant_raters:
            yield Finding("interrater", "constant_rater", *panel_key, (rater,))
        if row.alpha.reason == "too_little_data":
            # Too few items were rated by all raters. Name the rater with the fewest items, because
            # one such rater, or a mistyped rater name, is enough to cause that.
            raters = (
                other for other in report.intrarater if (other.group, other.scale) == panel_key
            )
            least_complete = min(raters, key=lambda other: other.items)
            yield Finding("interrater", "small_overlap", *panel_key, (least_complete.rater,))
        if row.alpha.value is not None:
            code: FindingCode = "raters_disagree" if row.alpha.level == "low" else "raters_agree"
            yield Finding("interrater", code, *panel_key, (), row.alpha)
        if _is_notably_higher(row.alpha, row.without_natives):
            yield Finding("interrater", "natives_raise_alpha", *panel_key, (), row.without_natives)


def _generate_group_findings(report: Report) -> Iterator[Finding]:
    for row in report.between_groups:
        raw, standardised = row.raw.observed, row.standardised.observed
        best = raw if standardised.value is None else standardised
        if best.value is not None:
            groups_agree = best.level in _HIGH_LEVELS and best.value > 0
            code: FindingCode = "groups_agree" if groups_agree else "groups_differ"
            yield Finding("groups", code, "", row.scale, row.groups, best)
        if _is_notably_higher(standardised, raw):
            yield Finding("groups", "standardising_helps", "", row.scale, row.groups, standardised)


def _generate_scale_findings(report: Report) -> Iterator[Finding]:
    rows = [row for row in report.between_scales if row.scales[0] == "op"]
    for group, group_rows in groupby(rows, lambda row: row.group):
        measured_rows = [row for row in group_rows if row.correlation.observed.value is not None]
        if len(measured_rows) > 1:
            row = max(measured_rows, key=lambda row: _get_magnitude(row.correlation.observed))
            yield Finding(
                "scales", "closest_to_op", group, "op", row.scales[1:], row.correlation.observed
            )


def _generate_machine_findings(report: Report) -> Iterator[Finding]:
    rows = [row for row in report.machine if row.correlation.observed.value is not None]
    for panel_key, panel_rows in groupby(rows, lambda row: (row.group, row.scale)):
        r_by_measure = {row.measure: row.correlation.observed for row in panel_rows}
        if predicted := r_by_measure.pop("predicted", None):
            yield Finding("machine", "prediction", *panel_key, (), predicted)
        if r_by_measure:
            best = max(r_by_measure, key=lambda measure: _get_magnitude(r_by_measure[measure]))
            yield Finding("machine", "best_measure", *panel_key, (best,), r_by_measure[best])


def _generate_stepwise_findings(report: Report) -> Iterator[Finding]:
    for fit in report.stepwise:
        significant_steps = [step for step in fit.after_ros if step.adds]
        for step in significant_steps:
            yield Finding(
                "stepwise", "adds_to_ros", fit.group, "op", (step.predictor,), step.partial
            )
        if fit.after_ros and not significant_steps:
            yield Finding("stepwise", "nothing_adds_to_ros", fit.group, "op")
