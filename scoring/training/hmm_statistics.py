"""Estimates HMM transition probabilities and phone n-grams from alignments.

An alignment has shape (frames,) and holds each frame's segment index. A unit (a phone, silence or
noise) consists of `SEGMENTS_PER_UNIT` consecutive segments, and a segment of two HMM states.
"""

from collections.abc import Sequence

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.decoding.graph import SEGMENTS_PER_UNIT
from scoring.language import SILENCE


def _encode_run_lengths(labels: Ints) -> tuple[Ints, Ints]:
    """Return the value and the length of each run of equal `labels`, both of shape (runs,)."""
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    return labels[starts], np.diff(starts, append=len(labels))


def estimate_transitions(alignments: Sequence[Ints], segment_count: int) -> Floats:
    """Return log transition probabilities of shape (segment_count, 4).

    The columns are: enter the first state, skip it, loop on the second state, and leave it. A run
    of one frame counts as a skip, and each frame of a run after the second as a loop.
    """
    labels, lengths = _encode_run_lengths(np.concatenate(alignments))
    run_counts = np.bincount(labels, minlength=segment_count) + 2
    skip_counts = np.bincount(labels, lengths == 1, segment_count) + 1
    loop_counts = np.bincount(labels, np.maximum(lengths - 2, 0), segment_count) + 2
    skip, loop = skip_counts / run_counts, loop_counts / (loop_counts + run_counts)
    # A high self-loop probability for silence prevents long pauses from being aligned to phones.
    loop[SILENCE * SEGMENTS_PER_UNIT : (SILENCE + 1) * SEGMENTS_PER_UNIT] = 0.95
    return np.log(np.stack([1 - skip, skip, loop, 1 - loop], axis=1))


def estimate_phone_ngrams(alignments: Sequence[Ints], unit_count: int) -> tuple[Floats, Floats]:
    """Return log probabilities: a unigram (units,) and an interpolated bigram (previous, next)."""
    pair_counts = np.zeros((unit_count, unit_count))
    for alignment in alignments:
        labels = _encode_run_lengths(alignment)[0]
        units = labels[labels % SEGMENTS_PER_UNIT == 0] // SEGMENTS_PER_UNIT
        np.add.at(pair_counts, (units[:-1], units[1:]), 1)
    unigram = (pair_counts.sum(axis=0) + 1) / (pair_counts.sum() + unit_count)
    bigram = (pair_counts + unigram) / (pair_counts.sum(axis=1, keepdims=True) + 1)
    return np.log(unigram), np.log(0.9 * bigram + 0.1 * unigram)
