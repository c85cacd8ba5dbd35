"""Measures the peak and background levels of band-limited audio."""

from dataclasses import dataclass

import numpy as np

from scoring.arrays import Floats
from scoring.audio.telephone import FRAME_SAMPLES

_BLOCK_SAMPLES = 2 * FRAME_SAMPLES
# The peak is the level of the 5th loudest 20 ms block, which ignores clicks but not a short vowel.
_PEAK_BLOCK_RANK = 5
# Blocks below this level, which is under the noise floor of 16-bit audio, count as digital silence.
_DIGITAL_SILENCE_DB = -105.0
_MIN_SPEECH_PEAK_DB = -72.0
_MIN_SPEECH_SNR_DB = 6.0
# Audio has no leading silence if its first block is this near the peak and above the background.
_MAX_INITIAL_DROP_DB = 30.0
_MIN_INITIAL_SNR_DB = 10.0


@dataclass(frozen=True)
class Loudness:
    """Levels in dBFS. Padding the audio with digital silence changes neither level."""

    peak_db: float
    background_db: float

    @property
    def snr_db(self) -> float:
        return self.peak_db - self.background_db

    @property
    def may_contain_speech(self) -> bool:
        return self.peak_db > _MIN_SPEECH_PEAK_DB and self.snr_db > _MIN_SPEECH_SNR_DB


def measure_loudness(samples: Floats) -> Loudness:
    """Measure 8 kHz `samples` in 20 ms blocks. The background is the 5th percentile of levels."""
    levels = np.sort(_compute_block_levels(samples))
    levels = levels[levels > _DIGITAL_SILENCE_DB]
    if len(levels) < _PEAK_BLOCK_RANK:
        return Loudness(_DIGITAL_SILENCE_DB, _DIGITAL_SILENCE_DB)
    return Loudness(float(levels[-_PEAK_BLOCK_RANK]), float(levels[len(levels) // 20]))


def starts_above_background(samples: Floats) -> bool:
    """Return whether the first 20 ms of the 8 kHz `samples` are loud enough to be speech."""
    loudness = measure_loudness(samples)
    threshold_db = max(
        loudness.peak_db - _MAX_INITIAL_DROP_DB, loudness.background_db + _MIN_INITIAL_SNR_DB
    )
    return bool((_compute_block_levels(samples[:_BLOCK_SAMPLES]) > threshold_db).any())


def _compute_block_levels(samples: Floats) -> Floats:
    """Return the level in dBFS of each complete 20 ms block of `samples`: (blocks,)."""
    blocks = samples[: len(samples) // _BLOCK_SAMPLES * _BLOCK_SAMPLES].reshape(-1, _BLOCK_SAMPLES)
    return 10 * np.log10(np.einsum("ij,ij->i", blocks, blocks) / _BLOCK_SAMPLES + 1e-20)
