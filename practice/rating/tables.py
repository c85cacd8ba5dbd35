"""Builds the translated tables of an agreement report and of a fit's comparison."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.template.defaultfilters import floatformat
from django.utils.translation import gettext as _

from practice.rating.labels import REASON_LABELS, format_finding, get_measure_label
from practice.rating.plots import Plot
from scoring.agreement import SCALES, Correlation, Estimate, Report
from scoring.agreement.stepwise import Step

_MIN_DISPLAYED_P = 0.001


@dataclass(frozen=True)
class Cell:
    text: object
    interval: str = ""
    """The formatted confidence interval, if any."""
    missing: bool = False


@dataclass(frozen=True)
class Table:
    """The context of `rating/table.html`. `topic` is also the heading's HTML id."""

    topic: str
    title: str
    description: str
    header: Sequence[str]
    rows: Sequence[tuple[str, Sequence[Cell]]]
    """The heading and the cells of each row."""
    empty_message: str = ""
    plots: Sequence[Plot] = ()
    findings: Sequence[str] = ()


def build_report_tables(report: Report) -> list[Table]:
    builder = _TableBuilder(report)
    tables = (
        builder.build_intrarater_table(),
        builder.build_interrater_table(),
        builder.build_groups_table(),
        builder.build_scales_table(),
        builder.build_machine_table(),
    )
    return [
        replace(
            table,
            plots=_filter_drawable_plots(table.plots),
            findings=[
                format_finding(finding, include_group=builder.has_multiple_groups)
                for finding in report.findings
                if finding.topic == table.topic
            ],
        )
        for table in (*tables, builder.build_stepwise_table())
    ]


def build_comparison_table(comparisons: Mapping[str, Any]) -> Table:
    """Build the table for `Fit.comparisons`, with rows for the current and the new regression."""
    conclusions = {
        True: _("On {scale}, the new regression is closer to the raters."),
        False: _("On {scale}, the new regression is further from the raters."),
        None: _("On {scale}, the difference between the two may be chance."),
    }
    rows, plots, findings = [], [], []
    for scale in (scale for scale in SCALES if scale in comparisons):
        comparison, name = comparisons[scale], get_measure_label(scale)
        findings.append(conclusions[comparison["better"]].format(scale=name))
        for column, (key, label) in enumerate((("current", _("before")), ("new", _("new")))):
            accuracy, heading = comparison[key], f"{name} · {label}"
            r = Estimate(**accuracy["correlation"])
            errors = _build_number_cell(accuracy["error"]), _build_number_cell(accuracy["bias"])
            rows.append((heading, [*_build_count_and_estimate_cells(r), *errors]))
            points = [(point[column], point[2]) for point in comparison["points"]]
            plots.append(Plot(heading, "Hardop", _("Raters"), points, r, same_scale=True))
    return Table(
        "comparison",
        _("Before and after"),
        _(
            "Each speaker is scored by a fit that left them out. Error is the usual distance from "
            "the raters’ mark, and bias is how far Hardop lies above it. With few speakers, the "
            "new r comes out on the low side: mind its interval."
        ),
        [_("Scale"), _("Speakers"), "r", _("Error"), _("Bias")],
        rows,
        plots=_filter_drawable_plots(plots),
        findings=findings,
    )


class _TableBuilder:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.has_multiple_groups = report.counts.groups > 1

    def format_heading(self, group: str, *parts: str) -> str:
        """Join `parts` into a row heading, with `group` first if the report has several groups."""
        return " · ".join([group, *parts] if self.has_multiple_groups else parts)

    def build_intrarater_table(self) -> Table:
        rows = [
            (
                self.format_heading(row.group, row.scale.upper(), row.rater),
                [
                    *(*_build_alpha_cells(row.alpha), Cell(row.items)),
                    *(
                        _build_number_cell(row.noise),
                        _build_number_cell(row.bias),
                        _build_estimate_cell(row.with_others),
                    ),
                ],
            )
            for row in self.report.intrarater
        ]
        description = _(
            "Cronbach’s α between first scores and repeats. Noise is the usual wobble of one "
            "score, and bias is how far a rater lies above the group."
        )
        header = [_("Rater"), "α", _("Repeats"), _("Recordings"), _("Noise"), _("Bias")]
        title = _("Table 1. Within each rater")
        return Table("intrarater", title, description, [*header, _("r with the others")], rows)

    def build_interrater_table(self) -> Table:
        rows = [
            (
                self.format_heading(row.group, row.scale.upper()),
                [
                    *_build_alpha_cells(row.alpha),
                    *_build_alpha_cells(row.without_natives),
                    Cell(row.raters),
                ],
            )
            for row in self.report.interrater
        ]
        description = _("Cronbach’s α on the recordings that all raters of a group have rated.")
        header = [_("Scale"), "α", _("Recordings")]
        header += [_("α without natives"), _("Of learners"), _("Raters")]
        return Table("interrater", _("Table 2. Between raters"), description, header, rows)

    def build_groups_table(self) -> Table:
        rows, plots = [], []
        for row in self.report.between_groups:
            heading, correlation = f"{'–'.join(row.groups)} · {row.scale.upper()}", row.standardised
            rows.append(
                (
                    heading,
                    [
                        *_build_correlation_cells(row.raw),
                        *_build_correlation_cells(correlation)[1:],
                    ],
                )
            )
            plots.append(Plot(heading, *row.groups, correlation.points, correlation.observed))
        description = _(
            "Before and after each rater’s scores are standardised on the shared recordings."
        )
        header = [*_build_correlation_header(_("Groups")), _("r, standardised"), _("Corrected")]
        title, empty_message = (
            _("Tables 3 and 4. Between groups"),
            _("This takes two groups of raters."),
        )
        return Table("groups", title, description, header, rows, empty_message, plots)

    def build_scales_table(self) -> Table:
        rows, plots = [], []
        for row in self.report.between_scales:
            (x, y), correlation = map(get_measure_label, row.scales), row.correlation
            heading = self.format_heading(row.group, f"{x}–{y}")
            rows.append((heading, _build_correlation_cells(correlation)))
            plots.append(Plot(heading, x, y, correlation.points, correlation.observed))
        description = _("How closely the raters’ four scales follow each other.")
        header, empty_message = (
            _build_correlation_header(_("Scale")),
            _("This takes ratings from part 2."),
        )
        return Table(
            "scales", _("Table 5. Between scales"), description, header, rows, empty_message, plots
        )

    def build_machine_table(self) -> Table:
        rows, plots = [], []
        for row in self.report.machine:
            measure, scale, correlation = (
                get_measure_label(row.measure),
                row.scale.upper(),
                row.correlation,
            )
            heading = self.format_heading(row.group, scale, measure)
            rows.append((heading, _build_correlation_cells(correlation)))
            if row.scale == "op" or row.measure == "predicted":
                plots.append(
                    Plot(heading, measure, _("Raters"), correlation.points, correlation.observed)
                )
        description = _(
            "Each scale against Hardop’s measures, and against its score on that scale."
        )
        title, header = _("Table 6. Raters and Hardop"), _build_correlation_header(_("Scale"))
        return Table("machine", title, description, header, rows, plots=plots)

    def build_stepwise_table(self) -> Table:
        rows = []
        for fit in self.report.stepwise:
            if fit.reason:
                cells = [Cell(fit.n), *[Cell(REASON_LABELS[fit.reason], missing=True)] * 5]
                rows.append((self.format_heading(fit.group, "OP"), cells))
            entered = [(f"{step_number}.", step) for step_number, step in enumerate(fit.steps, 1)]
            entered += [("ROS +", step) for step in fit.after_ros]
            rows += [
                (
                    self.format_heading(fit.group, f"{prefix} {get_measure_label(step.predictor)}"),
                    _build_step_cells(step),
                )
                for prefix, step in entered
            ]
        description = _(
            "The measures enter one by one, the most useful first. The last rows enter each one "
            "straight after ROS, as the paper does."
        )
        header = [_("Measure"), _("Speakers"), _("Partial r"), "R", _("Added R²"), "p", _("Adds")]
        title, empty_message = _("Stepwise regression for OP"), _("This takes ratings from part 1.")
        return Table("stepwise", title, description, header, rows, empty_message)


def _filter_drawable_plots(plots: Iterable[Plot]) -> list[Plot]:
    return [plot for plot in plots if plot.points and plot.correlation.value is not None]


def _build_correlation_header(first: str) -> list[str]:
    return [first, _("Speakers"), "r", _("Corrected")]


def _build_number_cell(value: float | None, digits: int = 2) -> Cell:
    if value is None:
        return Cell(_("cannot be measured"), missing=True)
    return Cell(floatformat(value, digits))


def _build_estimate_cell(estimate: Estimate) -> Cell:
    if estimate.interval is None:
        return Cell(REASON_LABELS[estimate.reason or "too_little_data"], missing=True)
    low, high = (floatformat(bound, 2) for bound in estimate.interval)
    return replace(
        _build_number_cell(estimate.value), interval=_("{low} to {high}").format(low=low, high=high)
    )


def _build_count_and_estimate_cells(estimate: Estimate) -> list[Cell]:
    return [Cell(estimate.n), _build_estimate_cell(estimate)]


def _build_alpha_cells(estimate: Estimate) -> list[Cell]:
    """Return the table cells for Cronbach's α and its sample size.

    α comes first, so that it is visible on a narrow screen without scrolling.
    """
    return _build_count_and_estimate_cells(estimate)[::-1]


def _build_correlation_cells(correlation: Correlation) -> list[Cell]:
    return [
        *_build_count_and_estimate_cells(correlation.observed),
        _build_estimate_cell(correlation.corrected),
    ]


def _build_step_cells(step: Step) -> list[Cell]:
    return [
        *_build_count_and_estimate_cells(step.partial),
        _build_number_cell(step.multiple_r),
        _build_number_cell(step.added_r_squared, 3),
        Cell(f"< {floatformat(_MIN_DISPLAYED_P, 3)}")
        if step.p < _MIN_DISPLAYED_P
        else _build_number_cell(step.p, 3),
        Cell(_("yes") if step.adds else _("no")),
    ]
