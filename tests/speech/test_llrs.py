"""Tests the HMM and CTC log-likelihood ratios against exhaustive enumeration."""

from collections import defaultdict
from itertools import combinations, groupby, product

import numpy as np
import pytest

from scoring.decoding.graph import SEGMENTS_PER_UNIT
from scoring.language import FIRST_PHONE, NOISE, SILENCE
from scoring.models.neural.ctc_llrs import BLANK, compute_ctc_llrs
from scoring.models.neural.substitution_llrs import compute_substitution_llrs

UNIT_COUNT = 5


def compute_sequence_likelihoods(ctc_scores):
    """Return each phone sequence's likelihood, summed over all CTC paths that collapse to it."""
    likelihoods = defaultdict(float)
    for path in product([BLANK, *range(FIRST_PHONE, UNIT_COUNT)], repeat=len(ctc_scores)):
        sequence = tuple(unit for unit, _ in groupby(path) if unit != BLANK)
        likelihoods[sequence] += np.exp(ctc_scores[np.arange(len(path)), path].sum(dtype=float))
    return likelihoods


@pytest.mark.parametrize("seed", range(8))
def test_compute_ctc_llrs_matches_brute_force(seed):
    rng = np.random.default_rng(seed)
    scores = rng.normal(0, 2, (6, UNIT_COUNT)).astype(np.float32)
    units = rng.integers(FIRST_PHONE, UNIT_COUNT, size=3)
    likelihoods = compute_sequence_likelihoods(scores)
    llrs = compute_ctc_llrs(scores.repeat(2, axis=0), units, np.array([0, 4, 8, 12]), np.arange(3))
    substitutes = [[], [], *([unit] for unit in range(FIRST_PHONE, UNIT_COUNT)), []]
    for index, row in enumerate(llrs):
        alternatives = [likelihoods[(*units[:index], *s, *units[index + 1 :])] for s in substitutes]
        expected = np.log(alternatives) - np.log(likelihoods[tuple(units)])
        assert row == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("gap", [SILENCE, NOISE])
def test_compute_ctc_llrs_ignores_speech_beyond_the_pause_margin(gap):
    scores = np.random.default_rng(0).normal(0, 2, (100, UNIT_COUNT)).astype(np.float32)
    path = np.array([2, gap, 3, gap, 2]), np.array([0, 4, 46, 54, 96, 100]), np.array([2])
    with_speech = scores.copy()
    with_speech[:40, 4] = with_speech[60:, 4] = 20
    assert compute_ctc_llrs(with_speech, *path) == pytest.approx(compute_ctc_llrs(scores, *path))


@pytest.mark.parametrize("seed", range(15))
def test_compute_substitution_llrs_matches_brute_force(seed):
    rng = np.random.default_rng(seed)
    scores = rng.normal(0, 2, (12, 3 * SEGMENTS_PER_UNIT)).astype(np.float32)
    units = rng.integers(3, size=3)

    def compute_best_score(sequence):
        offsets = np.array(sequence)[:, None] * SEGMENTS_PER_UNIT
        segments = (offsets + np.arange(SEGMENTS_PER_UNIT)).ravel()
        return max(
            scores[np.arange(12), segments.repeat(np.diff([0, *boundaries, 12]))].sum()
            for boundaries in combinations(range(1, 12), len(segments) - 1)
        )

    llrs = compute_substitution_llrs(scores, units, np.array([0, 4, 8, 12]), np.array([1]))[0]
    alternatives = [[units[0], unit, units[2]] for unit in range(3)] + [[units[0], units[2]]]
    expected = [compute_best_score(other) - compute_best_score(units) for other in alternatives]
    assert llrs == pytest.approx(expected, abs=1e-4)
