import numpy as np
import pytest

from scoring.training.augmentation import augment_recording
from scoring.training.corpus import apply_telephone_channel


def compute_frame_levels(samples):
    """Return the standard deviation of each 10 ms frame of 8 kHz `samples`, of shape (frames,)."""
    return samples[: len(samples) // 80 * 80].reshape(-1, 80).std(axis=1)


@pytest.mark.parametrize("seed", range(8))
def test_augment_recording_returns_a_time_mapping_that_tracks_loud_frames(recordings, seed):
    original_levels = compute_frame_levels(apply_telephone_channel(recordings[0].samples))
    samples, mapping = augment_recording(recordings[0], recordings, np.random.default_rng(seed))
    levels = compute_frame_levels(samples)
    labels = np.where(original_levels > np.median(original_levels), 9, 0)
    is_loud = mapping.map_labels(labels, len(levels)) == 9
    assert np.median(levels[is_loud]) > 2 * np.median(levels[~is_loud])
