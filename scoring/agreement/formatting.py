"""Formats the agreement report as text for a terminal."""

from collections.abc import Iterator, Sequence

from scoring.agreement.report import Correlation, Finding, FindingCode, Report, Topic
from scoring.agreement.statistics import Estimate, Reason
from scoring.agreement.stepwise import Step
from scoring.cli.formatting import replace_unprintable

REASON_LABELS: dict[Reason, str] = {
    "too_little_data": "too little data",
    "constant_rater": "a rater gave one score throughout",
    "no_variation": "no variation",
    "one_rater": "only one rater",
    "no_natives": "no natives",
    "no_reliability": "no α to correct with",
}
FINDING_TEMPLATES: dict[FindingCode, str] = {
    "constant_rater": "Rater {0} gave one {scale} throughout and is left out of the correlations.",
    "small_overlap": "Too few items were rated on {scale} by everyone. Rater {0} rated fewest.",
    "raters_consistent": "Where it can be measured, raters give much the same score a second time.",
    "rater_inconsistent": "Rater {0} often gives another {scale} a second time.",
    "raters_agree": "The raters' agreement on {scale} is {level}.",
    "raters_disagree": "The raters agree too little on {scale} to rely on their mean.",
    "natives_raise_alpha": "Natives make {scale} easier to agree on; without them it is {level}.",
    "groups_agree": "Groups {0} and {1} rank the speakers alike on {scale}.",
    "groups_differ": "Groups {0} and {1} rank the speakers differently on {scale}.",
    "standardising_helps": "On {scale}, {0} and {1} differ partly in how raters use the scale.",
    "closest_to_op": "Of the other scales, {0} follows OP most closely.",
    "best_measure": "Of TD, ROS and LR, {0} follows {scale} best: the correlation is {level}.",
    "prediction": "Hardop's {scale} has a {level} correlation with the raters'.",
    "adds_to_ros": "{0} tells something about OP that ROS does not.",
    "nothing_adds_to_ros": "No other measure was shown to add to ROS.",
}
_MEASURE_LABELS = {"predicted": "Predicted", "sounds": "Sound score"}
_TOPICS_WITH_MEASURE_SUBJECTS = ("scales", "machine", "stepwise")

Rows = Sequence[Sequence[str]]


def format_report(report: Report) -> str:
    return "\n".join(replace_unprintable(line.rstrip()) for line in _generate_lines(report))


def format_estimate(estimate: Estimate) -> str:
    """Format the value with its confidence interval, or the reason why there is no value."""
    if estimate.value is None or estimate.interval is None:
        return REASON_LABELS[estimate.reason or "too_little_data"]
    return "{:.2f} [{:.2f}, {:.2f}]".format(estimate.value, *estimate.interval)


def get_measure_label(code: str) -> str:
    return _MEASURE_LABELS.get(code, code.upper())


def _generate_lines(report: Report) -> Iterator[str]:
    counts = report.counts
    yield (
        f"Ratings {counts.ratings}, raters {counts.raters}, groups {counts.groups}, "
        f"items {counts.items} (native {counts.native_items}, scored {counts.scored_items}), "
        f"speakers {counts.speakers}."
    )
    yield "Brackets hold 95% confidence intervals. Corrected means corrected for attenuation."
    for topic, title, header, rows, empty_message in _generate_tables(report):
        yield from ("", title)
        yield from _align_columns(header.split("|"), rows) if rows else [f"  {empty_message}"]
        yield from (
            f"  - {_format_finding(finding)}"
            for finding in report.findings
            if finding.topic == topic
        )


def _generate_tables(report: Report) -> Iterator[tuple[Topic | None, str, str, Rows, str]]:
    """Yield each table's topic, title, `|`-separated header, rows and message if it is empty."""
    rows = [
        [
            *(
                row.group,
                row.scale.upper(),
                row.rater,
                str(row.items),
                *_format_count_and_estimate(row.alpha),
            ),
            *(
                _format_number(row.noise, ".2f"),
                _format_number(row.bias, "+.2f"),
                format_estimate(row.with_others),
            ),
        ]
        for row in report.intrarater
    ]
    header = "Group|Scale|Rater|Items|Repeats|α|Noise|Bias|r with the others"
    yield "intrarater", "Table 1. Within each rater", header, rows, "No ratings."

    rows = [
        [
            *(
                row.group,
                row.scale.upper(),
                str(row.raters),
                *_format_count_and_estimate(row.alpha),
            ),
            *(
                *_format_count_and_estimate(row.without_natives),
                *_format_count_and_estimate(row.reliability),
            ),
        ]
        for row in report.interrater
    ]
    header = "Group|Scale|Raters|Items|α|Items|α without natives|Speakers|α per speaker"
    yield "interrater", "Table 2. Between raters, on the overlap", header, rows, "No ratings."

    header, one_group_message = (
        "Groups|Scale|Speakers|r|Corrected",
        "This takes two groups of raters.",
    )
    labelled_rows = [
        (["–".join(row.groups), row.scale.upper()], row) for row in report.between_groups
    ]
    rows = [names + _format_correlation(row.raw) for names, row in labelled_rows]
    yield None, "Table 3. Between groups, raw scores", header, rows, one_group_message
    rows = [names + _format_correlation(row.standardised) for names, row in labelled_rows]
    yield "groups", "Table 4. Between groups, standard scores", header, rows, one_group_message

    unstandardised = not all(row.standardised for row in report.interrater)
    note = " (raw scores where the overlap allows no standard scores)" if unstandardised else ""
    rows = [
        [row.group, "–".join(row.scales).upper(), *_format_correlation(row.correlation)]
        for row in report.between_scales
    ]
    header = "Group|Scales|Speakers|r|Corrected"
    yield "scales", f"Table 5. Between scales{note}", header, rows, "This takes two scales."

    rows = [
        [
            row.group,
            row.scale.upper(),
            get_measure_label(row.measure),
            *_format_correlation(row.correlation),
        ]
        for row in report.machine
    ]
    header = "Group|Scale|Measure|Speakers|r|Corrected"
    yield "machine", f"Table 6. With machine scores{note}", header, rows, "This takes --scores."

    rows = []
    for fit in report.stepwise:
        if fit.reason:
            rows.append([fit.group, "", REASON_LABELS[fit.reason], str(fit.n), *[""] * 5])
        rows += [
            [fit.group, f"step {n}", *_format_step(step)] for n, step in enumerate(fit.steps, 1)
        ]
        rows += [[fit.group, "after ROS", *_format_step(step)] for step in fit.after_ros]
    header = "Group|Entered|Measure|Speakers|Partial r|R|Added R²|p|Adds"
    yield "stepwise", "Stepwise regression for OP", header, rows, "This takes OP and --scores."


def _format_number(value: float | None, format_spec: str) -> str:
    return "" if value is None else format(value, format_spec)


def _format_count_and_estimate(estimate: Estimate) -> list[str]:
    return [str(estimate.n), format_estimate(estimate)]


def _format_correlation(correlation: Correlation) -> list[str]:
    return [
        *_format_count_and_estimate(correlation.observed),
        format_estimate(correlation.corrected),
    ]


def _format_step(step: Step) -> list[str]:
    return [
        get_measure_label(step.predictor),
        *_format_count_and_estimate(step.partial),
        f"{step.multiple_r:.2f}",
        f"{step.added_r_squared:.3f}",
        "<0.001" if step.p < 0.001 else f"{step.p:.3f}",
        "yes" if step.adds else "no",
    ]


def _align_columns(header: Sequence[str], rows: Rows) -> list[str]:
    """Pad the cells to a common width per column, and drop the columns that are empty."""
    columns = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    return [
        "  " + "  ".join(map(str.ljust, row, widths, strict=True))
        for row in zip(*columns, strict=True)
    ]


def _format_finding(finding: Finding) -> str:
    subjects = finding.subjects
    if finding.topic in _TOPICS_WITH_MEASURE_SUBJECTS:
        subjects = tuple(map(get_measure_label, subjects))
    estimate = finding.estimate or Estimate(0)
    level = (estimate.level or "").replace("_", " ")
    if finding.code == "prediction" and (estimate.value or 0) < 0:
        level += " negative"
    text = FINDING_TEMPLATES[finding.code].format(
        *subjects, scale=(finding.scale or "").upper(), level=level
    )
    group = f"{finding.group}: " if finding.group else ""
    return group + text + (" This is uncertain." if estimate.uncertain else "")
