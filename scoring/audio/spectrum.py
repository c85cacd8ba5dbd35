"""Computes short-time power spectra in mel bands."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from scoring.arrays import Floats
from scoring.audio.telephone import FRAME_SAMPLES, LINE_LEVEL_DB


def compute_band_powers(samples: Floats, window: Floats, filter_bank: Floats) -> Floats:
    """Return the powers (frames, bands) of 8 kHz `samples`, relative to `LINE_LEVEL_DB`.

    Frame `i` is centered on the `i`-th 10 ms. `window` is the analysis window (window samples,),
    and `filter_bank` has shape (FFT bins, bands).
    """
    padded = np.pad(samples, (len(window) - FRAME_SAMPLES) // 2)
    frames = sliding_window_view(padded, len(window))[::FRAME_SAMPLES]
    gain = np.float32(10 ** (-LINE_LEVEL_DB / 20))
    spectra = np.fft.rfft(frames * (window * gain), n=2 * (len(filter_bank) - 1))
    return (spectra.real**2 + spectra.imag**2) @ filter_bank
