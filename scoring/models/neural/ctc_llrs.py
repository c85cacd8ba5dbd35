"""Computes CTC log-likelihood ratios (LLRs) for substituting or deleting one aligned phone.

HMM ratios are sums over frames, so they depend on a phone's duration and boundaries. CTC (Graves
et al., 2006) emits each phone as one spike between blanks, so its ratios depend on neither.
"""

import numpy as np
from numba import njit

from scoring.arrays import Floats, Ints
from scoring.language import FIRST_PHONE, SILENCE

BLANK = SILENCE
_CONTEXT_PHONES = 2
# The number of frames of an adjacent pause to include, because a phone's spike may fall inside it.
_PAUSE_MARGIN_FRAMES = 6
_MIN_LIKELIHOOD = 1e-300


@njit(cache=True, nogil=True)
def compute_ctc_llrs(ctc_scores: Floats, units: Ints, boundaries: Ints, steps: Ints) -> Floats:
    """Return CTC log-likelihood ratios, in nats, for replacing each aligned phone by each unit.

    The result has shape (len(steps), unit count + 1). Its silence, noise and last columns all mean
    deleting the phone. `ctc_scores` (frames, units) has one row per 10 ms frame, so each 20 ms CTC
    output appears twice. The other parameters are those of `compute_substitution_llrs`.
    """
    unit_count = ctc_scores.shape[1]
    llrs = np.empty((len(steps), unit_count + 1), np.float32)
    for row, step in enumerate(steps):
        first_step, end_step, first_frame, end_frame = _find_context(units, boundaries, step)
        posteriors = np.exp(ctc_scores[first_frame // 2 * 2 : end_frame : 2].astype(np.float64))
        prefix_alphas = np.zeros((2, len(posteriors) + 1))
        prefix_alphas[0, 0], prefix_alphas[0, 1:] = 1, np.cumprod(posteriors[:, BLANK])
        last_unit = _extend_prefix(posteriors, prefix_alphas, BLANK, units[first_step:step])
        suffix = units[step:end_step].copy()
        for unit in range(unit_count + 1):
            suffix[0] = unit
            alphas = prefix_alphas.copy()
            is_phone = FIRST_PHONE <= unit < unit_count
            _extend_prefix(posteriors, alphas, last_unit, suffix if is_phone else suffix[1:])
            llrs[row, unit] = np.log(alphas[0, -1] + alphas[1, -1] + _MIN_LIKELIHOOD)
        llrs[row] -= llrs[row, units[step]]
    return llrs


@njit(cache=True, nogil=True)
def _find_context(units: Ints, boundaries: Ints, step: int) -> tuple[int, int, int, int]:
    """Return (first step, end step, first frame, end frame) of the phones around `step`.

    The context has up to `_CONTEXT_PHONES` phones on each side, and stops at a pause.
    """
    first, end = step, step + 1
    while first > max(step - _CONTEXT_PHONES, 0) and units[first - 1] >= FIRST_PHONE:
        first -= 1
    while end < min(step + 1 + _CONTEXT_PHONES, len(units)) and units[end] >= FIRST_PHONE:
        end += 1
    first_frame, end_frame = boundaries[first], boundaries[end]
    if first > 0 and units[first - 1] < FIRST_PHONE:
        first_frame = max(first_frame - _PAUSE_MARGIN_FRAMES, boundaries[first - 1])
    if end < len(units) and units[end] < FIRST_PHONE:
        end_frame = min(end_frame + _PAUSE_MARGIN_FRAMES, boundaries[end + 1])
    return first, end, first_frame, end_frame


@njit(cache=True, nogil=True)
def _extend_prefix(posteriors: Floats, alphas: Floats, last_unit: int, units: Ints) -> int:
    """Append `units` to a label prefix that ends in `last_unit`, and return the new last unit.

    `posteriors` has shape (rows, units). `alphas` (2, rows + 1) is updated in place. It holds the
    prefix's CTC forward probabilities before each row, ending in a blank (0) or in a label (1).
    """
    for unit in units:
        blank = label = 0.0
        for row in range(len(posteriors)):
            # CTC requires a blank between two identical consecutive labels.
            incoming = alphas[0, row] + (alphas[1, row] if unit != last_unit else 0.0)
            alphas[0, row], alphas[1, row] = blank, label
            blank = (blank + label) * posteriors[row, BLANK]
            label = (label + incoming) * posteriors[row, unit]
        alphas[0, -1], alphas[1, -1] = blank, label
        last_unit = unit
    return last_unit
