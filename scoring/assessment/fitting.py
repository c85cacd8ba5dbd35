"""Least-squares fits of a regression's parts, shared by training and calibration."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.optimize import lsq_linear

from scoring.arrays import Floats
from scoring.assessment.regression import Interval, Scale, Term

MAX_INTERVAL_LEVELS = 5


def fit_terms(terms: Sequence[Term], design: Floats, ratings: Floats, weights: Floats) -> Scale:
    """Fit a scale by weighted least squares in which each of `terms` keeps its sign.

    The sign constraint ensures that a worse measure never raises a rating. `design` has shape
    (rows, 1 + terms), with the intercept column first. `ratings` and `weights` have shape (rows,).
    """
    lower = [-np.inf] + [0 if term.coefficient > 0 else -np.inf for term in terms]
    upper = [np.inf] + [np.inf if term.coefficient > 0 else 0 for term in terms]
    sqrt_weights = np.sqrt(weights)
    intercept, *slopes = round_values(
        lsq_linear(design * sqrt_weights[:, None], ratings * sqrt_weights, (lower, upper)).x
    )
    fitted = zip(terms, slopes, strict=True)
    return Scale(
        intercept, [Term(term.predictor, slope, term.limits) for term, slope in fitted if slope]
    )


def fit_interval(predicted: Floats, ratings: Floats, levels: int = MAX_INTERVAL_LEVELS) -> Interval:
    """Fit the 10th and 90th percentile of the errors in `levels` bins of similar predictions.

    `predicted` and `ratings` have shape (items,).
    """
    errors = ratings - predicted
    groups = np.array_split(np.argsort(predicted), levels)
    return Interval(
        round_values(predicted[group].mean() for group in groups),
        round_values(max(-np.percentile(errors[group], 10), 0) for group in groups),
        round_values(max(np.percentile(errors[group], 90), 0) for group in groups),
    )


def round_values(values: Iterable[float | np.floating]) -> list[float]:
    """Round to the four decimals that a regression file stores."""
    return [round(float(value), 4) for value in values]
