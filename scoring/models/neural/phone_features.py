"""Extracts the scoring network's input features for each aligned phone."""

from dataclasses import dataclass

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.decoding.alignment import Alignment
from scoring.decoding.graph import SEGMENTS_PER_UNIT
from scoring.language import FIRST_PHONE, SILENCE, Language
from scoring.models.base import AcousticOutput
from scoring.models.model_file import ModelFile
from scoring.models.neural.ctc_llrs import compute_ctc_llrs
from scoring.models.neural.substitution_llrs import compute_substitution_llrs
from scoring.text import Pronunciation

# The lower bound of a log-likelihood ratio (LLR) in nats. Substitutions that must not be considered
# are also set to this value.
_MIN_LLR = -150.0
# Scales CTC log-likelihood ratios to match those summed over frames.
_CTC_LLR_SCALE = 4
# This many nats are added to the log-likelihood ratios of substitutions that learners commonly
# make, when choosing which substitute phone to report.
_CONFUSION_BONUS = 4.0


@dataclass(frozen=True)
class PhoneFeatures:
    """Arrays with one row for each of `Alignment.scored_phones`."""

    states: Floats
    """The mean encoder output over the phone's frames: (phones, components)."""
    gop_features: Floats
    """Log-likelihood ratios, durations, word position and stress: (phones, features)."""
    units: Ints
    """The phone's index in the multilingual unit inventory: (phones,)."""
    word_indices: Ints
    """The index in the prompt of the phone's word: (phones,)."""
    best_substitutes: Ints
    """The language's unit that best replaces the phone: (phones,).

    The value is the unit count for a deletion, and -1 if no alternative is likelier than the phone.
    """


@dataclass(frozen=True)
class _LlrSummary:
    """Log-likelihood ratios in nats of alternatives against each prompt phone."""

    per_unit: Floats
    """The ratio for each unit of the multilingual inventory: (phones, shared units)."""
    maxima: Floats
    """Each phone's highest ratio in four categories of alternatives: (phones, 4).

    The columns are any other phone, a known learner confusion, a phone of the same class, and
    deletion.
    """
    best_substitutes: Ints


class PhoneFeatureExtractor:
    """Computes `PhoneFeatures` from an alignment and its acoustic output, for one language."""

    def __init__(self, language: Language, shared_units: Ints, shared_unit_count: int) -> None:
        self._shared_units = shared_units
        self._shared_unit_count = shared_unit_count
        phones = [language.get_phone(unit) for unit in range(len(language.units))]
        confusable = language.confusable_phones
        tied_phones = {phone: language.shared_models.get(phone, phone) for phone in confusable}
        self._is_vowel = np.array([phone in language.vowels for phone in phones])
        self._is_other_phone = np.array([[a != b for b in phones] for a in phones])
        self._is_other_phone[:, :FIRST_PHONE] = False
        confusions = [[tied_phones[p] for p in confusable.get(phone, [])] for phone in phones]
        self._is_confusion = np.array([[p in group for p in phones] for group in confusions])

    @classmethod
    def from_file(cls, language: Language, file: ModelFile) -> PhoneFeatureExtractor:
        return cls(language, file.arrays["shared_units"], file.settings["shared_unit_count"])

    def __call__(self, alignment: Alignment, output: AcousticOutput) -> PhoneFeatures:
        path, words = alignment.path, alignment.scored_words
        units, starts, ends = np.array(
            [(p.unit, p.start, p.end) for p in alignment.scored_phones]
        ).T
        path_units = path.segments[path.boundaries[:-1]] // SEGMENTS_PER_UNIT
        steps = np.asarray(np.searchsorted(path.boundaries, starts))
        llrs = compute_substitution_llrs(output.log_likelihoods, path_units, path.boundaries, steps)
        hmm_summary = self._summarize_llrs(units, llrs)
        llrs = compute_ctc_llrs(output.ctc_scores, path_units, path.boundaries, steps)
        ctc_summary = self._summarize_llrs(units, _CTC_LLR_SCALE * llrs)

        durations = ends - starts
        mean_scores = alignment.average_per_phone(path.select_frame_scores(output.log_likelihoods))
        word_indices = np.array([word.index for word in words for _ in word.phones])
        log_gaps = np.log1p(np.maximum(starts[1:] - ends[:-1], 0)) / 3
        is_word_boundary = word_indices[1:] != word_indices[:-1]
        gop_features = np.column_stack(
            [
                *(_compress_llrs(summary.per_unit) / 2 for summary in (hmm_summary, ctc_summary)),
                *(_compress_llrs(summary.maxima) for summary in (hmm_summary, ctc_summary)),
                _compress_llrs(hmm_summary.maxima / durations[:, None] * 4),
                _compress_llrs(mean_scores * durations),
                mean_scores / 4,
                np.log(durations / 8),
                self._is_vowel[units],
                np.append(1, log_gaps),
                np.append(log_gaps, 1),
                np.append(1, is_word_boundary),
                np.append(is_word_boundary, 1),
                np.log(durations / np.median(durations)),
                np.log(np.bincount(word_indices)[word_indices] / 4),
                np.concatenate([compute_stress_mask(word.pronunciation) for word in words]),
            ]
        )
        mean_states = [
            output.encoder_states[start:end].mean(axis=0)
            for start, end in zip(starts, ends, strict=True)
        ]
        return PhoneFeatures(
            states=np.array(mean_states),
            gop_features=gop_features.astype(np.float32),
            units=self._shared_units[units],
            word_indices=word_indices,
            best_substitutes=hmm_summary.best_substitutes,
        )

    def _summarize_llrs(self, units: Ints, llrs: Floats) -> _LlrSummary:
        """Summarize `llrs` (phones, units + 1), whose last column is for deleting the phone."""
        llrs = np.maximum(llrs, _MIN_LLR)
        substitutions, deletions = llrs[:, :-1], np.maximum(llrs[:, -1], llrs[:, SILENCE])
        others = np.where(self._is_other_phone[units], substitutions, _MIN_LLR)
        confusions = np.where(self._is_confusion[units], substitutions, _MIN_LLR)
        same_class = np.where(self._is_vowel[units, None] == self._is_vowel, others, _MIN_LLR)
        maxima = np.column_stack(
            [others.max(axis=1), confusions.max(axis=1), same_class.max(axis=1), deletions]
        )
        per_unit = np.full((len(units), self._shared_unit_count), _MIN_LLR)
        per_unit[:, self._shared_units] = substitutions
        candidates = np.column_stack([np.maximum(others, confusions + _CONFUSION_BONUS), deletions])
        best_substitutes = np.where(candidates.max(axis=1) > 0, candidates.argmax(axis=1), -1)
        return _LlrSummary(per_unit, maxima, best_substitutes)


def compute_stress_mask(pronunciation: Pronunciation) -> Floats:
    """Return whether each phone is in a syllable with primary stress: (phones,).

    The scoring network needs this, because native speakers reduce the other syllables.
    """
    syllable_lengths = np.diff([*pronunciation.syllables, len(pronunciation.phones)])
    return np.repeat(np.equal(pronunciation.stress, 1), syllable_lengths)


def _compress_llrs(llrs: Floats) -> Floats:
    """Scale values in nats for use as network inputs: linear near 0, logarithmic beyond."""
    return np.arcsinh(llrs / 4) / 2
