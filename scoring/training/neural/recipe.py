"""Runs the training stages of the neural acoustic model in order."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from scoring.arrays import Floats
from scoring.language import load_language
from scoring.models.model_file import ModelFile
from scoring.models.neural.likelihoods import get_segment_columns
from scoring.models.neural.model import build_model
from scoring.models.neural.network import OnnxNetwork, get_network_path
from scoring.models.neural.scores import compute_score_predictors, convert_logits_to_scores
from scoring.models.neural.verification import LinearClassifier
from scoring.models.registry import get_model_directory, get_model_path, load_model
from scoring.training.corpus import Recording, apply_telephone_channel, count_speakers
from scoring.training.neural.accents import Accents, detect_regional_accents, mask_accented_frames
from scoring.training.neural.backend import LanguageBackend
from scoring.training.neural.cross_validation import (
    FOLD_COUNT,
    HeldOutInference,
    SpeakerFolds,
    assign_folds,
    train_fold_recognizers,
)
from scoring.training.neural.encoded_corpus import Clip, EncodedCorpus, encode_corpus
from scoring.training.neural.encoder import build_encoder
from scoring.training.neural.examples import Predictions, TrainingExample, build_examples
from scoring.training.neural.excerpts import extract_word_excerpts
from scoring.training.neural.inventory import SharedUnits, assign_shared_units, count_shared_units
from scoring.training.neural.labels import FrameLabels, label_frames
from scoring.training.neural.model_file import build_decoding_file, merge_settings
from scoring.training.neural.recognizer import PhoneRecognizer, export_recognizers
from scoring.training.neural.scoring_network import (
    ScoringNetwork,
    export_scoring_networks,
    train_scoring_network,
)
from scoring.training.neural.thresholds import (
    compute_native_threshold,
    compute_phone_thresholds,
    compute_precision_threshold,
)
from scoring.training.neural.verification import collect_trials, fit_verifiers
from scoring.training.regression import MeasuredRecording

_COPY_COUNT = 2
# A language with at most this many speakers gets `_LOW_RESOURCE_COPY_COUNT` augmented copies per
# recording. The extra copies train only the phone recognizers, not the scoring network.
_LOW_RESOURCE_MAX_SPEAKERS = 20
_LOW_RESOURCE_COPY_COUNT = 4
_PROJECTION_RECORDINGS = 300
# Step counts scale with the corpus size, so that a small corpus trains quickly without overfitting.
_RECOGNIZER_STEPS_PER_RECORDING = 0.45
_SCORING_STEPS_PER_RECORDING = 0.52
# The recognizers that only refine the frame labels (the aligners) train for the final recognizers'
# step count divided by this value.
_ALIGNER_STEP_DIVISOR = 6
# The recognizer ensemble has one member per fold, and two that train on all speakers.
_RECOGNIZER_COUNT = FOLD_COUNT + 2


def train_neural_models(
    recordings: Sequence[Recording],
    norm_recordings: Sequence[Recording],
    output_directory: Path,
    release: str,
) -> list[MeasuredRecording]:
    """Write the three networks, and a model file for each language, to `output_directory`.

    `norm_recordings` are native speech that sets the flag thresholds. Return the measures of
    `recordings`, each computed by networks that held out its speaker, for fitting the regression.
    """
    checkpoint_directory = output_directory / "checkpoints"
    checkpoint_directory.mkdir(parents=True, exist_ok=True)
    recognizer_steps = int(_RECOGNIZER_STEPS_PER_RECORDING * len(recordings)) + 3
    scoring_steps = int(_SCORING_STEPS_PER_RECORDING * len(recordings))

    # Stage 1: build the encoder, and encode the recordings, word excerpts and augmented copies.
    encoder_path = get_network_path(output_directory, "encoder")
    _build_encoder_if_missing(recordings, encoder_path)
    extended = [*recordings, *extract_word_excerpts(recordings)]
    corpus = encode_corpus(extended, _count_copies(extended), encoder_path, checkpoint_directory)
    folds = assign_folds(corpus)
    codes = sorted({recording.row.language for recording in corpus.original_clips})
    shared_units = assign_shared_units([load_language(code) for code in codes])

    # Stage 2: label frames with the GMM model, then again with briefly trained recognizers.
    aligners = train_fold_recognizers(
        corpus,
        folds,
        _label_with_gmm(corpus, codes),
        shared_units,
        recognizer_steps // _ALIGNER_STEP_DIVISOR,
        [checkpoint_directory / f"aligner-{index}.pt" for index in range(FOLD_COUNT)],
    )
    labels, accents = _label_with_aligners(corpus, folds, aligners, shared_units)

    # Stage 3: train the phone recognizers, excluding phones spoken with a regional accent.
    recognizers = train_fold_recognizers(
        corpus,
        folds,
        mask_accented_frames(labels, accents),
        shared_units,
        recognizer_steps,
        [checkpoint_directory / f"recogniser-{index}.pt" for index in range(_RECOGNIZER_COUNT)],
    )
    export_recognizers(recognizers, get_network_path(output_directory, "recogniser"))
    files = {code: build_decoding_file(code, labels, shared_units) for code in codes}
    backends = {code: LanguageBackend.from_file(load_language(code), files[code]) for code in codes}
    inference = HeldOutInference(corpus, folds, recognizers, backends)

    # Stage 4: train the scoring networks on the recognizers' outputs for held-out speakers.
    clips = _select_scoring_clips(corpus, labels, accents)
    examples = build_examples(clips, inference)
    networks, predictions = _train_scoring_networks(examples, folds, shared_units, scoring_steps)
    export_scoring_networks(networks, examples[0], get_network_path(output_directory, "judge"))

    # Stage 5: fit the utterance verifiers and the flag thresholds, and write the model files.
    verifiers = fit_verifiers(collect_trials(clips, inference, OnnxNetwork(encoder_path)))
    for code, file in files.items():
        file = _add_verifiers(merge_settings(file, version=f"{code}-neural-{release}"), verifiers)
        file = _add_thresholds(file, code, predictions, norm_recordings, folds, output_directory)
        file.write_archive(get_model_path(output_directory, code, "neural"))
    return _collect_measures(predictions)


def _build_encoder_if_missing(recordings: Sequence[Recording], path: Path) -> None:
    """Unless `path` exists, build the encoder there, fitting it on a sample of `recordings`."""
    if not path.exists():
        sample = random.Random(0).sample(recordings, min(len(recordings), _PROJECTION_RECORDINGS))
        build_encoder([apply_telephone_channel(recording.samples) for recording in sample], path)


def _count_copies(recordings: Sequence[Recording]) -> list[int]:
    """Return the number of augmented copies to make of each of `recordings`."""
    speaker_counts = {
        code: count_speakers(r for r in recordings if r.row.language == code)
        for code in {recording.row.language for recording in recordings}
    }
    return [
        _COPY_COUNT
        if r.is_generated or speaker_counts[r.row.language] > _LOW_RESOURCE_MAX_SPEAKERS
        else _LOW_RESOURCE_COPY_COUNT
        for r in recordings
    ]


def _label_with_gmm(corpus: EncodedCorpus, codes: Sequence[str]) -> FrameLabels:
    """Force-align the recordings of `corpus` with the installed GMM models of languages `codes`."""
    models = {code: load_model(get_model_directory(), code, "paper") for code in codes}

    def compute_scores(recording: Recording) -> Floats:
        model = models[recording.row.language].acoustic_model
        return model.compute_output(apply_telephone_channel(recording.samples)).log_likelihoods

    decoders = {code: model.decoder for code, model in models.items()}
    return label_frames(corpus.original_clips, compute_scores, decoders)


def _label_with_aligners(
    corpus: EncodedCorpus,
    folds: SpeakerFolds,
    aligners: Sequence[PhoneRecognizer],
    shared_units: SharedUnits,
) -> tuple[FrameLabels, Accents]:
    """Force-align `corpus` with the mean logits of `aligners`, and detect regional accents.

    `aligners` has one recognizer per fold. The HMM transitions are those of the GMM models.
    """
    clips = corpus.original_clips

    def compute_scores(recording: Recording, members: Sequence[PhoneRecognizer]) -> Floats:
        states = corpus.read_states(clips[recording])
        logits = np.mean([member.compute_logits(states)[0] for member in members], axis=0)
        return logits[:, get_segment_columns(shared_units[recording.row.language])]

    decoders = {c: load_model(get_model_directory(), c, "paper").decoder for c in shared_units}
    labels = label_frames(clips, lambda r: compute_scores(r, aligners), decoders)
    accents = detect_regional_accents(
        labels, lambda r: compute_scores(r, [aligners[folds[r.speaker]]])
    )
    return labels, accents


def _select_scoring_clips(
    corpus: EncodedCorpus, labels: FrameLabels, accents: Accents
) -> list[Clip]:
    """Return the clips that train the scoring network: those with ratings or frame labels.

    Clips of speakers with a regional accent are excluded.
    """
    recordings = {
        r for r in corpus.original_clips if (r.is_rated or r in labels) and r.speaker not in accents
    }
    return [c for c in corpus.clips if c.recording in recordings and c.copy_index <= _COPY_COUNT]


def _train_scoring_networks(
    examples: Sequence[TrainingExample],
    folds: SpeakerFolds,
    shared_units: SharedUnits,
    step_count: int,
) -> tuple[list[ScoringNetwork], Predictions]:
    """Train a scoring network per fold. Return the networks and their held-out predictions."""
    networks = []
    predictions: list[tuple[TrainingExample, Floats]] = []
    for fold in range(FOLD_COUNT):
        training = [e for e in examples if folds[e.clip.recording.speaker] != fold]
        held_out = [e for e in examples if folds[e.clip.recording.speaker] == fold]
        network = train_scoring_network(
            training, count_shared_units(shared_units), len(shared_units), step_count, seed=fold
        )
        networks.append(network)
        for example, logits in zip(held_out, network.compute_logits(held_out), strict=True):
            predictions.append((example, convert_logits_to_scores(logits)))
    return networks, predictions


def _add_verifiers(
    file: ModelFile, verifiers: Mapping[str, Sequence[LinearClassifier]]
) -> ModelFile:
    """Return `file` with the utterance `verifiers` stored under its settings key `gates`."""
    serialized = {name: [asdict(member) for member in group] for name, group in verifiers.items()}
    return merge_settings(file, gates=serialized)


def _add_thresholds(
    file: ModelFile,
    code: str,
    predictions: Predictions,
    norm_recordings: Sequence[Recording],
    folds: SpeakerFolds,
    model_directory: Path,
) -> ModelFile:
    """Return `file` with the phone thresholds of the language `code` in its `flag_below` setting.

    `model_directory` must already contain the three exported networks.
    """
    language = load_language(code)
    predictions = [(e, scores) for e, scores in predictions if e.clip.language == code]
    model = build_model(language, merge_settings(file, flag_below={}), model_directory)
    max_threshold = min(
        compute_native_threshold(model, [r for r in norm_recordings if r.row.language == code]),
        compute_precision_threshold(predictions),
    )
    thresholds = compute_phone_thresholds(
        predictions, language, file.arrays["shared_units"], max_threshold, folds
    )
    return merge_settings(file, flag_below=thresholds)


def _collect_measures(predictions: Predictions) -> list[MeasuredRecording]:
    """Return each manifest recording's measures, and its augmented copies', from `predictions`."""
    originals, copies = {}, defaultdict(list)
    for example, scores in predictions:
        if example.is_simulated:
            continue
        clip = example.clip
        predictors = example.measures.predictors | compute_score_predictors(
            scores, example.features.word_indices
        )
        measures = replace(example.measures, predictors=predictors)
        if clip.is_augmented:
            copies[clip.recording].append((clip.time_mapping.duration_ratio, measures))
        elif example.is_unmodified:
            originals[clip.recording] = measures
    return [MeasuredRecording(r, measures, tuple(copies[r])) for r, measures in originals.items()]
