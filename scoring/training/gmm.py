"""Trains the GMM-HMM acoustic model ("paper") by Viterbi training from a flat start."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import librosa
import numpy as np
from scipy.fft import dct
from tqdm import tqdm

from scoring.arrays import Floats, Ints
from scoring.audio.telephone import SAMPLE_RATE
from scoring.decoding.alignment import align_words
from scoring.decoding.graph import SEGMENTS_PER_UNIT
from scoring.decoding.prompt_graph import Penalties
from scoring.language import FIRST_PHONE, NOISE, SILENCE, Language, load_language
from scoring.models.gmm.features import MfccExtractor
from scoring.models.gmm.mixtures import (
    GaussianMixtures,
    compute_density_coefficients,
    compute_sufficient_statistics,
)
from scoring.models.model_file import ModelFile
from scoring.models.registry import get_model_path
from scoring.training.augmentation import augment_recording
from scoring.training.corpus import Recording, apply_telephone_channel, count_speakers
from scoring.training.hmm_statistics import estimate_phone_ngrams, estimate_transitions

_WINDOW_SAMPLES = 128
_MEL_BANDS = 14
# The number of Gaussians per mixture in each iteration of estimation and realignment.
_COMPONENT_SCHEDULE = (1, 1, 1, 1, 2, 2, 4, 4, 8, 8, 16, 16)
# The number of final training iterations that also use augmented copies of the recordings.
_AUGMENTED_ITERATIONS = 3
_MAX_EARLY_ITERATION_RECORDINGS = 1500
_MAX_FRAMES_PER_SEGMENT = 25_000
# The minimum variance of a Gaussian, as a fraction of the variance of all frames.
_VARIANCE_FLOOR = 0.03
# The fraction of recordings dropped for the worst alignment scores, which indicate a wrong text.
_DISCARDED_FRACTION = 0.06
_MIN_ACCURACY_RATING = 8
# A language with fewer speakers than this limit trains on more augmented copies of its recordings,
# and on other languages' frames of the phones that it shares with them.
_LOW_RESOURCE_SPEAKER_LIMIT = 30
_PENALTIES = Penalties(variant=-2, pause=-4, noise=-25, omission=-90, restart=-90)
_FORCED_ALIGNMENT_PENALTIES = _PENALTIES.forbid_omissions_and_restarts()
_LANGUAGE_MODEL_WEIGHT = 2.0

LabeledFeatures = list[tuple[Floats, Ints]]
"""For each recording, its features (frames, dimensions) and its segment indices (frames,)."""
Alignments = dict[Recording, Ints]
"""For each recording, its segment indices (frames,)."""
Moments = tuple[Floats, Floats]
"""The mean and the variance of all of a language's frames, each of shape (dimensions,)."""


def train_gmm_models(recordings: Sequence[Recording], output_directory: Path, release: str) -> None:
    """Train a model for each language in `recordings`, and write it to `output_directory`."""
    by_language: dict[str, list[Recording]] = {}
    for recording in recordings:
        if not recording.is_rated or float(recording.row["accuracy"]) >= _MIN_ACCURACY_RATING:
            by_language.setdefault(recording.row.language, []).append(recording)
    extractor = _create_feature_extractor()
    training_data: dict[Language, LabeledFeatures] = {}
    # Train the languages with more speakers first, so that the others can reuse their labeled
    # frames.
    for code in sorted(by_language, key=lambda code: -count_speakers(by_language[code])):
        language = load_language(code)
        mixtures, alignments, labeled = _train_language(
            language, by_language[code], extractor, training_data
        )
        training_data[language] = labeled
        file = _build_model_file(language, extractor, mixtures, alignments, release)
        file.write_archive(get_model_path(output_directory, code, "paper"))


def _create_feature_extractor() -> MfccExtractor:
    """Return the MFCC extractor: a 16 ms Hamming window, and 14 mel bands from 350 to 3400 Hz."""
    filter_bank = librosa.filters.mel(
        sr=SAMPLE_RATE,
        n_fft=_WINDOW_SAMPLES,
        n_mels=_MEL_BANDS,
        fmin=350,
        fmax=3400,
        htk=True,
        norm=None,
    )
    window = np.hamming(_WINDOW_SAMPLES)
    # Scale the window so that the band powers of a frame at the peak level sum to about 1.
    window /= np.sqrt((window**2).sum() * _WINDOW_SAMPLES / 2)
    return MfccExtractor(
        window=window.astype(np.float32),
        filter_bank=np.ascontiguousarray(filter_bank.T),
        dct_matrix=dct(np.eye(_MEL_BANDS, dtype=np.float32), norm="ortho"),
        power_floor=5e-6,
        speech_power=5e-3,
        mean_radius=200,
    )


def _train_language(
    language: Language,
    recordings: Sequence[Recording],
    extractor: MfccExtractor,
    other_languages: Mapping[Language, LabeledFeatures],
) -> tuple[GaussianMixtures, Alignments, LabeledFeatures]:
    """Alternate mixture estimation and realignment for one language.

    Return the mixtures, the final alignments, and the data of the final estimation.
    `other_languages` holds that data for the languages that are already trained.
    """
    rng = np.random.default_rng(0)
    features = {r: extractor(apply_telephone_channel(r.samples)) for r in recordings}
    moments = _compute_moments(features)
    mixtures = _initialize_mixtures(len(language.units) * SEGMENTS_PER_UNIT, moments)
    alignments = {r: _align_uniformly(language, r, features[r]) for r in recordings}
    is_low_resource = count_speakers(recordings) < _LOW_RESOURCE_SPEAKER_LIMIT
    extra_data: LabeledFeatures = []
    schedule = tqdm(_COMPONENT_SCHEDULE, desc=language.name, disable=None)
    for iteration, component_count in enumerate(schedule):
        remaining = len(_COMPONENT_SCHEDULE) - iteration
        if remaining == _AUGMENTED_ITERATIONS:
            copy_count = 3 if is_low_resource else 1
            extra_data = _create_augmented_data(alignments, recordings, copy_count, extractor, rng)
            if is_low_resource:
                for source, source_data in other_languages.items():
                    extra_data += _transfer_shared_units(source, language, source_data)
        labeled = [(features[r], labels) for r, labels in alignments.items()] + extra_data
        mixtures = _estimate_mixtures(mixtures, labeled, component_count, moments, rng)
        if remaining > 1:
            order = rng.permutation(len(recordings))
            if remaining > _AUGMENTED_ITERATIONS + 1:
                order = order[:_MAX_EARLY_ITERATION_RECORDINGS]
            selected = {recordings[index]: features[recordings[index]] for index in order}
            alignments = _realign_recordings(language, selected, mixtures, alignments)
    return mixtures, alignments, labeled


def _compute_moments(features: Mapping[Recording, Floats]) -> Moments:
    frames = np.concatenate(list(features.values()))
    return frames.mean(axis=0), frames.var(axis=0)


def _initialize_mixtures(segment_count: int, moments: Moments) -> GaussianMixtures:
    """Return the flat start: for each segment, one Gaussian with the global mean and variance."""
    shape = (1, segment_count, 1)
    means, variances = (np.tile(moment, shape) for moment in moments)
    return GaussianMixtures(means, variances, np.zeros(shape[:2], np.float32))


def _align_uniformly(language: Language, recording: Recording, features: Floats) -> Ints:
    """Return (frames,) labels: the prompt's segments spread evenly over the high-energy frames.

    The other frames of `features` (frames, dimensions) are labeled as silence.
    """
    energy = features[:, 0]
    is_speech = energy > 0.65 * np.percentile(energy, 5) + 0.35 * np.percentile(energy, 95)
    speech_count = int(is_speech.sum())
    phones = [phone for word in recording.words for phone in word.pronunciations[0].phones]
    units = np.array(language.get_units(phones))
    segments = (units[:, None] * SEGMENTS_PER_UNIT + np.arange(SEGMENTS_PER_UNIT)).ravel()
    labels = SILENCE * SEGMENTS_PER_UNIT + np.arange(len(energy)) % SEGMENTS_PER_UNIT
    labels[is_speech] = segments[np.arange(speech_count) * len(segments) // max(speech_count, 1)]
    return labels


def _realign_recordings(
    language: Language,
    features: Mapping[Recording, Floats],
    mixtures: GaussianMixtures,
    previous: Alignments,
) -> Alignments:
    """Force-align the recordings in `features`, and drop those with the worst alignment scores.

    The transition probabilities are estimated from the `previous` alignments.
    """
    transitions = estimate_transitions(
        list(previous.values()), len(language.units) * SEGMENTS_PER_UNIT
    )
    aligned = []
    for recording, frames in features.items():
        scores = mixtures.compute_log_likelihoods(frames)
        alignment = align_words(
            recording.words, language, scores, transitions, _FORCED_ALIGNMENT_PENALTIES
        )
        if alignment and alignment.coverage == 1:
            aligned.append(
                (alignment.compute_mean_cost(scores), recording, alignment.path.segments)
            )
    aligned.sort(key=lambda entry: entry[0])
    retained = aligned[: len(aligned) - int(len(aligned) * _DISCARDED_FRACTION)]
    return {recording: labels for _, recording, labels in retained}


def _create_augmented_data(
    alignments: Alignments,
    babble_sources: Sequence[Recording],
    copy_count: int,
    extractor: MfccExtractor,
    rng: np.random.Generator,
) -> LabeledFeatures:
    """Return the features and labels of `copy_count` augmented copies of each aligned recording."""
    labeled = []
    for recording, labels in list(alignments.items()) * copy_count:
        samples, time_mapping = augment_recording(recording, babble_sources, rng)
        features = extractor(samples)
        labeled.append((features, time_mapping.map_labels(labels, len(features))))
    return labeled


def _transfer_shared_units(
    source: Language, target: Language, source_data: LabeledFeatures
) -> LabeledFeatures:
    """Select the frames of the phones that both languages have, with `target`'s segment labels."""
    target_units = np.array(target.match_units(source)).repeat(SEGMENTS_PER_UNIT)
    transferred = []
    for features, labels in source_data:
        units = target_units[labels]
        is_shared = units >= 0
        transferred.append(
            (
                features[is_shared],
                (units * SEGMENTS_PER_UNIT + labels % SEGMENTS_PER_UNIT)[is_shared],
            )
        )
    return transferred


def _estimate_mixtures(
    previous: GaussianMixtures,
    labeled: LabeledFeatures,
    component_count: int,
    moments: Moments,
    rng: np.random.Generator,
) -> GaussianMixtures:
    """Re-estimate each segment's mixture, with `component_count` Gaussians, from `previous`."""
    features = np.concatenate([features for features, _ in labeled])
    labels = np.concatenate([labels for _, labels in labeled])
    speech_indices = np.flatnonzero(labels >= FIRST_PHONE * SEGMENTS_PER_UNIT)
    parameters = []
    for segment in range(previous.means.shape[1]):
        indices = np.flatnonzero(labels == segment)
        if segment // SEGMENTS_PER_UNIT == NOISE:
            # Transcripts do not mark coughs or extra words, so the noise model is also trained on
            # randomly chosen speech frames.
            indices = np.append(indices, rng.choice(speech_indices, max(len(indices), 5000)))
        indices = rng.permutation(indices)[:_MAX_FRAMES_PER_SEGMENT]
        parameters.append(
            _fit_mixture(previous, segment, features[indices], component_count, moments, rng)
        )
    return GaussianMixtures(
        *(np.stack(arrays, axis=1).astype(np.float32) for arrays in zip(*parameters, strict=True))
    )


def _fit_mixture(
    previous: GaussianMixtures,
    segment: int,
    features: Floats,
    component_count: int,
    moments: Moments,
    rng: np.random.Generator,
) -> tuple[Floats, Floats, Floats]:
    """Run EM for one segment on `features` (frames, dimensions), starting from `previous`.

    Every Gaussian is first split in two if there are fewer than `component_count`. Return means
    and variances (components, dimensions), and log weights (components,).
    """
    means, variances = previous.means[:, segment], previous.variances[:, segment]
    log_weights = previous.log_weights[:, segment]
    if component_count > len(means):
        offsets = 0.2 * np.sqrt(variances) * rng.choice([-1, 1], means.shape)
        means, variances = np.vstack([means + offsets, means - offsets]), np.tile(variances, (2, 1))
        log_weights = np.tile(log_weights, 2) - np.log(2)
    statistics = compute_sufficient_statistics(features)
    global_mean, global_variance = moments
    # A prior of one frame with the global moments keeps rare phones' Gaussians from collapsing.
    prior = np.concatenate([global_mean, global_variance + global_mean**2, [1]])
    for _ in range(1 if component_count == 1 else 5):
        log_densities = compute_density_coefficients(means, variances, log_weights) @ statistics.T
        densities = np.exp(np.maximum(log_densities - log_densities.max(axis=0), -30))
        sums = (densities / densities.sum(axis=0)) @ statistics + prior
        means, mean_squares = np.split(sums[:, :-1] / sums[:, -1:], 2, axis=1)
        variances = np.maximum(mean_squares - means**2, _VARIANCE_FLOOR * global_variance)
        log_weights = np.log(sums[:, -1] / sums[:, -1].sum())
    return means, variances, log_weights


def _build_model_file(
    language: Language,
    extractor: MfccExtractor,
    mixtures: GaussianMixtures,
    alignments: Alignments,
    release: str,
) -> ModelFile:
    """Combine the feature settings, `mixtures`, and HMM statistics estimated from `alignments`."""
    labels = list(alignments.values())
    unigram, bigram = estimate_phone_ngrams(labels, len(language.units))
    arrays = extractor.to_arrays()
    arrays |= asdict(mixtures) | {
        "transitions": estimate_transitions(labels, len(language.units) * SEGMENTS_PER_UNIT),
        "unigram": _LANGUAGE_MODEL_WEIGHT * unigram,
        "bigram": _LANGUAGE_MODEL_WEIGHT * bigram,
    }
    settings = {
        "version": f"{language.code}-paper-{release}",
        "units": language.units,
        "penalties": _PENALTIES.to_settings(),
        "features": extractor.to_settings(),
    }
    return ModelFile(settings, arrays)
