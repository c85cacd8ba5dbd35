"""Stepwise regression: which machine measures improve the prediction of a rating."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import fdtrc

from scoring.agreement.statistics import Estimate, Reason, estimate_correlation, has_variance
from scoring.arrays import Floats

MIN_SPEAKERS = 10
_SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Step:
    """The effect of adding one predictor to the model."""

    predictor: str
    multiple_r: float
    """The multiple correlation of the model with this predictor and the earlier ones."""
    added_r_squared: float
    partial: Estimate
    """The partial correlation with the ratings, controlling for the earlier predictors."""
    p: float
    """The p-value of the F test for adding this predictor."""
    adds: bool


@dataclass(frozen=True)
class Stepwise:
    """The stepwise regression for one group over `n` speakers, or the `reason` for its absence."""

    group: str
    n: int
    steps: tuple[Step, ...] = ()
    """All predictors in order of entry. `adds` is False from the first insignificant one on."""
    after_ros: tuple[Step, ...] = ()
    """The effect of adding each other predictor to a model that has only the rate of speech."""
    reason: Reason | None = None


def fit_stepwise_regression(
    group: str, ratings: Floats, measures: Mapping[str, Floats]
) -> Stepwise:
    """Run forward selection. `ratings` and each of `measures` have shape (speakers,)."""
    if len(ratings) < MIN_SPEAKERS:
        return Stepwise(group, len(ratings), reason="too_little_data")
    usable = {name: values for name, values in measures.items() if has_variance(values)}
    if not usable or not has_variance(ratings):
        return Stepwise(group, len(ratings), reason="no_variation")

    def evaluate_candidates(entered: Sequence[str]) -> list[Step]:
        covariates = [usable[name] for name in entered]
        return [
            _evaluate_predictor(name, ratings, covariates, values)
            for name, values in usable.items()
            if name not in entered
        ]

    steps: list[Step] = []
    while remaining := evaluate_candidates([step.predictor for step in steps]):
        best = max(remaining, key=lambda step: step.added_r_squared)
        steps.append(replace(best, adds=best.adds and all(step.adds for step in steps)))
    after_ros = evaluate_candidates(["ros"]) if "ros" in usable else []
    return Stepwise(group, len(ratings), tuple(steps), tuple(after_ros))


def _evaluate_predictor(
    name: str, ratings: Floats, covariates: Sequence[Floats], values: Floats
) -> Step:
    design = np.column_stack([np.ones(len(ratings)), *covariates])
    targets = np.column_stack([ratings, values])
    residuals = targets - design @ np.linalg.lstsq(design, targets)[0]
    partial = estimate_correlation(residuals, covariate_count=len(covariates))
    partial_r_squared = (partial.value or 0) ** 2
    unexplained = float(residuals[:, 0].var() / ratings.var())
    degrees_of_freedom = len(ratings) - len(covariates) - 2
    p = (
        float(
            fdtrc(
                1,
                degrees_of_freedom,
                degrees_of_freedom * partial_r_squared / (1 - partial_r_squared),
            )
        )
        if partial_r_squared < 1
        else 0.0
    )
    multiple_r = max(1 - unexplained * (1 - partial_r_squared), 0) ** 0.5
    return Step(name, multiple_r, unexplained * partial_r_squared, partial, p, p < _SIGNIFICANCE)
