import numpy as np
import pytest

from scoring.assessment.fitting import fit_interval
from scoring.assessment.measures import Measures
from scoring.tables.manifest import ManifestRow
from scoring.training.corpus import Recording
from scoring.training.regression import MeasuredRecording, fit_norms, fit_scale


def test_fit_norms_removes_the_effects_of_language_and_prompt_length(tmp_path):
    rng = np.random.default_rng(0)
    natives = []
    for index in range(400):
        code, phone_count = ("nl", "en")[index % 2], int(rng.integers(10, 60))
        value = (code == "nl") + 0.2 * np.log(phone_count / 30) + rng.normal(0, 0.05)
        predictors = dict.fromkeys(["log_rate", "log_articulation", "lr"], value)
        row = ManifestRow({"language": code, "speaker": str(index)}, tmp_path)
        measures = Measures(1, 1, 1, phone_count, 0, predictors)
        natives.append(MeasuredRecording(Recording(row, [], np.zeros(0)), measures))
    norms = fit_norms(natives)
    rate = norms["nl"].measures["log_rate"]
    assert (rate.mean, rate.per_log_length, rate.deviation) == pytest.approx(
        (1, 0.2, 0.05), abs=0.02
    )
    standardized = [
        norms[item.language].standardise_measures(item.measures)["lr"] for item in natives
    ]
    assert np.std(standardized) == pytest.approx(0.05, abs=0.01)


def test_fit_scale_recovers_coefficients_and_drops_those_with_the_wrong_sign():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(3000, 3))
    ratings = 6 + np.minimum(values[:, 0], 0) + 0.5 * values[:, 1] + 0.4 * values[:, 2]
    signs = {"log_rate": 1, "lr": 1, "pause_share": -1}
    scale = fit_scale(
        [dict(zip(signs, row, strict=True)) for row in values], ratings, signs, np.ones(3000)
    )
    coefficients = {term.predictor: term.coefficient for term in scale.terms}
    assert coefficients == pytest.approx({"log_rate": 1, "lr": 0.5}, abs=0.05)
    assert scale.predict_rating({"log_rate": 2, "lr": 0}) == scale.predict_rating(
        {"log_rate": 0, "lr": 0}
    )


def test_fit_interval_covers_80_percent_of_unseen_ratings():
    rng = np.random.default_rng(0)
    predicted = rng.uniform(4, 8, 6000)
    ratings = predicted + rng.normal(0, (10 - predicted) / 5)
    interval = fit_interval(predicted[:3000], ratings[:3000])
    low, high = np.array([interval.compute_bounds(op) for op in predicted[3000:]]).T
    assert np.mean((low <= ratings[3000:]) & (ratings[3000:] <= high)) == pytest.approx(
        0.8, abs=0.03
    )


def test_fit_scale_with_tempo_pairs_is_invariant_to_tempo():
    rng = np.random.default_rng(0)
    quality, tempo, change = rng.normal(size=(3, 500)) * [[1], [0.3], [0.2]]
    tempo += 0.2 * quality

    def build_predictors(tempos):
        return [{"segmental": q + t, "tempo": t} for q, t in zip(quality, tempos, strict=True)]

    originals, copies = build_predictors(tempo), build_predictors(tempo + change)
    tempo_pairs = list(zip(np.exp(-change), originals, copies, strict=True))
    # The ratings rise with the speech tempo, so a fit without the tempo-invariance constraint would
    # predict higher scores for faster speech.
    ratings, signs = 6 + quality + tempo, {"segmental": 1, "tempo": -1}
    scale = fit_scale(originals, ratings, signs, np.ones(500), tempo_pairs)
    slow, fast = ({"segmental": t, "tempo": t} for t in (-0.3, 0.3))
    assert scale.predict_rating(fast) == pytest.approx(scale.predict_rating(slow), abs=0.02)
    assert scale.predict_rating({"segmental": 1, "tempo": 0}) == pytest.approx(7.2, abs=0.1)
