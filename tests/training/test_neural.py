"""Tests single stages of the neural recipe. `test_pipeline.py` runs all of them together."""

from types import SimpleNamespace as Stub

import numpy as np

from scoring.language import FIRST_PHONE, load_language
from scoring.tables.manifest import ManifestRow
from scoring.training.corpus import Recording, Speaker
from scoring.training.neural.accents import detect_regional_accents

DUTCH = load_language("nl")


def test_detect_regional_accents_returns_only_speakers_with_several_shifted_phones(tmp_path):
    rng = np.random.default_rng(0)
    units = np.arange(FIRST_PHONE, 14).repeat(600)
    # For each speaker: the baseline frame error rate, and the units that are always misrecognized.
    speakers = {
        "standard": (0.1, []),
        "noisy": (0.5, []),
        "one-shift": (0.1, [7]),
        "regional": (0.1, [3, 4, 5]),
    }
    scores = {}
    for name, (error_rate, shifted) in speakers.items():
        is_difficult = units == 9
        is_error = (rng.random(len(units)) < error_rate) | np.isin(units, shifted) | is_difficult
        row = ManifestRow({"language": "nl", "speaker": name}, tmp_path)
        scores[Recording(row, [], np.zeros(0))] = np.eye(60)[3 * (units + is_error)]
    labels = dict.fromkeys(scores, 3 * units)
    assert detect_regional_accents(labels, scores.get) == {Speaker(tmp_path, "regional"): [3, 4, 5]}


def test_compute_phone_thresholds_lowers_for_false_positives_and_omits_low_recall(train_extra):
    from scoring.training.neural.thresholds import compute_phone_thresholds

    # For each phone: the scores of 101 correct native occurrences, and of its simulated errors.
    phones = {
        "p": (np.full(101, 9), 2),
        "t": (np.linspace(3, 7, 101), 2),
        "k": (np.full(101, 9), 8),
    }
    speaker = Speaker(None, "native")
    recording = Stub(is_native=True, is_generated=False, speaker=speaker)
    predictions = []
    for phone, (correct_scores, error_score) in phones.items():
        example = Stub(
            clip=Stub(is_augmented=False, recording=recording),
            features=Stub(units=np.full(131, DUTCH.units.index(phone))),
            targets=(np.arange(131) < 101)[:, None],
        )
        predictions.append((example, np.append(correct_scores, np.full(30, error_score))[:, None]))
    units = np.arange(len(DUTCH.units))
    thresholds = compute_phone_thresholds(predictions, DUTCH, units, 6, {speaker: 0})
    assert thresholds == {"p": 6, "t": 3.2}
