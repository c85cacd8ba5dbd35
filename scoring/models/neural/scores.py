"""Interprets the scoring network's outputs, and summarizes them as regression predictors."""

import numpy as np

from scoring.arrays import Floats, Ints

OUTPUT_COUNT = 5
# The column indices of the scoring network's output: the phone's score, its word's score, and the
# sentence's accuracy, fluency and total ratings.
PHONE, WORD, ACCURACY, FLUENCY, TOTAL = range(OUTPUT_COUNT)


def convert_logits_to_scores(logits: Floats) -> Floats:
    """Map `logits` to scores from 0 to 10 with a sigmoid."""
    return 5 + 5 * np.tanh(logits.astype(np.float64) / 2)


def find_word_starts(word_indices: Ints) -> Ints:
    """Return the index of each word's first phone, given each phone's word index (phones,)."""
    return np.flatnonzero(np.diff(word_indices, prepend=-1))


def compute_score_predictors(scores: Floats, word_indices: Ints) -> dict[str, float]:
    """Summarize `scores` (phones, OUTPUT_COUNT) under the predictor names of a regression file."""
    starts = find_word_starts(word_indices)
    min_scores_per_word = np.minimum.reduceat(scores[:, PHONE], starts)
    means = scores.mean(axis=0)
    return {
        "phone_score": float(means[PHONE]),
        "word_score": float(scores[starts, WORD].mean()),
        "worst_sounds": float(np.sqrt(np.mean((10 - min_scores_per_word) ** 2))),
        "heard_accuracy": float(means[ACCURACY]),
        "heard_fluency": float(means[FLUENCY]),
        "heard_total": float(means[TOTAL]),
    }
