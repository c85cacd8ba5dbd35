"""Reliability and correlation, each with its count and 95% confidence interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import fdtri, ndtri

from scoring.arrays import Floats

Reason = Literal[
    "too_little_data",
    "constant_rater",
    "no_variation",
    "one_rater",
    "no_natives",
    "no_reliability",
]
Level = Literal["low", "moderate", "high", "very_high"]
LEVELS: tuple[Level, ...] = ("low", "moderate", "high", "very_high")

MIN_ITEMS = 3
UPPER_TAIL = 0.975
# The lowest Cronbach's α and Pearson's r that count as "moderate". The tuples below hold the lower
# bounds of the levels "moderate", "high" and "very_high".
MIN_ALPHA, MIN_CORRELATION = 0.7, 0.5
_ALPHA_LEVELS = (MIN_ALPHA, 0.8, 0.9)
_CORRELATION_LEVELS = (MIN_CORRELATION, 0.7, 0.85)
# Values with a smaller range count as constant, because equal means can differ by rounding error.
_RANGE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Estimate:
    """A statistic with its confidence interval and qualitative level, or why it is unavailable."""

    n: int
    value: float | None = None
    interval: tuple[float, float] | None = None
    level: Level | None = None
    """The qualitative level, such as "high". A correlation's level uses its absolute value."""
    uncertain: bool = False
    """Whether the confidence interval spans three or more qualitative levels.

    A correlation is also uncertain if its interval includes zero.
    """
    reason: Reason | None = None


def has_variance(values: Floats | Sequence[float]) -> bool:
    return len(values) > 1 and float(np.ptp(values)) > _RANGE_TOLERANCE


def compute_cronbach_alpha(matrix: Floats) -> Estimate:
    """Return Cronbach's α with Feldt's interval, for a `matrix` of shape (items, raters)."""
    item_count, rater_count = matrix.shape
    if rater_count < 2:
        return Estimate(item_count, reason="one_rater")
    if item_count < MIN_ITEMS:
        return Estimate(item_count, reason="too_little_data")
    totals = matrix.sum(axis=1)
    if not has_variance(totals):
        return Estimate(item_count, reason="no_variation")
    alpha = min(
        rater_count / (rater_count - 1) * float(1 - matrix.var(axis=0).sum() / totals.var()), 1
    )
    ratios = fdtri(
        item_count - 1, (item_count - 1) * (rater_count - 1), [UPPER_TAIL, 1 - UPPER_TAIL]
    )
    low, high = (1 - (1 - alpha) * ratios).tolist()
    lowest, level, highest = np.searchsorted(_ALPHA_LEVELS, [low, alpha, high], "right")
    return Estimate(item_count, alpha, (low, high), LEVELS[level], bool(highest - lowest > 1))


def compute_pearson_r(pairs: Floats | Sequence[Sequence[float]]) -> float | None:
    """Return r for `pairs` of shape (n, 2), or None if n is too small or a column is constant."""
    matrix = np.asarray(pairs, float)
    if len(matrix) < MIN_ITEMS or not all(map(has_variance, matrix.T)):
        return None
    return float(np.corrcoef(matrix.T)[0, 1])


def estimate_correlation(
    pairs: Floats | Sequence[Sequence[float]], covariate_count: int = 0
) -> Estimate:
    """Return Pearson's r with Fisher's interval, for `pairs` of shape (n, 2).

    For a partial correlation, pass residuals and the `covariate_count` that was regressed out.
    """
    degrees_of_freedom = len(pairs) - 3 - covariate_count
    if degrees_of_freedom < 1:
        return Estimate(len(pairs), reason="too_little_data")
    r = compute_pearson_r(pairs)
    if r is None:
        return Estimate(len(pairs), reason="no_variation")
    # The confidence bounds are tanh(atanh(r) ± z). They are computed with the addition formula for
    # tanh, because atanh(r) is infinite at r = ±1.
    tanh_z = math.tanh(ndtri(UPPER_TAIL) / math.sqrt(degrees_of_freedom))
    return classify_correlation(
        len(pairs), r, (r - tanh_z) / (1 - r * tanh_z), (r + tanh_z) / (1 + r * tanh_z)
    )


def correct_for_attenuation(observed: Estimate, *reliabilities: Estimate) -> Estimate:
    """Correct a correlation for rater unreliability with Spearman's attenuation formula.

    The confidence interval treats `reliabilities` as exact.
    """
    if observed.value is None or observed.interval is None:
        return observed
    alphas = [reliability.value or 0 for reliability in reliabilities]
    if min(alphas) <= 0:
        return Estimate(observed.n, reason="no_reliability")
    scaled = np.array([observed.value, *observed.interval]) / math.sqrt(math.prod(alphas))
    estimate = classify_correlation(observed.n, *scaled.clip(-1, 1).tolist())
    has_low_reliability = any(reliability.level == "low" for reliability in reliabilities)
    return replace(
        estimate, uncertain=estimate.uncertain or observed.uncertain or has_low_reliability
    )


def classify_correlation(n: int, r: float, low: float, high: float) -> Estimate:
    """Return the estimate of `r` with the interval (`low`, `high`), its level and uncertainty."""
    level, *bound_levels = np.searchsorted(_CORRELATION_LEVELS, np.abs([r, low, high]), "right")
    uncertain = bool(abs(bound_levels[0] - bound_levels[1]) > 1) or low < 0 < high
    return Estimate(n, r, (low, high), LEVELS[level], uncertain)
