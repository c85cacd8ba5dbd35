"""The regression that maps a recording's measures to the ratings that experts would give.

Field names are the keys of the JSON format. `regression_file` reads and validates that format.
"""

import json
import math
from collections.abc import Container, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Final

import numpy as np
from msgspec import Meta

from scoring.assessment.measures import Measures
from scoring.errors import InputError
from scoring.result import NativeRanges, Range

MIN_RATING, MAX_RATING = 1.0, 10.0
RATED_SCALES: Final = ("op", "sq", "fl")
FILE_FORMAT = 1
# The central 80% of a normal distribution lies within this many standard deviations of the mean.
_Z_80_PERCENT = 1.2816
_SENTENCE_PAUSE_SECONDS = 0.6
# `regression_file` enforces the bounds of these annotated types when it reads a regression file.
# The bounds also exclude NaN.
_Float = Annotated[float, Meta(gt=-1e6, lt=1e6)]
_Integer = Annotated[int, Meta(gt=-1_000_000, lt=1_000_000)]


@dataclass(frozen=True)
class Norm:
    """The distribution of one measure among native speakers of a language."""

    mean: _Float
    """The mean for a sentence of `Norms.usual_phones` phones."""
    per_log_length: _Float
    """The slope of the mean against `Norms.compute_log_length`."""
    deviation: _Float


@dataclass(frozen=True)
class Norms:
    """The native norms of a language by measure, as a function of sentence length."""

    usual_phones: _Integer
    phone_limits: tuple[_Float, _Float]
    """The range of phones per sentence that the norms cover. Lengths are clipped to it."""
    measures: dict[str, Norm]

    def compute_log_length(self, measures: Measures) -> float:
        """Return the log ratio of the phones per sentence to `usual_phones`."""
        shortest, longest = self.phone_limits
        phones_per_sentence = measures.phone_count / (measures.sentence_break_count + 1)
        return math.log(min(max(phones_per_sentence, shortest), longest) / self.usual_phones)

    def compute_expected_value(self, name: str, measures: Measures) -> float:
        """Return the natives' mean of the measure `name` for a prompt of this length."""
        norm = self.measures[name]
        return norm.mean + norm.per_log_length * self.compute_log_length(measures)

    def standardise_measures(self, measures: Measures) -> dict[str, float]:
        """Return the predictors, with the natives' mean subtracted from each that has a norm."""
        return {
            name: value - self.compute_expected_value(name, measures)
            if name in self.measures
            else value
            for name, value in measures.predictors.items()
        }

    def compute_native_ranges(self, measures: Measures, op: Range) -> NativeRanges:
        """Return natives' central 80% range of duration, speech rate and likelihood ratio.

        The ranges depend on the length of the prompt.
        """

        def compute_range(name: str) -> Range:
            mean = self.compute_expected_value(name, measures)
            half_width = _Z_80_PERCENT * self.measures[name].deviation
            return mean - half_width, mean + half_width

        pause_seconds = _SENTENCE_PAUSE_SECONDS * measures.sentence_break_count
        longest, shortest = (
            measures.phone_count / math.exp(log_rate) + pause_seconds
            for log_rate in compute_range("log_rate")
        )
        lowest_lr, highest_lr = compute_range("lr")
        return NativeRanges(
            op=op,
            td=(round(shortest, 2), round(longest, 2)),
            ros=(
                round(measures.phone_count / longest, 2),
                round(measures.phone_count / shortest, 2),
            ),
            lr=(round(lowest_lr, 3), round(highest_lr, 3)),
        )


@dataclass(frozen=True)
class Term:
    """One predictor's contribution to a linear model."""

    predictor: str
    coefficient: _Float
    limits: tuple[_Float, _Float]
    """The predictor is clipped to this range, so that a value beyond natives' adds no points."""

    def clip_predictor(self, predictors: Mapping[str, float]) -> float:
        return min(max(predictors[self.predictor], self.limits[0]), self.limits[1])


@dataclass(frozen=True)
class Scale:
    """The linear model that predicts the rating on one scale."""

    intercept: _Float
    terms: list[Term]

    def predict_rating(self, predictors: Mapping[str, float]) -> float:
        rating = self.intercept + sum(
            term.coefficient * term.clip_predictor(predictors) for term in self.terms
        )
        return min(max(rating, MIN_RATING), MAX_RATING)


@dataclass(frozen=True)
class Interval:
    """The 80% prediction interval of the overall pronunciation rating (OP).

    `below` and `above` are its distances from the prediction, at each of the ascending values `op`.
    """

    op: list[_Float]
    below: list[_Float]
    above: list[_Float]

    def compute_bounds(self, op: float) -> Range:
        """Return the interpolated lower and upper bound for a predicted `op`."""
        below, above = (float(np.interp(op, self.op, side)) for side in (self.below, self.above))
        return max(op - below, MIN_RATING), min(op + above, MAX_RATING)


@dataclass(frozen=True)
class Regression:
    """One acoustic model's linear models for the overall, segmental quality and fluency ratings."""

    version: str
    model: str
    checked_scales: list[str]
    """The scales that were fitted to ratings of this language, in the order of `RATED_SCALES`."""
    norms: Norms
    scales: dict[str, Scale]
    op_interval: Interval
    native_op: list[_Float]
    """The 10th and 90th percentile of native speakers' overall pronunciation scores."""
    provenance: dict[str, Any]

    @property
    def checked_against_raters(self) -> bool:
        return len(self.checked_scales) == len(RATED_SCALES)

    def to_json(self) -> str:
        document = {"format": FILE_FORMAT, "checked_against_raters": self.checked_against_raters}
        document |= asdict(self)
        return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"

    def write(self, path: Path) -> None:
        path.write_text(self.to_json(), "utf-8")

    def check_compatibility(self, shipped: Regression) -> None:
        """Raise InputError unless the model, norms and coefficient signs match `shipped`.

        `shipped` is the regression that is packaged with the acoustic model.
        """
        self.check_model(shipped.model)
        if self.norms != shipped.norms:
            raise InputError(
                f"The regression {self.version} has other native norms than this {self.model}.",
                code="regression_model_mismatch",
            )
        for name, scale in self.scales.items():
            # Compare coefficient signs per scale, because one predictor can have a positive
            # coefficient in one scale and a negative one in another.
            shipped_coefficients = {
                term.predictor: term.coefficient for term in shipped.scales[name].terms
            }
            for term in scale.terms:
                if (
                    term.predictor not in shipped_coefficients
                    or term.coefficient * shipped_coefficients[term.predictor] < 0
                ):
                    raise InputError(
                        f"The regression {self.version} uses {term.predictor!r:.40} "
                        f"in a way that {self.model} does not allow.",
                        code="regression_model_mismatch",
                    )

    def check_model(self, model: str) -> None:
        """Raise InputError unless this regression was fitted for the acoustic `model`."""
        if self.model != model:
            raise InputError(
                f"The regression {self.version} was fitted for {self.model}, not for {model}.",
                code="regression_model_mismatch",
            )

    def predict_ratings(self, predictors: Mapping[str, float]) -> dict[str, float]:
        """Predict the overall, segmental quality and fluency ratings from `predictors`.

        The predictors must be standardised by `Norms.standardise_measures`.
        """
        ratings = {name: scale.predict_rating(predictors) for name, scale in self.scales.items()}
        # Reduce the overall rating in proportion to the omitted share of the prompt: omitting half
        # of the prompt halves the points above `MIN_RATING`.
        ratings["op"] -= (ratings["op"] - MIN_RATING) * predictors["omitted_share"]
        return ratings

    def compute_result_fields(self, measures: Measures) -> dict[str, Any]:
        """Return the keyword arguments of `Result` that the regression supplies."""
        predictors = self.norms.standardise_measures(measures)
        ratings = self.predict_ratings(predictors)
        # The speech rate rating is −3.8 at half the natives' rate and +3.8 at twice their rate. The
        # tanh keeps it strictly between −5 and +5.
        ratings["sr"] = 5 * math.tanh(predictors["log_rate"] / math.log(2))
        low, high = self.op_interval.compute_bounds(ratings["op"])
        return {name: round(rating, 2) for name, rating in ratings.items()} | {
            "op_interval": (round(low, 2), round(high, 2)),
            "native": self.norms.compute_native_ranges(
                measures, (self.native_op[0], self.native_op[1])
            ),
            "predictors": {name: round(value, 4) for name, value in predictors.items()},
            "checked_against_raters": self.checked_against_raters,
            "checked_scales": tuple(self.checked_scales),
        }


def sort_scales(names: Container[str]) -> list[str]:
    """Return the rated scales that are in `names`, each once, in the order of `RATED_SCALES`."""
    return [name for name in RATED_SCALES if name in names]
