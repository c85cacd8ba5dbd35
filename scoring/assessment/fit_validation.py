"""Checks that a calibration rests on raters who agree, and that it predicts their ratings."""

from dataclasses import replace
from typing import Any

import numpy as np

from scoring.agreement.statistics import MIN_ALPHA, MIN_CORRELATION, Estimate, classify_correlation
from scoring.assessment.regression import RATED_SCALES, Regression, sort_scales
from scoring.errors import InputError

# The minimum number of items that all raters rated. With fewer, Cronbach's α is too noisy to show
# that the raters agree.
_MIN_OVERLAP_ITEMS = 8


def check_rater_agreement(scale: str, alpha: Estimate | None) -> None:
    """Raise InputError unless `alpha` shows that the raters' mean on `scale` is reliable."""
    label = scale.upper()
    if alpha is None or alpha.reason == "one_rater":
        raise InputError(
            f"A fit needs {label} ratings from at least two raters.",
            code="too_few_raters",
            scale=label,
        )
    if alpha.n < _MIN_OVERLAP_ITEMS:
        raise InputError(
            f"A fit needs at least {_MIN_OVERLAP_ITEMS} recordings that every rater rated on "
            f"{label}. There are {alpha.n}.",
            code="overlap_too_small",
            needed=_MIN_OVERLAP_ITEMS,
            scale=label,
            found=alpha.n,
        )
    # Cronbach's α is undefined if the sum of the raters' scores is the same for every item. Treat
    # that as α = 0, which means no agreement.
    if (value := alpha.value or 0) < MIN_ALPHA:
        raise InputError(
            f"The raters agree too little on {label}: α is {_floor_to_hundredths(value):.2f}, "
            f"and a fit needs {MIN_ALPHA:.2f}.",
            code="alpha_too_low",
            scale=label,
            alpha=f"{_floor_to_hundredths(value):.2f}",
            needed=f"{MIN_ALPHA:.2f}",
        )


def check_fit_correlation(scale: str, estimate: Estimate) -> None:
    """Raise InputError if the cross-validated r is low, or its interval includes zero."""
    value, (lower_bound, _) = estimate.value or 0, estimate.interval or (0, 0)
    if value < MIN_CORRELATION or lower_bound <= 0:
        r = f"{_floor_to_hundredths(value):.2f}"
        raise InputError(
            f"The fitted {scale.upper()} does not follow the ratings: r is {r} "
            f"on {estimate.n} speakers. A fit needs {MIN_CORRELATION:.2f} and a confidence "
            "interval above zero.",
            code="correlation_too_low",
            scale=scale.upper(),
            r=r,
            speakers=estimate.n,
        )


def _floor_to_hundredths(value: float) -> float:
    """Round down to two decimals, so that a rejected value never prints as the threshold."""
    return float(np.floor(round(value * 100, 6))) / 100


def check_recorded_agreement(regression: Regression) -> None:
    """Raise InputError if `regression` records too low a rater agreement or fit correlation."""
    for name in RATED_SCALES:
        match _get_provenance_entry(regression, "interrater_alpha", name):
            case {"reason": "one_rater"}:
                check_rater_agreement(name, None)
            case {"n": int(count), "value": float() | None as value}:
                check_rater_agreement(name, Estimate(count, value))
        if _get_provenance_entry(regression, "agreement", name) is not None:
            check_fit_correlation(name, get_recorded_correlation(regression, name) or Estimate(0))


def _get_provenance_entry(regression: Regression, key: str, scale: str) -> Any:
    by_scale = regression.provenance.get(key)
    return by_scale.get(scale) if isinstance(by_scale, dict) else None


def inherit_checked_scales(regression: Regression, shipped: Regression) -> Regression:
    """Return `regression` with `checked_scales` extended by what earlier fits established.

    A scale is checked if it was fitted to human ratings of this language. Older files list only the
    scales of their latest calibration, so this adds the scales that are checked in the packaged
    regression `shipped`, and those whose model differs from that in `shipped`.
    """
    if "calibrated_from" not in regression.provenance:
        return regression
    refitted = [name for name in RATED_SCALES if regression.scales[name] != shipped.scales[name]]
    checked_scales = {*regression.checked_scales, *shipped.checked_scales, *refitted}
    return replace(regression, checked_scales=sort_scales(checked_scales))


def validate_fit(regression: Regression, shipped: Regression) -> Regression:
    """Validate an imported `regression` against the packaged one, `shipped`, and return it.

    Raises InputError if it is incompatible, or records too little agreement with its raters.
    """
    regression.check_compatibility(shipped)
    check_recorded_agreement(regression)
    return inherit_checked_scales(regression, shipped)


def get_recorded_correlation(regression: Regression, scale: str = "op") -> Estimate | None:
    """Return the cross-validated r of `scale` from the provenance, or None if absent or invalid."""
    try:
        recorded = regression.provenance["agreement"][scale]["correlation"]
        low, value, high = map(
            float, [recorded["interval"][0], recorded["value"], recorded["interval"][1]]
        )
        speaker_count = int(recorded["n"])
    except LookupError, TypeError, ValueError, OverflowError:
        return None
    return (
        classify_correlation(speaker_count, value, low, high)
        if -1 <= low <= value <= high <= 1
        else None
    )
