"""The agreement report as data, after Tables 1 to 6 of Cucchiarini et al. (2000).

Field names are the keys of the documented JSON output.
"""

from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Literal

from scoring.agreement.data import ScaleName
from scoring.agreement.statistics import Estimate
from scoring.agreement.stepwise import Stepwise

Measure = Literal["td", "ros", "lr", "predicted"]
Topic = Literal["intrarater", "interrater", "groups", "scales", "machine", "stepwise"]
FindingCode = Literal[
    "constant_rater",
    "small_overlap",
    "raters_consistent",
    "rater_inconsistent",
    "raters_agree",
    "raters_disagree",
    "natives_raise_alpha",
    "groups_agree",
    "groups_differ",
    "standardising_helps",
    "closest_to_op",
    "best_measure",
    "prediction",
    "adds_to_ros",
    "nothing_adds_to_ros",
]


@dataclass(frozen=True)
class Correlation:
    """A correlation between two variables, each averaged per speaker."""

    observed: Estimate
    corrected: Estimate
    """The `observed` correlation, corrected for attenuation by the raters' unreliability."""
    points: tuple[tuple[float, float], ...]
    """The (x, y) of each speaker for a scatter plot, sorted so that no speaker is identifiable."""


@dataclass(frozen=True)
class RaterRow:
    """One rater's reliability, noise and bias on one scale: a row of the report's Table 1."""

    group: str
    scale: ScaleName
    rater: str
    items: int
    alpha: Estimate
    """Cronbach's α between the rater's first and second scores for the items rated twice."""
    noise: float | None
    """The standard deviation of one rating, estimated from the items that the rater rated twice."""
    bias: float | None
    """The rater's mean minus the group's mean, in points, on the items that all raters rated."""
    with_others: Estimate
    """The correlation with the mean of the group's other raters, on the items that all rated."""


@dataclass(frozen=True)
class PanelRow:
    """The interrater reliability of one rater group on one scale: a row of the report's Table 2."""

    group: str
    scale: ScaleName
    raters: int
    alpha: Estimate
    without_natives: Estimate
    reliability: Estimate
    """The Cronbach's α that is used to correct this group's correlations for attenuation.

    It is computed over per-speaker means of the items that all raters rated, and excludes
    `constant_raters`.
    """
    constant_raters: tuple[str, ...]
    """The raters who gave every item the same score. Correlations exclude them."""
    standardised: bool
    """Whether each rater's scores could be converted to z-scores. If not, raw scores are used."""


@dataclass(frozen=True)
class GroupsRow:
    """The correlation between two rater groups, with the first as x (report Tables 3 and 4)."""

    groups: tuple[str, str]
    scale: ScaleName
    raw: Correlation
    standardised: Correlation


@dataclass(frozen=True)
class ScalesRow:
    """The correlation between two rating scales, with the first as x (report Table 5)."""

    group: str
    scales: tuple[ScaleName, ScaleName]
    correlation: Correlation


@dataclass(frozen=True)
class MachineRow:
    """The correlation between a machine measure (x) and the ratings (y) (report Table 6).

    The measure "predicted" is Hardop's score on the same scale as the ratings.
    """

    group: str
    scale: ScaleName
    measure: Measure
    correlation: Correlation


@dataclass(frozen=True)
class Finding:
    """One summary sentence. `formatting.FINDING_TEMPLATES` has the English for each `code`."""

    topic: Topic
    code: FindingCode
    group: str = ""
    scale: ScaleName | None = None
    subjects: tuple[str, ...] = ()
    """The raters, groups, scale or measure that the sentence names."""
    estimate: Estimate | None = None


@dataclass(frozen=True)
class Counts:
    ratings: int
    items: int
    speakers: int
    native_items: int
    raters: int
    groups: int
    scored_items: int
    """The number of items that have machine scores."""


@dataclass(frozen=True)
class Report:
    counts: Counts
    intrarater: tuple[RaterRow, ...]
    interrater: tuple[PanelRow, ...]
    between_groups: tuple[GroupsRow, ...]
    between_scales: tuple[ScalesRow, ...]
    machine: tuple[MachineRow, ...]
    stepwise: tuple[Stepwise, ...]
    findings: tuple[Finding, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """Return the documented JSON format, which omits the scatter points."""
        alphas: dict[str, dict[str, float | None]] = {}
        for row in self.interrater:
            alphas.setdefault(row.group, {})[row.scale] = row.alpha.value
        summary = next(iter(alphas.values())) if len(alphas) == 1 else alphas
        return {"interrater_alpha": summary} | _to_json_value(self)


def _to_json_value(value: Any) -> Any:
    if is_dataclass(value):
        return {
            field.name: _to_json_value(getattr(value, field.name))
            for field in fields(value)
            if field.name != "points"
        }
    return [_to_json_value(part) for part in value] if isinstance(value, tuple) else value
