"""Simulates a telephone channel: 8 kHz sampling, a 300–3400 Hz band, and G.711 A-law."""

import numpy as np
import soxr
from numba import njit

from scoring.arrays import Floats, Ints

SAMPLE_RATE = 8000
FRAME_SAMPLES = 80
FRAMES_PER_SECOND = SAMPLE_RATE // FRAME_SAMPLES
LINE_LEVEL_DB = -20
"""The peak level in dBFS to which speech is normalized before A-law companding."""
_EVEN_BIT_MASK = 0x55


def encode_alaw(pcm: Ints) -> Ints:
    """Convert 16-bit PCM samples to G.711 A-law bytes."""
    pcm = pcm.astype(np.int32)
    magnitude = np.where(pcm < 0, ~pcm, pcm) >> 4
    segment = np.frexp(magnitude >> 4)[1]
    step = (magnitude >> np.maximum(segment - 1, 0)) & 15
    return (((pcm >= 0) << 7 | segment << 4 | step) ^ _EVEN_BIT_MASK).astype(np.uint8)


def decode_alaw(codes: Ints) -> Ints:
    """Convert G.711 A-law bytes to 16-bit PCM samples."""
    codes = codes.astype(np.int32) ^ _EVEN_BIT_MASK
    segment = (codes >> 4) & 7
    magnitude = ((codes & 15) * 16 + 8 + (segment > 0) * 256) << np.maximum(segment - 1, 0)
    return np.where(codes & 128, magnitude, -magnitude).astype(np.int16)


def _design_butterworth(order: int, cutoff_hz: float, *, is_highpass: bool) -> list[list[float]]:
    """Return a Butterworth filter's biquads (b0, b1, b2, a1, a2), by the bilinear transform."""
    warped = np.tan(np.pi * cutoff_hz / SAMPLE_RATE)
    sections = []
    for pole in range(1, order, 2):
        damping = 2 * np.sin(np.pi * pole / (2 * order)) * warped
        numerator = [1, -2, 1] if is_highpass else [warped**2, 2 * warped**2, warped**2]
        denominator = [2 * (warped**2 - 1), 1 - damping + warped**2]
        sections.append([value / (1 + damping + warped**2) for value in numerator + denominator])
    return sections


_BANDPASS_SECTIONS = np.array(
    _design_butterworth(4, 300, is_highpass=True) + _design_butterworth(6, 3400, is_highpass=False)
)
# A-law discards a sample's four lowest bits, so 4096 entries cover encoding followed by decoding.
_ALAW_TABLE = (decode_alaw(encode_alaw(np.arange(-32768, 32768, 16))) / 32768).astype(np.float32)


def compand_samples(samples: Floats, level_db: float) -> Floats:
    """Scale `samples` from `level_db` to `LINE_LEVEL_DB`, then A-law encode and decode them.

    Without the scaling, A-law's quantization noise would mask the speech of a quiet microphone.
    """
    gain = np.float32(2048 * 10 ** ((LINE_LEVEL_DB - level_db) / 20))
    return _ALAW_TABLE[np.clip(samples * gain + 2048, 0, 4095).astype(np.intp)]


@njit(cache=True, nogil=True)
def _apply_biquads(samples: Floats, sections: Floats, state: Floats) -> Floats:
    """Filter `samples` through `sections` (biquads, 5), updating `state` (biquads, 2) in place."""
    output = np.empty(len(samples), np.float32)
    for index in range(len(samples)):
        value = np.float64(samples[index])
        for section in range(len(sections)):
            # Add a tiny offset to the sample, so that the filter state does not decay to subnormal
            # floats, which are slow to compute with, during digital silence.
            value += 1e-15
            filtered = sections[section, 0] * value + state[section, 0]
            state[section, 0] = (
                sections[section, 1] * value + state[section, 1] - sections[section, 3] * filtered
            )
            state[section, 1] = sections[section, 2] * value - sections[section, 4] * filtered
            value = filtered
        output[index] = value
    return output


class BandLimiter:
    """Resamples a stream to 8 kHz and band-pass filters it, independently of the chunk sizes."""

    def __init__(self, sample_rate: int) -> None:
        self._resampler = soxr.ResampleStream(sample_rate, SAMPLE_RATE, 1, dtype="float32")
        self._filter_state = np.zeros((len(_BANDPASS_SECTIONS), 2))

    def filter_chunk(self, samples: Floats, *, is_last: bool = False) -> Floats:
        """Return the next 8 kHz float32 samples. `is_last` flushes and closes the resampler."""
        resampled = self._resampler.resample_chunk(samples.astype(np.float32, copy=False), is_last)
        if is_last:
            # Free the resampler now: Numba compilation leaves reference cycles that keep `self`
            # alive, and soxr reports a resampler that still exists at exit as a leak.
            del self._resampler
        return _apply_biquads(resampled, _BANDPASS_SECTIONS, self._filter_state)
