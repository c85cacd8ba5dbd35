"""Chooses, for each phone, the score (0 to 10) below which it is flagged as mispronounced."""

from collections.abc import Sequence

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.language import Language
from scoring.models.base import ScoringModel
from scoring.models.neural.scores import PHONE, find_word_starts
from scoring.training.corpus import Recording, compute_frame_outputs
from scoring.training.neural.cross_validation import SpeakerFolds
from scoring.training.neural.examples import Predictions

_NATIVE_WORD_FLAG_RATE = 0.028
_MIN_PRECISION = 0.68
# A rated phone counts as mispronounced if its target (0 to 1) is below this.
_MIN_CORRECT_TARGET = 0.75
_MIN_PHONE_RECALL = 0.3
_MAX_PHONE_FALSE_POSITIVE_RATE = 0.05
_MIN_PHONE_OCCURRENCES = 20


def compute_native_threshold(model: ScoringModel, natives: Sequence[Recording]) -> float:
    """Return the phone score at which `model` flags `_NATIVE_WORD_FLAG_RATE` of natives' words."""
    word_minima = []
    for recording in natives:
        output = compute_frame_outputs(model, recording)
        if alignment := model.decoder.align_words(recording.words, output.log_likelihoods):
            phones = model.phone_scorer.score_alignment(alignment, output).phones
            scores = np.array([phone.score for phone in phones])
            word_indices = np.array(
                [word.index for word in alignment.scored_words for _ in word.phones]
            )
            word_minima.append(np.minimum.reduceat(scores, find_word_starts(word_indices)))
    return float(np.quantile(np.concatenate(word_minima), _NATIVE_WORD_FLAG_RATE))


def compute_precision_threshold(predictions: Predictions) -> float:
    """Return the highest phone score at which flags reach `_MIN_PRECISION` against the ratings.

    Return infinity if `predictions` include no rated recording.
    """
    pairs = [
        (scores[:, PHONE], example.targets[:, PHONE])
        for example, scores in predictions
        if example.clip.recording.is_rated and example.is_unmodified
    ]
    if not pairs:
        return np.inf
    scores, targets = np.hstack(pairs)
    order = scores.argsort()
    precision = (targets[order] < _MIN_CORRECT_TARGET).cumsum() / np.arange(1, len(order) + 1)
    return float(scores[order][precision >= _MIN_PRECISION].max(initial=0))


def compute_phone_thresholds(
    predictions: Predictions,
    language: Language,
    shared_units: Ints,
    max_threshold: float,
    folds: SpeakerFolds,
) -> dict[str, float]:
    """Return each phone's threshold: `max_threshold`, lowered if natives get many false flags.

    A phone is omitted, and therefore never flagged, if it is too rare in `predictions` or too few
    of its simulated errors are detected. `shared_units` (units,) holds the shared unit indices.
    """
    natives = [
        (example, scores)
        for example, scores in predictions
        if example.clip.recording.is_native and not example.clip.recording.is_generated
    ]
    examples, lengths = [example for example, _ in natives], [len(s) for _, s in natives]
    units = np.concatenate([example.features.units for example in examples])
    targets = np.concatenate([example.targets[:, PHONE] for example in examples])
    scores = np.concatenate([example_scores[:, PHONE] for _, example_scores in natives])
    fold_indices = np.repeat([folds[e.clip.recording.speaker] for e in examples], lengths)
    is_original = np.repeat([not example.clip.is_augmented for example in examples], lengths)
    unit_phones = np.array([language.get_phone(unit) for unit in range(len(shared_units))])
    thresholds = {}
    for phone in language.vowels + language.consonants:
        is_phone = np.isin(units, shared_units[unit_phones == phone])
        error_scores, is_correct = scores[is_phone & (targets == 0)], is_phone & (targets == 1)
        if min(len(error_scores), (is_correct & is_original).sum()) < _MIN_PHONE_OCCURRENCES:
            continue
        # Estimate the threshold both without and with the augmented recordings. Both estimates are
        # noisy, so use the higher one.
        limit = max(
            _compute_false_positive_threshold(scores[mask], fold_indices[mask])
            for mask in (is_correct & is_original, is_correct)
        )
        threshold = min(max_threshold, limit)
        if np.mean(error_scores < threshold) >= _MIN_PHONE_RECALL:
            thresholds[phone] = round(threshold, 2)
    return thresholds


def _compute_false_positive_threshold(scores: Floats, fold_indices: Ints) -> float:
    """Return the threshold that flags `_MAX_PHONE_FALSE_POSITIVE_RATE` of correct phones' `scores`.

    Both arrays have shape (phones,). The result is the median over folds, because a fold with the
    only speaker of an accent has lower scores than the final ensemble would give that accent.
    """
    quantiles = [
        np.quantile(scores[fold_indices == fold], _MAX_PHONE_FALSE_POSITIVE_RATE)
        for fold in np.unique(fold_indices)
    ]
    return float(np.median(quantiles))
