"""Scores phones and words with the scoring network, and flags mispronounced phones."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from scoring.arrays import Floats
from scoring.decoding.alignment import Alignment
from scoring.language import Language
from scoring.models.base import AcousticOutput, AlignmentScores, PhoneScore
from scoring.models.neural.network import OnnxNetwork
from scoring.models.neural.phone_features import PhoneFeatureExtractor, PhoneFeatures
from scoring.models.neural.scores import (
    PHONE,
    WORD,
    compute_score_predictors,
    convert_logits_to_scores,
    find_word_starts,
)

# The scoring network is trained on single sentences, so a passage is scored in chunks. A chunk
# ends at a sentence end after the minimum number of phones, or at any word after the maximum.
_MIN_CHUNK_PHONES, _MAX_CHUNK_PHONES = 15, 80
# An isolated word is recognized less reliably, so the score thresholds below which its phones are
# flagged as wrong are scaled by this factor. A phone that scores between the scaled and the normal
# threshold is reported as neither right nor wrong.
_SINGLE_WORD_THRESHOLD_FACTOR = 0.6


@dataclass(frozen=True)
class NeuralPhoneScorer:
    """Runs the scoring network on per-phone features, and applies the flag thresholds."""

    language: Language
    language_index: int
    """The value that identifies `language` in the multilingual network's input."""
    extractor: PhoneFeatureExtractor
    network: OnnxNetwork
    flag_thresholds: Mapping[str, float]
    """The score below which each phone is flagged. A phone without an entry is never flagged."""

    def score_alignment(self, alignment: Alignment, output: AcousticOutput) -> AlignmentScores:
        features = self.extractor(alignment, output)
        logits = [self._compute_logits(features, chunk) for chunk in _split_phones(alignment)]
        scores = convert_logits_to_scores(np.vstack(logits))
        is_single_word = len(alignment.prompt) == 1
        phone_scores = [
            self._classify_phone(phone.unit, score, substitute, is_single_word=is_single_word)
            for phone, score, substitute in zip(
                alignment.scored_phones,
                scores[:, PHONE].tolist(),
                features.best_substitutes,
                strict=True,
            )
        ]
        word_scores = scores[find_word_starts(features.word_indices), WORD].tolist()
        predictors = compute_score_predictors(scores, features.word_indices)
        return AlignmentScores(phone_scores, word_scores, predictors)

    def _compute_logits(self, features: PhoneFeatures, chunk: slice) -> Floats:
        """Return the network's logits (phones, OUTPUT_COUNT) for the phones in `chunk`."""
        inputs = (features.states, features.gop_features, features.units, features.word_indices)
        return self.network(*(array[chunk] for array in inputs), np.array([self.language_index]))[0]

    def _classify_phone(
        self, unit: int, score: float, substitute: int, *, is_single_word: bool
    ) -> PhoneScore:
        threshold = self.flag_thresholds.get(self.language.get_phone(unit))
        if threshold is None or (
            is_single_word and _SINGLE_WORD_THRESHOLD_FACTOR * threshold <= score < threshold
        ):
            return PhoneScore(score, judged=False)
        if score >= threshold:
            return PhoneScore(score, judged=True)
        is_deleted = substitute == len(self.language.units)
        heard = (
            None if substitute < 0 else "" if is_deleted else self.language.get_phone(substitute)
        )
        return PhoneScore(score, judged=True, flagged=True, heard=heard)


def _split_phones(alignment: Alignment) -> Iterator[slice]:
    """Yield consecutive sentence-sized ranges of `alignment.scored_phones`, at word boundaries."""
    phone_count = len(alignment.scored_phones)
    start = end = 0
    for word in alignment.scored_words:
        end += len(word.phones)
        min_size = _MIN_CHUNK_PHONES if alignment.is_sentence_end(word) else _MAX_CHUNK_PHONES
        remaining_count = phone_count - end
        if not remaining_count or (
            end - start >= min_size and remaining_count >= _MIN_CHUNK_PHONES
        ):
            yield slice(start, end)
            start = end
