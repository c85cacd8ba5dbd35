"""Utterance verification: accepts even poor or partial readings, and rejects other audio."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from scoring.arrays import Floats
from scoring.decoding.alignment import Alignment
from scoring.decoding.decoder import Decoder
from scoring.decoding.graph import SEGMENTS_PER_UNIT
from scoring.decoding.reversal import compute_reversal_margin
from scoring.language import FIRST_PHONE, SILENCE
from scoring.models.base import AcousticOutput
from scoring.models.model_file import ModelFile

# An aligned phone counts as recognized if its score exceeds this. The score is the mean, over the
# phone's frames, of its log-likelihood minus the highest log-likelihood of any state in that frame.
_MIN_RECOGNIZED_SCORE = -2.5
# The per-frame reversal margin is divided by at least this many frames, to bound it on short audio.
_MIN_NORMALIZATION_FRAMES = 20


@dataclass(frozen=True)
class LinearClassifier:
    """A thresholded logistic regression. The field names are keys in a model file."""

    weights: dict[str, float]
    """The coefficient of each feature of `extract_verification_features`."""
    threshold: float

    def is_positive(self, features: Mapping[str, float]) -> bool:
        score = sum(weight * features[name] for name, weight in self.weights.items())
        return score >= self.threshold


@dataclass(frozen=True)
class LinearVerifier:
    """Accepts an utterance only if every classifier for its prompt type does."""

    decoder: Decoder
    classifiers: Mapping[str, Sequence[LinearClassifier]]
    """The classifiers for each value of `get_prompt_type`."""

    @classmethod
    def from_file(cls, decoder: Decoder, file: ModelFile) -> LinearVerifier:
        classifiers = {
            prompt_type: [LinearClassifier(**settings) for settings in group]
            for prompt_type, group in file.settings["gates"].items()
        }
        return cls(decoder, classifiers)

    def is_attempt(self, alignment: Alignment, output: AcousticOutput) -> bool:
        features = extract_verification_features(alignment, output.log_likelihoods, self.decoder)
        classifiers = self.classifiers[get_prompt_type(alignment)]
        return all(classifier.is_positive(features) for classifier in classifiers)


def get_prompt_type(alignment: Alignment) -> str:
    """Return "word" or "sentence". Single words, with few phones, have their own classifiers."""
    return "word" if len(alignment.prompt) == 1 else "sentence"


def extract_verification_features(
    alignment: Alignment, log_likelihoods: Floats, decoder: Decoder
) -> dict[str, float]:
    """Return features of how well `alignment` matches `log_likelihoods` (frames, segments).

    The keys are the feature names under which a model file stores the classifiers' weights.
    """
    margin = compute_reversal_margin(alignment, log_likelihoods, decoder)
    frame_scores = alignment.path.select_frame_scores(log_likelihoods)
    units = alignment.path.segments // SEGMENTS_PER_UNIT
    phone_scores = alignment.average_per_phone(frame_scores)
    is_recognized = phone_scores > _MIN_RECOGNIZED_SCORE
    trigram_count = np.count_nonzero(is_recognized[2:] & is_recognized[1:-1] & is_recognized[:-2])
    prompt_phone_count = len(phone_scores) / alignment.coverage
    is_phone_frame = units >= FIRST_PHONE
    durations = np.array([phone.end - phone.start for phone in alignment.scored_phones])
    best_units = log_likelihoods[alignment.speech_frames].argmax(axis=1) // SEGMENTS_PER_UNIT
    best_phones = best_units[best_units >= FIRST_PHONE]
    phone_frequencies = np.unique_counts(best_phones).counts / len(best_units)
    return {
        "share_read": alignment.coverage,
        "share_recognised": float(is_recognized.mean()),
        "log_recognised_in_a_row": math.log1p(trigram_count),
        "phone_fit": float(phone_scores.mean()),
        "sound_fit": float(frame_scores[units != SILENCE].mean()),
        "share_of_sound_in_words": float(is_phone_frame[units != SILENCE].mean()),
        "share_squeezed": float(np.mean(durations <= SEGMENTS_PER_UNIT)),
        "spread_of_lengths": float(np.log(durations).std()),
        "share_in_longest_phone": float(durations.max() / durations.sum()),
        "share_of_pauses": float(np.mean(units[alignment.speech_frames] == SILENCE)),
        "share_repeated": 1 - len(alignment.scored_words) / len(alignment.spoken_words),
        "variety": float(-phone_frequencies @ np.log(phone_frequencies)),
        "share_heard_as_phones": float(phone_frequencies.sum()),
        "log_prompt_phones": math.log(min(prompt_phone_count, 60)),
        "lead_per_frame": margin / max(len(best_phones), _MIN_NORMALIZATION_FRAMES),
        "lead": math.asinh(margin / 30),
    }
