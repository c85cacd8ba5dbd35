"""Computes HMM log-likelihood ratios (LLRs) for substituting or deleting one aligned phone."""

import numpy as np
from numba import njit

from scoring.arrays import Floats, Ints
from scoring.decoding.graph import SEGMENTS_PER_UNIT

# The maximum number of frames by which a substitute may extend into each neighboring phone.
_CONTEXT_FRAMES = 15


@njit(cache=True, nogil=True)
def compute_substitution_llrs(
    log_likelihoods: Floats, units: Ints, boundaries: Ints, steps: Ints
) -> Floats:
    """Return log-likelihood ratios, in nats, for replacing each aligned phone by each unit.

    The result has shape (len(steps), unit count + 1), and its last column is for deleting the
    phone. `log_likelihoods` has shape (frames, segments). `units` (path steps,) and `boundaries`
    (path steps + 1,) describe the whole Viterbi path, and `steps` indexes the phones to evaluate.
    The two neighboring phones keep their units but are realigned. Transition probabilities are
    omitted, so that the speaking rate has no effect.
    """
    unit_count = log_likelihoods.shape[1] // SEGMENTS_PER_UNIT
    llrs = np.empty((len(steps), unit_count + 1), np.float32)
    for row, step in enumerate(steps):
        left, right = max(step - 1, 0), min(step + 1, len(units) - 1)
        start = max(boundaries[left], boundaries[step] - _CONTEXT_FRAMES)
        end = min(boundaries[right + 1], boundaries[step + 1] + _CONTEXT_FRAMES)
        window = log_likelihoods[start:end]
        forward = np.full(len(window) + 1, -np.inf)
        backward = forward.copy()
        forward[0] = backward[0] = 0
        if left < step:
            is_truncated = start > boundaries[left]
            forward = _compute_exit_scores(window, units[left], forward, is_truncated, 1)
        if right > step:
            is_truncated = end < boundaries[right + 1]
            backward = _compute_exit_scores(window[::-1], units[right], backward, is_truncated, -1)
        backward = backward[::-1]
        for unit in range(unit_count):
            llrs[row, unit] = (
                _compute_exit_scores(window, unit, forward, False, 1) + backward
            ).max()
        llrs[row, unit_count] = (forward + backward).max()
        llrs[row] -= llrs[row, units[step]]
    return llrs


@njit(cache=True, nogil=True)
def _compute_exit_scores(
    log_likelihoods: Floats, unit: int, entry_scores: Floats, is_truncated: bool, direction: int
) -> Floats:
    """Return the best score for leaving `unit` at each frame boundary: (frames + 1,).

    `entry_scores` (frames + 1,) holds the scores for entering it. If `is_truncated`, the unit began
    before the first frame, so it may start in any segment. `direction` is -1 for reversed frames.
    """
    exit_scores = np.full(len(entry_scores), -np.inf)
    middle_segment = unit * SEGMENTS_PER_UNIT + 1
    first = -np.inf
    second = third = 0.0 if is_truncated else -np.inf
    for frame in range(len(log_likelihoods)):
        third = max(third, second) + log_likelihoods[frame, middle_segment + direction]
        second = max(second, first) + log_likelihoods[frame, middle_segment]
        first = max(first, entry_scores[frame]) + log_likelihoods[frame, middle_segment - direction]
        exit_scores[frame + 1] = third
    return exit_scores
