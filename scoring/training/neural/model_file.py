"""Builds the contents of a language's `neural.npz`."""

from dataclasses import replace
from typing import Any

import numpy as np

from scoring.decoding.graph import SEGMENTS_PER_UNIT
from scoring.decoding.prompt_graph import Penalties
from scoring.language import load_language
from scoring.models.model_file import ModelFile
from scoring.training.hmm_statistics import estimate_phone_ngrams, estimate_transitions
from scoring.training.neural.encoder import create_log_mel_extractor
from scoring.training.neural.inventory import SharedUnits, count_shared_units
from scoring.training.neural.labels import FrameLabels
from scoring.training.neural.scoring_network import SENTENCE_STATE_SIZE

_PENALTIES = Penalties(
    variant=-1, pause=-3, noise=-15, omission=-24, restart=-35, max_repetition_cost=1.3
)
_LIKELIHOOD_SETTINGS = {"floor": -9.0, "filler": -4.5, "kept_states": SENTENCE_STATE_SIZE}
_PRIOR_WEIGHT = 0.5


def build_decoding_file(code: str, labels: FrameLabels, shared_units: SharedUnits) -> ModelFile:
    """Return the feature settings, priors and HMM statistics for the language `code`.

    These suffice for alignment. Later stages add the verifiers and the flag thresholds.
    """
    units = load_language(code).units
    alignments = [
        segments[segments >= 0] for r, segments in labels.items() if r.row.language == code
    ]
    counts = np.bincount(np.concatenate(alignments), minlength=len(units) * SEGMENTS_PER_UNIT)
    # Smooth the segment priors by adding a constant. Posteriors are divided by the priors, so a
    # prior near 0 would inflate the scores of a rare segment.
    priors = counts / counts.sum() + 0.001
    unigram, bigram = estimate_phone_ngrams(alignments, len(units))
    arrays = create_log_mel_extractor().to_arrays() | {
        "shared_units": shared_units[code],
        "log_priors": (_PRIOR_WEIGHT * np.log(priors)).astype(np.float32),
        "transitions": estimate_transitions(alignments, len(counts)),
        "unigram": unigram,
        "bigram": bigram,
    }
    settings = {
        "version": code,
        "units": units,
        "penalties": _PENALTIES.to_settings(),
        "likelihoods": _LIKELIHOOD_SETTINGS,
        "language_number": list(shared_units).index(code),
        "shared_unit_count": count_shared_units(shared_units),
    }
    return ModelFile(settings, arrays)


def merge_settings(file: ModelFile, **settings: Any) -> ModelFile:
    """Return a copy of `file` with `settings` added or replaced."""
    return replace(file, settings=file.settings | settings)
