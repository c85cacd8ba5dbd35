import numpy as np
import pytest

from scoring.models.registry import load_model
from scoring.training.corpus import compute_frame_outputs
from scoring.training.gmm import train_gmm_models
from scoring.training.hmm_statistics import estimate_transitions


def test_train_gmm_models_aligns_its_recordings_better_than_reversed_prompts(recordings, tmp_path):
    train_gmm_models(recordings, tmp_path, "7")
    for recording in recordings:
        model = load_model(tmp_path, recording.row.language, "paper")
        assert model.version == f"{recording.row.language}-paper-7"
        log_likelihoods = compute_frame_outputs(model, recording).log_likelihoods
        forward = model.decoder.align_words(recording.words, log_likelihoods)
        backward = model.decoder.align_words(recording.words[::-1], log_likelihoods)
        assert forward.coverage == 1
        assert backward is None or backward.path.weight < forward.path.weight - 100


def test_estimate_transitions_returns_skip_and_self_loop_probabilities():
    # The HMM segment with label 7 lasts 1, 2, 3 and 5 frames in turn. The 1-frame case skips its
    # first state; the others have 0, 1 and 3 self-loops.
    lengths = [2, 1, 2, 2, 2, 2, 2, 3, 2, 2, 5, 2] * 1000
    labels = np.tile([6, 7, 8], 4000).repeat(lengths)
    enter, skip, loop, leave = np.exp(estimate_transitions([labels], 9)[7])
    assert (enter, skip, loop, leave) == pytest.approx((0.75, 0.25, 0.5, 0.5), abs=0.001)
