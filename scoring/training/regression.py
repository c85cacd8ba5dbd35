"""Fits the regression from measures to expert ratings, and the native norms that it uses."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scoring.arrays import Floats
from scoring.assessment.fitting import fit_interval, fit_terms, round_values
from scoring.assessment.measures import Measures
from scoring.assessment.regression import (
    MAX_RATING,
    RATED_SCALES,
    Norm,
    Norms,
    Regression,
    Scale,
    Term,
)
from scoring.training.corpus import Recording, count_speakers
from scoring.training.evaluation import RATING_COLUMNS

_NORMALIZED_PREDICTORS = (
    "log_rate",
    "log_articulation",
    "lr",
    "heard_accuracy",
    "heard_fluency",
    "heard_total",
)
# These speech rate predictors are clipped at the native speakers' mean, so that speaking faster
# than natives does not raise a score.
_CAPPED_PREDICTORS = ("log_rate", "log_articulation")
_REFERENCE_PHONE_COUNT = 30

Predictors = Mapping[str, float]
TempoPair = tuple[float, Predictors, Predictors]
"""An augmented copy's duration ratio, the original's predictors, and the copy's predictors."""
PredictorSigns = Mapping[str, Mapping[str, int]]
"""For each scale ("op", "sq", "fl"), its predictors and the required sign of each coefficient."""


@dataclass(frozen=True)
class MeasuredRecording:
    """A recording with the measures that an acoustic model computed for it."""

    recording: Recording
    measures: Measures
    copies: tuple[tuple[float, Measures], ...] = ()
    """For each augmented copy, its duration divided by the original's, and its measures."""

    @property
    def language(self) -> str:
        return self.recording.row.language


def fit_norms(natives: Sequence[MeasuredRecording]) -> dict[str, Norms]:
    """Fit the mean and standard deviation of each normalized predictor, by language code.

    The mean depends linearly on the prompt's log length, with one slope for all languages.
    """
    codes = sorted({item.language for item in natives})
    min_phones, max_phones = np.percentile([item.measures.phone_count for item in natives], [0, 95])
    template = Norms(_REFERENCE_PHONE_COUNT, (round(min_phones), round(max_phones)), {})
    one_hot = np.array([[item.language == code for code in codes] for item in natives])
    design = np.column_stack(
        [one_hot, [template.compute_log_length(item.measures) for item in natives]]
    )
    # The weights of one speaker's recordings in a language sum to 1, so speakers count equally.
    speakers = [(item.language, item.recording.speaker) for item in natives]
    recording_counts = Counter(speakers)
    weights = np.array([1 / recording_counts[speaker] for speaker in speakers])
    norms: dict[str, dict[str, Norm]] = {code: {} for code in codes}
    for name in _NORMALIZED_PREDICTORS:
        if name not in natives[0].measures.predictors:
            continue
        values = np.array([item.measures.predictors[name] for item in natives])
        solution = np.linalg.lstsq(design * weights[:, None] ** 0.5, values * weights**0.5)[0]
        squared_residuals = (values - design @ solution) ** 2
        for column, code in enumerate(codes):
            variance = np.average(squared_residuals, weights=weights * one_hot[:, column])
            norms[code][name] = Norm(*round_values([solution[column], solution[-1], variance**0.5]))
    return {code: replace(template, measures=norms[code]) for code in codes}


def fit_scale(
    predictors: Sequence[Predictors],
    ratings: Floats,
    signs: Mapping[str, int],
    weights: Floats,
    tempo_pairs: Sequence[TempoPair] = (),
) -> Scale:
    """Fit one scale by weighted least squares, with each coefficient's sign given by `signs`.

    `predictors`, `ratings` and `weights` have one element per recording. The scale clips each
    predictor to its range in `predictors`. With `tempo_pairs`, the fit is constrained so that a
    change of tempo leaves the prediction unchanged on average.
    """
    terms = []
    for name, sign in signs.items():
        low, high = np.percentile([values[name] for values in predictors], [0, 100])
        low, high = round_values([low, min(high, 0) if name in _CAPPED_PREDICTORS else high])
        terms.append(Term(name, sign, (low, high)))

    def build_row(values: Predictors) -> Floats:
        return np.array([1] + [term.clip_predictor(values) for term in terms])

    design = np.array([build_row(values) for values in predictors])
    if tempo_pairs:
        log_ratios = np.log([ratio for ratio, _, _ in tempo_pairs])
        changes = [build_row(copy) - build_row(original) for _, original, copy in tempo_pairs]
        slopes = np.polyfit(log_ratios, np.array(changes), 1)[0]
        # Enforce the tempo constraint, `slopes @ coefficients == 0`, by adding it to the
        # least-squares problem as one extra observation with a dominant weight.
        design, ratings = np.vstack([design, slopes]), np.append(ratings, 0)
        weights = np.append(weights, 100 * weights.sum())
    return fit_terms(terms, design, ratings, weights)


def fit_regressions(
    rated: Sequence[MeasuredRecording],
    anchors: Sequence[MeasuredRecording],
    natives: Sequence[MeasuredRecording],
    *,
    predictor_signs: PredictorSigns,
    anchor_weight_fraction: float,
    model_versions: Mapping[str, str],
    provenance: dict[str, Any],
) -> dict[str, Regression]:
    """Fit a regression for each language code in `model_versions`, with shared coefficients.

    The coefficients are fitted on `rated` and on `anchors`: unrated native recordings that get the
    maximum rating and `anchor_weight_fraction` of the total weight. The recordings in `natives`
    give each language's native means and standard deviations.
    """
    norms = fit_norms(natives)
    predictors = [
        norms[item.language].standardise_measures(item.measures) for item in (*rated, *anchors)
    ]
    anchor_odds = anchor_weight_fraction / (1 - anchor_weight_fraction)
    anchor_weight = anchor_odds * len(rated) / max(len(anchors), 1)
    weights = np.append(np.ones(len(rated)), np.full(len(anchors), anchor_weight))
    anchor_ratings = [MAX_RATING] * len(anchors)
    ratings = {
        scale: np.array([float(item.recording.row[column]) for item in rated] + anchor_ratings)
        for scale, column in RATING_COLUMNS.items()
    }
    tempo_pairs = [
        (ratio, original, norms[item.language].standardise_measures(copy))
        for item, original in zip(rated, predictors, strict=False)
        for ratio, copy in item.copies
    ]
    # Accurate readers tend to be fast, so the scoring network's outputs rise with the tempo.
    # Segmental quality ("sq") must not depend on tempo, so its fit gets the tempo constraint.
    scales = {
        name: fit_scale(
            predictors, targets, predictor_signs[name], weights, tempo_pairs if name == "sq" else ()
        )
        for name, targets in ratings.items()
    }
    predicted = np.array(
        [scales["op"].predict_rating(values) for values in predictors[: len(rated)]]
    )
    interval = fit_interval(predicted, ratings["op"][: len(rated)])
    rated_languages = sorted({item.language for item in rated})
    provenance = provenance | {
        "rated_languages": rated_languages,
        "rated_readings": len(rated),
        "rated_speakers": count_speakers(item.recording for item in rated),
        "native_anchors": len(anchors),
        "anchor_share_of_weight": anchor_weight_fraction,
        "norm_readings": dict(Counter(item.language for item in natives)),
    }
    regressions = {}
    for code, model_version in model_versions.items():
        native_scores = [
            scales["op"].predict_rating(norms[code].standardise_measures(item.measures))
            for item in natives
            if item.language == code
        ]
        regressions[code] = Regression(
            version=f"{model_version}.0",
            model=model_version,
            checked_scales=list(RATED_SCALES) if code in rated_languages else [],
            norms=norms[code],
            scales=scales,
            op_interval=interval,
            native_op=np.percentile(native_scores, [10, 90]).round(2).tolist(),
            provenance=provenance,
        )
    return regressions
