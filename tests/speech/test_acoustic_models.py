"""Tests the acoustic models' features and outputs."""

import librosa
import numpy as np
import pytest
from scipy.stats import norm

from scoring.language import LANGUAGES_DIRECTORY
from scoring.models.base import concatenate_outputs
from scoring.models.gmm.mixtures import GaussianMixtures
from scoring.models.registry import load_model
from scoring.training.corpus import apply_telephone_channel, read_samples


def test_mfcc_extractor_uses_the_published_window_bands_and_deltas(take):
    extractor = load_model(LANGUAGES_DIRECTORY, take.language, "paper").acoustic_model.extractor
    samples = apply_telephone_channel(read_samples(take.path))
    features = extractor(samples)
    assert features.shape == (len(samples) // 80, 28)
    deltas = librosa.feature.delta(features[:, :14], width=5, axis=0)
    assert features[2:-2, 14:] == pytest.approx(deltas[2:-2], abs=1e-3)
    assert (len(extractor.window), extractor.filter_bank.shape[1]) == (128, 14)
    frequencies = np.flatnonzero(extractor.filter_bank.any(axis=1)) * 62.5
    assert (frequencies.min(), frequencies.max()) == (375, 3375)


def test_compute_log_likelihoods_returns_the_best_component_density():
    rng = np.random.default_rng(0)
    means, variances = rng.normal(size=(3, 5, 4)), rng.uniform(0.5, 2, (3, 5, 4))
    log_weights, features = rng.normal(size=(3, 5)), rng.normal(size=(150, 4))
    densities = norm.logpdf(features[:, None, None], means, variances**0.5).sum(-1) + log_weights
    mixtures = GaussianMixtures(means, variances, log_weights)
    actual = mixtures.compute_log_likelihoods(features.astype(np.float32))
    assert actual == pytest.approx(densities.max(axis=1), abs=1e-3)


def test_concatenate_outputs_joins_sliced_and_zero_outputs_frame_by_frame(take, model):
    acoustic_model = load_model(LANGUAGES_DIRECTORY, take.language, model).acoustic_model
    # Use an odd frame count (101) as an edge case: the neural encoder produces frames in pairs.
    samples = apply_telephone_channel(read_samples(take.path))[: 101 * 80]
    output = acoustic_model.compute_output(samples)
    joined = concatenate_outputs([acoustic_model.create_zero_output(5), output.slice_frames(3, 50)])
    for name in ("log_likelihoods", "ctc_scores", "encoder_states"):
        array = getattr(output, name)
        assert (len(array), array.dtype) == (101, np.float32)
        assert np.array_equal(getattr(joined, name), np.pad(array[3:50], ((5, 0), (0, 0))))
