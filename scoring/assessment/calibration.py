"""Refits the regression that predicts ratings, so that it matches a school's own raters."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from scipy.special import stdtrit

from scoring.agreement.data import ScaleName
from scoring.agreement.statistics import (
    UPPER_TAIL,
    Estimate,
    estimate_correlation,
    has_variance,
)
from scoring.arrays import Floats
from scoring.assessment.fit_validation import check_fit_correlation, check_rater_agreement
from scoring.assessment.fitting import MAX_INTERVAL_LEVELS, fit_interval, fit_terms, round_values
from scoring.assessment.regression import (
    MAX_RATING,
    MIN_RATING,
    RATED_SCALES,
    Regression,
    Scale,
    sort_scales,
)
from scoring.assessment.regression_file import parse_regression
from scoring.errors import InputError

MIN_SPEAKERS = 12
_FOLD_COUNT = 10
_ITEMS_PER_LEVEL = 50
# Ridge priors, in equivalent speakers, that shrink a fit towards the current regression: weakly
# for the overall slope, strongly for the relative weights of the predictors.
_SLOPE_PRIOR, _BALANCE_PRIOR = 2, 20
_MIN_SLOPE = 0.1
# The range between a predictor's clipping limits is assumed to span this many standard deviations.
# The ridge penalty uses that estimate of the predictor's spread.
_LIMITS_IN_DEVIATIONS = 6


@dataclass(frozen=True)
class RatedItem:
    """A recording with its consensus ratings and its measures."""

    speaker: str
    ratings: Mapping[ScaleName, float]
    """The item's ratings from `compute_consensus`, by scale. The speech rate scale is ignored."""
    predictors: Mapping[str, float]
    """The standardised measures, as in `Result.predictors`."""
    model: str
    """The acoustic model that measured the item, as in `Result.model`."""


@dataclass(frozen=True)
class Accuracy:
    """The accuracy of a regression's predictions on one scale."""

    correlation: Estimate
    """Pearson's r between the speakers' mean predictions and mean ratings."""
    error: float
    """The root mean square error on one item, in points, with equal weight per speaker."""
    bias: float
    """The mean of prediction minus rating, in points."""


@dataclass(frozen=True)
class Comparison:
    """The accuracy of the current and the new regression on one scale."""

    speakers: int
    items: int
    current: Accuracy
    new: Accuracy
    """The new regression's accuracy, with each speaker predicted by a fit that excluded them."""
    better: bool | None
    """Whether the new error is smaller. None if the difference is not significant at 5%."""
    points: tuple[tuple[float, float, float], ...]
    """For each speaker: the current prediction, the new one and the rating."""


@dataclass(frozen=True)
class Calibration:
    """The output of `calibrate_regression`."""

    regression: Regression
    comparisons: dict[str, Comparison]
    """The accuracy comparison for each refitted scale. A scale that was not refitted is absent."""


def calibrate_regression(
    items: Sequence[RatedItem],
    current: Regression,
    *,
    alphas: Mapping[ScaleName, Estimate],
    version: str,
    provenance: Mapping[str, Any] | None = None,
) -> Calibration:
    """Refit each rating scale whose raters agree and whose cross-validated fit is accurate.

    `alphas` is the output of `scoring.agreement.compute_pooled_alpha`. If the overall scale ("op")
    fails those checks, InputError is raised. If segmental quality ("sq") or fluency ("fl") fails,
    that scale is kept from `current`, and the provenance records the reason.
    """
    _validate_items(items, current)
    scales = dict(current.scales)
    comparisons, rejections = {}, {}
    for name in RATED_SCALES:
        sample = _ScaleSample([item for item in items if name in item.ratings], name)
        try:
            sample.check_sample()
            check_rater_agreement(name, alphas.get(name))
            current_predictions, cv_predictions = (
                sample.predict_ratings(current),
                sample.predict_out_of_fold(current),
            )
            comparison = sample.compare_predictions(current_predictions, cv_predictions)
            check_fit_correlation(name, comparison.new.correlation)
        except InputError as error:
            if name == "op":
                raise
            rejections[name] = {"message": str(error), "code": error.code, "params": error.params}
            continue
        scales[name], comparisons[name] = sample.fit_scale(current.scales[name]), comparison
        if name == "op":
            level_count = int(
                np.clip(len(cv_predictions) // _ITEMS_PER_LEVEL, 1, MAX_INTERVAL_LEVELS)
            )
            interval = fit_interval(cv_predictions, sample.ratings, level_count)
            # `native_op`, native speakers' range of overall scores, cannot be measured again
            # without their recordings. Convert it with the line fitted from the current predictions
            # to the new ratings.
            offset, slope = _fit_line(current_predictions, sample.ratings, sample.weights)
            native_op = np.clip(
                offset + slope * np.array(current.native_op), MIN_RATING, MAX_RATING
            )
    fit_provenance = {
        "calibrated_from": current.version,
        "rated_readings": comparisons["op"].items,
        "rated_speakers": comparisons["op"].speakers,
        "agreement": {name: asdict(comparison.new) for name, comparison in comparisons.items()},
        "interrater_alpha": {
            name: asdict(alphas[name]) for name in RATED_SCALES if name in comparisons
        },
        "rejected_scales": rejections,
    }
    regression = replace(
        current,
        version=version,
        checked_scales=sort_scales({*current.checked_scales, *comparisons}),
        scales=scales,
        op_interval=interval,
        native_op=native_op.round(2).tolist(),
        provenance={**(provenance or {}), **fit_provenance},
    )
    # Serialize and parse the new regression, so that it passes the same validation as an imported
    # regression file.
    return Calibration(parse_regression(regression.to_json(), "The fit"), comparisons)


def _validate_items(items: Sequence[RatedItem], current: Regression) -> None:
    """Raise InputError for an item of another model, or with a missing or non-finite value."""
    required_predictors = {
        term.predictor for scale in current.scales.values() for term in scale.terms
    }
    for item in items:
        current.check_model(item.model)
        values = [
            item.predictors.get(name, np.nan) for name in (*required_predictors, "omitted_share")
        ]
        if not np.isfinite([*values, *item.ratings.values()]).all():
            raise InputError(
                "A recording lacks a measure or a rating that the fit needs.",
                code="measure_missing",
            )


class _ScaleSample:
    """The items that have a rating on one scale."""

    def __init__(self, items: Sequence[RatedItem], scale: ScaleName) -> None:
        self.items, self.scale = items, scale
        self.ratings = np.array([item.ratings[scale] for item in items], float)
        self.speaker_indices = np.unique([item.speaker for item in items], return_inverse=True)[1]
        self.speaker_count = len(set(self.speaker_indices))
        # Each speaker's items have a total weight of 1, regardless of their number.
        self.weights = 1 / np.bincount(self.speaker_indices)[self.speaker_indices]

    def check_sample(self) -> None:
        """Raise InputError if the sample has too few speakers, or if all its ratings are equal."""
        if self.speaker_count < MIN_SPEAKERS:
            raise InputError(
                f"A fit needs {self.scale.upper()} ratings of at least {MIN_SPEAKERS} speakers. "
                f"There are {self.speaker_count}.",
                code="too_few_speakers",
                needed=MIN_SPEAKERS,
                found=self.speaker_count,
            )
        if not has_variance(self.ratings):
            raise InputError(
                f"A fit needs {self.scale.upper()} ratings that differ.", code="constant_ratings"
            )

    def fit_scale(self, current: Scale) -> Scale:
        """Fit by ridge regression, with a linear rescaling of `current` as the prior mean."""
        terms = [term for term in current.terms if term.coefficient]
        values = np.array(
            [[term.clip_predictor(item.predictors) for term in terms] for item in self.items]
        )
        coefficients = np.array([term.coefficient for term in terms])
        _, slope = _fit_line(values @ coefficients, self.ratings, self.weights)
        spans = np.array([term.limits[1] - term.limits[0] for term in terms])
        penalty = np.diag(np.maximum(spans / _LIMITS_IN_DEVIATIONS, values.std(axis=0)))
        intercept = np.append(np.ones(len(values)), np.zeros(len(terms)))
        return fit_terms(
            terms,
            np.column_stack([intercept, np.vstack([values, penalty])]),
            np.append(self.ratings, slope * penalty @ coefficients),
            np.append(self.weights, np.full(len(terms), _BALANCE_PRIOR)),
        )

    def predict_ratings(self, regression: Regression) -> Floats:
        return np.array(
            [regression.predict_ratings(item.predictors)[self.scale] for item in self.items]
        )

    def predict_out_of_fold(self, current: Regression) -> Floats:
        """Return the predictions of a cross-validation over speakers, shape (items,)."""
        # Stratify: assigning speakers to folds by rank gives each fold the full range of ratings.
        ranks = self._average_by_speaker(self.ratings).argsort(kind="stable").argsort()
        folds = ranks[self.speaker_indices] % _FOLD_COUNT
        predicted = np.empty(len(self.items))
        for fold in range(_FOLD_COUNT):
            scale = self._select_items(folds != fold).fit_scale(current.scales[self.scale])
            candidate = replace(current, scales=current.scales | {self.scale: scale})
            predicted[folds == fold] = self._select_items(folds == fold).predict_ratings(candidate)
        return predicted

    def compare_predictions(self, current: Floats, new: Floats) -> Comparison:
        """Compare two predictions of shape (items,) by a paired t-test on squared errors."""
        error_reductions = self._average_by_speaker(
            (current - self.ratings) ** 2 - (new - self.ratings) ** 2
        )
        half_width = (
            stdtrit(self.speaker_count - 1, UPPER_TAIL)
            * error_reductions.std(ddof=1)
            / self.speaker_count**0.5
        )
        means = (
            self._average_by_speaker(values).tolist() for values in (current, new, self.ratings)
        )
        return Comparison(
            self.speaker_count,
            len(self.items),
            self._compute_accuracy(current),
            self._compute_accuracy(new),
            bool(error_reductions.mean() > 0)
            if abs(error_reductions.mean()) > half_width
            else None,
            tuple(sorted(zip(*means, strict=True))),
        )

    def _compute_accuracy(self, predicted: Floats) -> Accuracy:
        errors = predicted - self.ratings
        means = np.column_stack(
            [self._average_by_speaker(predicted), self._average_by_speaker(self.ratings)]
        )
        error = self._average_by_speaker(errors**2).mean() ** 0.5
        return Accuracy(
            estimate_correlation(means),
            *round_values([error, self._average_by_speaker(errors).mean()]),
        )

    def _average_by_speaker(self, values: Floats) -> Floats:
        return np.bincount(self.speaker_indices, values * self.weights).astype(float)

    def _select_items(self, mask: Iterable[bool]) -> _ScaleSample:
        return _ScaleSample(list(compress(self.items, mask)), self.scale)


def _fit_line(x: Floats, y: Floats, weights: Floats) -> tuple[float, float]:
    """Return the weighted intercept and slope of `y` on `x`, all of shape (items,).

    The slope is shrunk towards 1, and is at least `_MIN_SLOPE`.
    """
    mean_x, mean_y = np.average([x, y], axis=1, weights=weights).tolist()
    covariance = weights @ ((x - mean_x) * (y - mean_y)) + _SLOPE_PRIOR
    slope = max(float(covariance / (weights @ (x - mean_x) ** 2 + _SLOPE_PRIOR)), _MIN_SLOPE)
    return mean_y - slope * mean_x, slope
