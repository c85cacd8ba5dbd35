"""Fits the utterance verifiers, which reject audio that is not an attempt to read the prompt."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from sklearn.linear_model import LogisticRegression
from tqdm import tqdm

from scoring.language import load_language
from scoring.models.neural.network import OnnxNetwork
from scoring.models.neural.verification import (
    LinearClassifier,
    extract_verification_features,
    get_prompt_type,
)
from scoring.text import Word
from scoring.training.augmentation import generate_non_speech
from scoring.training.corpus import Recording, apply_telephone_channel
from scoring.training.neural.cross_validation import HeldOutInference
from scoring.training.neural.encoded_corpus import Clip
from scoring.training.neural.encoder import create_log_mel_extractor
from scoring.training.neural.error_simulation import load_error_simulator

_MAX_CLIPS = 7000
TrialLabel = Literal["attempt", "other_text", "non_speech"]
# Maps (prompt type, kind of audio to reject) to (the maximum fraction of real attempts that may be
# rejected, the rejection rate of that kind of audio which is sufficient). The first is kept low,
# because the weakest readers' attempts resemble readings of another text.
_OPERATING_POINTS: dict[tuple[str, TrialLabel], tuple[float, float]] = {
    ("word", "other_text"): (0.015, 1),
    ("word", "non_speech"): (0.005, 1),
    ("sentence", "other_text"): (0.01, 0.98),
    ("sentence", "non_speech"): (0.0005, 1),
}


@dataclass(frozen=True)
class VerificationTrial:
    """The verification features of audio aligned with a prompt, and what the audio really is."""

    prompt_type: str
    """Either "word", for a prompt of one word, or "sentence"."""
    features: dict[str, float]
    label: TrialLabel


def collect_trials(
    clips: Sequence[Clip], inference: HeldOutInference, encoder: OnnxNetwork
) -> list[VerificationTrial]:
    """Align a sample of `clips` with right and wrong prompts, and non-speech with their prompts."""
    rng, extract_log_mel = random.Random(0), create_log_mel_extractor()
    trials = []
    selected = rng.sample(clips, min(len(clips), _MAX_CLIPS))
    for clip in tqdm(selected, desc="Collecting verification trials", disable=None):
        clip_output = inference.compute_frame_outputs(clip)
        other = _sample_other_recording(clip.recording, clips, rng)
        pairings = [
            (words, clip_output, label)
            for words, label in _generate_prompts(clip.recording, other, rng)
        ]
        if rng.random() < 0.2:
            noise = generate_non_speech(np.random.default_rng(rng.getrandbits(32)))
            (states,) = encoder(extract_log_mel(apply_telephone_channel(noise)))
            noise_output = inference.compute_frame_outputs(clip, states)
            pairings.append((clip.recording.words, noise_output, "non_speech"))
        decoder = inference.backends[clip.language].decoder
        for words, output, label in pairings:
            if alignment := decoder.align_words(words, output.log_likelihoods):
                features = extract_verification_features(alignment, output.log_likelihoods, decoder)
                trials.append(VerificationTrial(get_prompt_type(alignment), features, label))
    return trials


def _sample_other_recording(
    recording: Recording, clips: Sequence[Clip], rng: random.Random
) -> Recording | None:
    """Return a random recording with another text than `recording`, from the same corpus.

    It also has the same language and `Recording.origin` (real, synthesized or excerpted audio).
    """

    def get_group(member: Recording) -> tuple:
        return member.row.directory, member.row.language, member.origin

    group, text = get_group(recording), recording.row["text"].lower()
    candidates = (rng.choice(clips).recording for _ in range(300))
    return next(
        (r for r in candidates if get_group(r) == group and r.row["text"].lower() != text), None
    )


def _generate_prompts(
    recording: Recording, other: Recording | None, rng: random.Random
) -> Iterator[tuple[list[Word], TrialLabel]]:
    """Yield prompts to align `recording` with, each labeled as an attempt or another text.

    `other` is a recording of a different text, which supplies the words of the wrong prompts.
    """
    words = recording.words
    yield words, "attempt"
    if other:
        yield other.words, "other_text"
    if len(words) == 1:
        # Label a word that differs from the prompt in one phone as an "attempt", so that the
        # verifier learns to accept mispronunciations.
        simulator = load_error_simulator(load_language(recording.row.language))
        if pseudoword := simulator.generate_pseudoword(words[0], words[0].pronunciations[0], rng):
            yield [pseudoword], "attempt"
    elif other and rng.random() < 0.15:
        # Label a reading of only the first part of a longer prompt as an "attempt", so that the
        # verifier learns to accept incomplete readings.
        yield words + other.words, "attempt"


def fit_verifiers(trials: Sequence[VerificationTrial]) -> dict[str, list[LinearClassifier]]:
    """Fit two logistic regressions per prompt type: against other texts, and against non-speech."""
    verifiers: dict[str, list[LinearClassifier]] = {
        prompt_type: [] for prompt_type, _ in _OPERATING_POINTS
    }
    for (prompt_type, negative_label), rates in _OPERATING_POINTS.items():
        max_false_rejection_rate, sufficient_rejection_rate = rates
        selected = [
            trial
            for trial in trials
            if trial.prompt_type == prompt_type and trial.label in ("attempt", negative_label)
        ]
        features = np.array([list(trial.features.values()) for trial in selected])
        is_attempt = np.array([trial.label == "attempt" for trial in selected])
        if is_attempt.all():
            # Skip this verifier: none of the audio that it should reject could be aligned, so it
            # has no negative training examples.
            continue
        weights = LogisticRegression(C=10, max_iter=2000).fit(features, is_attempt).coef_[0]
        scores = features @ weights
        threshold = min(
            np.quantile(scores[is_attempt], max_false_rejection_rate),
            np.quantile(scores[~is_attempt], sufficient_rejection_rate),
        )
        named_weights = dict(zip(selected[0].features, weights.tolist(), strict=True))
        verifiers[prompt_type].append(LinearClassifier(named_weights, float(threshold)))
    return verifiers
