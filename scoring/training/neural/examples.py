"""Builds the scoring network's training examples, with expert ratings or simulated errors."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from tqdm import tqdm

from scoring.arrays import Floats
from scoring.assessment.measures import Measures, compute_measures
from scoring.decoding.alignment import Alignment
from scoring.models.base import AcousticOutput
from scoring.models.neural.phone_features import PhoneFeatures
from scoring.models.neural.scores import ACCURACY, FLUENCY, OUTPUT_COUNT, PHONE, TOTAL, WORD
from scoring.training.corpus import Recording
from scoring.training.neural.backend import LanguageBackend
from scoring.training.neural.cross_validation import HeldOutInference
from scoring.training.neural.encoded_corpus import Clip
from scoring.training.neural.error_simulation import (
    find_mismatched_phones,
    is_accepted_pronunciation,
    load_error_simulator,
)

_MEAN_ERRORS_PER_WORD = 0.35
# The training target (0 to 1) for the score of a word with one wrong phone. The value follows the
# experts' ratings of such words.
_WORD_TARGET_WITH_ERROR = 0.4
# A sentence has training targets (0 to 1) for the experts' "accuracy" and "total" rating scales.
# Simulated errors lower them by these amounts, multiplied by the share of words with an error. The
# amounts are the slopes of the experts' ratings against that share, within a speaker. Without the
# penalty, the network would learn sentence scores from the voice instead of from the errors.
_SENTENCE_TARGET_PENALTIES = np.array([0.44, 0.39])
# Errors are simulated in a rated recording only if its accuracy rating (0 to 10) is at least this.
_MIN_ACCURACY_RATING = 8

WordTargets = dict[int, Floats]
"""For the index of each spoken word, its targets of shape (phones, OUTPUTS)."""


@dataclass(frozen=True)
class TrainingExample:
    """A clip aligned with a prompt, with the scoring network's inputs and targets."""

    clip: Clip
    features: PhoneFeatures
    language_index: int
    targets: Floats
    """Target scores from 0 to 1, of shape (phones, OUTPUTS). NaN is excluded from the loss."""
    sampling_weight: float
    is_simulated: bool
    """Whether the prompt went through error simulation, which replaces random words."""
    measures: Measures

    @property
    def is_unmodified(self) -> bool:
        """Whether this is a manifest's recording, without augmentation, with its own prompt."""
        return not (self.is_simulated or self.clip.is_augmented or self.clip.recording.is_generated)


Predictions = Sequence[tuple[TrainingExample, Floats]]
"""Examples with their scores (phones, OUTPUTS), 0 to 10, from a network that held them out."""


def build_examples(clips: Sequence[Clip], inference: HeldOutInference) -> list[TrainingExample]:
    """Return up to two examples per clip: one with its own prompt, one with simulated errors."""
    examples: list[TrainingExample] = []
    for clip in tqdm(clips, desc="Extracting phone features", disable=None):
        output, backend = inference.compute_frame_outputs(clip), inference.backends[clip.language]
        examples += _build_clip_examples(clip, output, backend)
    return examples


def _build_clip_examples(
    clip: Clip, output: AcousticOutput, backend: LanguageBackend
) -> Iterator[TrainingExample]:
    recording = clip.recording
    alignment = backend.decoder.align_words(recording.words, output.log_likelihoods)
    if alignment is None:
        return
    targets = _build_targets(recording, alignment)
    yield _create_example(clip, alignment, output, backend, targets, is_simulated=False)
    if recording.is_rated and float(recording.row["accuracy"]) < _MIN_ACCURACY_RATING:
        return
    rng = random.Random(clip.state_range.start)
    if simulated := _simulate_errors(recording, alignment, targets, output, backend, rng):
        alignment, targets = simulated
        yield _create_example(clip, alignment, output, backend, targets, is_simulated=True)


def _simulate_errors(
    recording: Recording,
    alignment: Alignment,
    targets: WordTargets,
    output: AcousticOutput,
    backend: LanguageBackend,
    rng: random.Random,
) -> tuple[Alignment, WordTargets] | None:
    """Replace random, correctly spoken prompt words, and return the new alignment and targets.

    Return None if the new prompt fails to align, or aligns a word that `alignment` omits.
    """
    words, language = list(recording.words), backend.decoder.language
    spoken = {word.index: word.pronunciation for word in alignment.scored_words}
    error_rate = rng.uniform(0, 2 * _MEAN_ERRORS_PER_WORD)
    selected = {
        index: pronunciation
        for index, pronunciation in spoken.items()
        if rng.random() < error_rate and not (targets[index][:, PHONE] < 0.9).any()
    }
    substitutes = load_error_simulator(language).substitute_words(words, selected, rng)
    for index, variant in spoken.items():
        words[index] = substitutes.get(index) or replace(words[index], pronunciations=(variant,))
    new_alignment = backend.decoder.align_words(words, output.log_likelihoods)
    if not new_alignment or not all(word.index in spoken for word in new_alignment.scored_words):
        return None

    new_targets = {index: values.copy() for index, values in targets.items()}
    error_count = 0
    for word in (word for word in new_alignment.scored_words if word.index in substitutes):
        expected, original = word.pronunciation.phones, recording.words[word.index]
        values = np.tile(targets[word.index].min(axis=0), (len(expected), 1))
        mismatched = find_mismatched_phones(expected, spoken[word.index].phones, language)
        # Label a simulated error only if exactly one phone mismatches and the substitute's aligned
        # pronunciation is not also valid for the original word. Otherwise no single phone is known
        # to be wrong, so the word gets no training target.
        if len(mismatched) == 1 and not is_accepted_pronunciation(original, expected, language):
            values[mismatched, PHONE], values[:, WORD] = 0, _WORD_TARGET_WITH_ERROR
        else:
            values[:, [PHONE, WORD]] = np.nan
        new_targets[word.index] = values
        error_count += bool(mismatched)
    for values in new_targets.values():
        values[:, [ACCURACY, TOTAL]] -= _SENTENCE_TARGET_PENALTIES * error_count / len(words)
        values[:, FLUENCY] = np.nan
    return new_alignment, new_targets


def _build_targets(recording: Recording, alignment: Alignment) -> WordTargets:
    """Return targets from 0 to 1: the scaled ratings, 1 for native speech, or NaN if unknown."""
    row, default = recording.row, 1 if recording.is_native else np.nan
    targets = {
        word.index: np.full((len(word.phones), OUTPUT_COUNT), default, np.float32)
        for word in alignment.scored_words
    }
    if recording.is_rated:
        lengths = [len(word.pronunciations[0].phones) for word in recording.words]
        phone_targets = np.split(np.array(recording.phone_ratings) / 2, np.cumsum(lengths))
        word_ratings = row["word_accuracy"].split()
        for index, values in targets.items():
            values[:, PHONE] = phone_targets[index]
            values[:, WORD] = float(word_ratings[index]) / 10
            values[:, ACCURACY:] = [
                float(row[column]) / 10 for column in ("accuracy", "fluency", "total")
            ]
    # Only expert-rated recordings and those with `is_scale_anchor` get sentence-level targets. If
    # all native speech had them, the network would predict the maximum for every sentence in a
    # language without ratings.
    if recording.is_generated or not (recording.is_rated or recording.is_scale_anchor):
        for values in targets.values():
            values[:, ACCURACY:] = np.nan
    return targets


def _get_sampling_weight(recording: Recording, is_simulated: bool) -> float:
    if recording.is_rated:
        weight = 0.5 if is_simulated else 1.6
    elif recording.is_native:
        weight = 1.0 if is_simulated else 0.4
    else:
        # Unrated non-native speech has training targets only for simulated errors, so an example
        # without such errors gets a sampling weight of 0.
        weight = 0.3 if is_simulated else 0.0
    return weight / 2 if recording.is_generated else weight


def _create_example(
    clip: Clip,
    alignment: Alignment,
    output: AcousticOutput,
    backend: LanguageBackend,
    targets: WordTargets,
    *,
    is_simulated: bool,
) -> TrainingExample:
    features = backend.feature_extractor(alignment, output)
    # All examples are held in memory, so their large arrays are stored as float16.
    features = replace(
        features,
        states=features.states.astype(np.float16),
        gop_features=features.gop_features.astype(np.float16),
    )
    return TrainingExample(
        clip=clip,
        features=features,
        language_index=backend.language_index,
        targets=np.concatenate([targets[word.index] for word in alignment.scored_words]),
        sampling_weight=_get_sampling_weight(clip.recording, is_simulated),
        is_simulated=is_simulated,
        measures=compute_measures(alignment, output.log_likelihoods, backend.decoder),
    )
