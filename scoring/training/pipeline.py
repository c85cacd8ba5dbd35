"""Implements `hardop train paper|neural`: an acoustic model and a regression for each language."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from scoring.assessment.analysis import analyze_utterance
from scoring.assessment.contrast_records import get_records_path
from scoring.errors import InputError
from scoring.models.registry import get_regression_path, load_model
from scoring.scorer import limit_thread_pools
from scoring.training.corpus import Recording, compute_frame_outputs, read_corpus
from scoring.training.gmm import train_gmm_models
from scoring.training.regression import MeasuredRecording, PredictorSigns, fit_regressions
from scoring.training.synthesis import synthesize_recordings

_TIMING_SIGNS = {
    "log_rate": 1,
    "log_articulation": 1,
    "pause_share": -1,
    "pauses_per_word": -1,
    "extra_share": -1,
}
_SEGMENTAL_SIGNS = {"phone_score": 1, "word_score": 1, "worst_sounds": -1}
_PREDICTOR_SIGNS: dict[str, PredictorSigns] = {
    "paper": dict.fromkeys(("op", "sq", "fl"), _TIMING_SIGNS | {"lr": 1}),
    "neural": {
        "op": _TIMING_SIGNS | _SEGMENTAL_SIGNS | {"heard_total": 1},
        "sq": _SEGMENTAL_SIGNS | {"heard_accuracy": 1, "omitted_share": -1, "log_articulation": -1},
        "fl": _TIMING_SIGNS | {"heard_fluency": 1, "omitted_share": -1},
    },
}
_ANCHOR_WEIGHT_FRACTION = 0.1
_MIN_RECORDINGS = 10


def train_models(
    model_type: str,
    manifests: Sequence[Path],
    norm_manifests: Sequence[Path],
    output_directory: Path,
    release: str,
) -> None:
    """Train `model_type` ("paper" or "neural") on `manifests` and write it to `output_directory`.

    `norm_manifests` list native speakers who are not trained on. `release` is the suffix of the
    models' version names.
    """
    limit_thread_pools()
    corpus = read_corpus(manifests)
    norm_recordings = [r for r in read_corpus(norm_manifests) if r.is_native]
    _validate_corpora(model_type, corpus, norm_recordings)
    corpus += synthesize_recordings(corpus)
    if model_type == "paper":
        train_gmm_models(corpus, output_directory, release)
        labeled = [r for r in corpus if r.is_rated or r.is_scale_anchor]
        measured = _measure_recordings(labeled, output_directory, model_type)
    else:
        try:
            from scoring.training.neural.recipe import train_neural_models
        except ModuleNotFoundError as error:
            raise InputError(f"Training needs {error.name}: uv sync --extra train") from error
        measured = train_neural_models(corpus, norm_recordings, output_directory, release)
    provenance = {
        "manifests": _shorten_paths(manifests),
        "norms": _shorten_paths(norm_manifests),
    }
    _write_regressions(model_type, measured, norm_recordings, output_directory, provenance)


def _validate_corpora(
    model_type: str, corpus: Sequence[Recording], norm_recordings: Sequence[Recording]
) -> None:
    """Raise InputError, before training starts, if a late stage would lack the data it needs."""
    speakers = {recording.speaker for recording in corpus if recording.speaker.name}
    # A recording without a speaker name can be found in both the training corpus and the norm
    # corpus only by comparing audio paths.
    audio_paths = {r.row.audio_path.resolve() for r in corpus if not r.speaker.name}
    for recording in norm_recordings:
        if recording.speaker in speakers or recording.row.audio_path.resolve() in audio_paths:
            raise InputError(
                "The norms must come from speakers who are not trained on, "
                f"but the speaker of row {recording.row['id']} is in both."
            )
    if (count := sum(recording.is_rated for recording in corpus)) < _MIN_RECORDINGS:
        raise InputError(
            f"The regression needs at least {_MIN_RECORDINGS} rated readings, not {count}."
        )
    for code in {recording.row.language for recording in (*corpus, *norm_recordings)}:
        if not any(recording.row.language == code for recording in corpus):
            raise InputError(f"There are norms for {code}, but no readings to train on.")
        if model_type == "neural" and not any(
            r.is_native and r.row.language == code for r in corpus
        ):
            raise InputError(
                f"The neural model needs unrated native readings to train on in {code}."
            )
        if (count := sum(r.row.language == code for r in norm_recordings)) < _MIN_RECORDINGS:
            raise InputError(
                f"The norms need at least {_MIN_RECORDINGS} native readings in {code}, not {count}."
            )


def _write_regressions(
    model_type: str,
    measured: Sequence[MeasuredRecording],
    norm_recordings: Sequence[Recording],
    output_directory: Path,
    provenance: dict[str, Any],
) -> None:
    """Fit each language's regression on `measured`, and write it next to the acoustic model."""
    codes = sorted({recording.row.language for recording in norm_recordings})
    regressions = fit_regressions(
        [item for item in measured if item.recording.is_rated],
        [item for item in measured if item.recording.is_scale_anchor],
        _measure_recordings(norm_recordings, output_directory, model_type),
        predictor_signs=_PREDICTOR_SIGNS[model_type],
        anchor_weight_fraction=_ANCHOR_WEIGHT_FRACTION,
        model_versions={c: load_model(output_directory, c, model_type).version for c in codes},
        provenance=provenance,
    )
    for code, regression in regressions.items():
        regression.write(get_regression_path(output_directory, code, model_type))
        # Delete the minimal-pair accuracy records, which describe the overwritten model.
        get_records_path(output_directory, code, model_type).unlink(missing_ok=True)


def _measure_recordings(
    recordings: Sequence[Recording], model_directory: Path, model_type: str
) -> list[MeasuredRecording]:
    """Compute each recording's regression predictors, omitting those with no aligned word."""
    measured = []
    for recording in tqdm(recordings, desc="Measuring", disable=None):
        model = load_model(model_directory, recording.row.language, model_type)
        if analysis := analyze_utterance(
            recording.words, compute_frame_outputs(model, recording), model
        ):
            measured.append(MeasuredRecording(recording, analysis.measures))
    return measured


def _shorten_paths(manifests: Sequence[Path]) -> list[str]:
    """Reduce each manifest's path to its parent directory's name and its file name."""
    return ["/".join(manifest.resolve().parts[-2:]) for manifest in manifests]
