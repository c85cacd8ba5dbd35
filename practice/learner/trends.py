"""Time series of the measures of takes, for the trend charts."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from statistics import fmean
from typing import Any

from django.db.models import Avg, Count, Max, QuerySet

from practice.accounts.models import User
from practice.takes.models import Take
from scoring.assessment.rounding import remove_float_error

TREND_MEASURES = ("op", "sq", "fl", "ros")
_MAX_POINTS = 30
# With fewer days of takes than this, a chart has one point per take instead of one per day.
_MIN_DAY_COUNT = 4
# Minimum y-axis range per measure, so that autoscaling does not exaggerate noise.
_MIN_AXIS_SPANS = {"op": 3.0, "sq": 3.0, "fl": 3.0, "ros": 3.0, "td": 1.5, "lr": 0.5}


@dataclass(frozen=True)
class TrendLine:
    """The chronological values of one measure."""

    values: Sequence[float]
    min_axis_span: float

    @property
    def first(self) -> float:
        return remove_float_error(self.values[0])

    @property
    def last(self) -> float:
        return remove_float_error(self.values[-1])

    @property
    def points(self) -> list[tuple[str, str]]:
        """The (x, y) coordinates of the values, in percent of the chart from its top left."""
        low, high = min(self.values), max(self.values)
        middle, span = (low + high) / 2, max(high - low, self.min_axis_span)
        last_index = len(self.values) - 1
        return [
            (
                f"{100 * index / last_index if last_index else 50:.1f}",
                f"{50 - 100 * (value - middle) / span:.1f}",
            )
            for index, value in enumerate(self.values)
        ]


@dataclass(frozen=True)
class Trends:
    """A `TrendLine` per measure, from the takes scored with the regression version `regression`."""

    lines: dict[str, TrendLine]
    start: date
    end: date
    by_day: bool
    regression: str
    excluded_count: int
    """The number of takes that are excluded because another regression scored them."""


def get_measured_takes(learner: User, language: str) -> QuerySet[Take]:
    """Return the learner's takes that have measures: the scored ones of more than one word."""
    return learner.takes.filter(language=language, op__isnull=False)


def compute_trends(
    takes: QuerySet[Take], measures: Sequence[str] = TREND_MEASURES, *, always_by_day: bool = False
) -> Trends | None:
    """Return the trends of `measures` in `takes`, or None if there are no takes.

    Only takes scored with the same regression as the latest take are included, so that a
    recalibration does not look like progress. `always_by_day` forces one point per day: set it if
    `takes` has several learners, because a sequence of their single takes is not a trend.
    """
    means = {f"mean_{name}": Avg(name) for name in measures}
    grouped = takes.values("day", "regression_version").annotate(take_count=Count("pk"), **means)
    groups: list[Any] = list(grouped.annotate(last_id=Max("pk")).order_by("day", "last_id"))
    if not groups:
        return None
    regression = groups[-1]["regression_version"]
    included = [group for group in groups if group["regression_version"] == regression]
    excluded_count = sum(
        group["take_count"] for group in groups if group["regression_version"] != regression
    )
    rows = [tuple(group[name] for name in ("day", *means)) for group in included]
    by_day = always_by_day or len(rows) >= _MIN_DAY_COUNT
    if not by_day:
        takes = takes.filter(regression_version=regression)
        rows = list(takes.order_by("day", "pk").values_list("day", *measures))
    days, *columns = zip(*rows, strict=True)
    lines = {
        name: TrendLine(_downsample_values(values), _MIN_AXIS_SPANS[name])
        for name, values in zip(measures, columns, strict=True)
    }
    return Trends(lines, days[0], days[-1], by_day, regression, excluded_count)


def _downsample_values(values: Sequence[float]) -> list[float]:
    """Reduce `values` to at most `_MAX_POINTS` by averaging consecutive bins."""
    bin_count = min(len(values), _MAX_POINTS)
    return [
        fmean(values[index * len(values) // bin_count : (index + 1) * len(values) // bin_count])
        for index in range(bin_count)
    ]
