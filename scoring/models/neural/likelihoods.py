"""Converts the multilingual phone recognizer's logits to one language's acoustic output."""

from dataclasses import dataclass

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.decoding.graph import SEGMENTS_PER_UNIT
from scoring.language import NOISE
from scoring.models.base import AcousticOutput
from scoring.models.model_file import ModelFile

_MIN_CTC_SCORE = -27.0


def get_segment_columns(units: Ints) -> Ints:
    """Return the indices of the HMM segments of `units`: (units × SEGMENTS_PER_UNIT,)."""
    return (units[:, None] * SEGMENTS_PER_UNIT + np.arange(SEGMENTS_PER_UNIT)).ravel()


@dataclass(frozen=True)
class LogitConverter:
    """Selects one language's phones from the multilingual logits, and normalizes their scores."""

    shared_units: Ints
    """For each of the language's units, its index in the multilingual inventory: (units,)."""
    log_priors: Floats
    """The weighted log prior of each segment, which is subtracted from its logit: (segments,)."""
    soft_floor: float
    """Log-likelihoods below this value are compressed, to limit the effect of outlier frames."""
    min_noise_score: float
    """The minimum log-likelihood of the noise unit, which lets it absorb out-of-prompt speech."""
    state_size: int
    """The number of the encoder's principal components that the scoring network receives."""

    @classmethod
    def from_file(cls, file: ModelFile) -> LogitConverter:
        settings = file.settings["likelihoods"]
        return cls(
            shared_units=file.arrays["shared_units"],
            log_priors=file.arrays["log_priors"],
            soft_floor=settings["floor"],
            min_noise_score=settings["filler"],
            state_size=settings["kept_states"],
        )

    def convert_logits(self, logits: Floats, ctc_logits: Floats, states: Floats) -> AcousticOutput:
        """Return the acoustic output, with scores relative to each frame's maximum.

        `logits` has shape (frames, shared segments). `ctc_logits` (frames / 2, shared units) and
        the encoder output `states` (frames / 2, components) have one row per 20 ms, so their rows
        are repeated to give one per 10 ms frame.
        """
        scores = logits[:, get_segment_columns(self.shared_units)] - self.log_priors
        scores -= scores.max(axis=1, keepdims=True)
        # Compress the scores below `soft_floor` instead of clipping them, so that their order is
        # preserved.
        scores = np.maximum(scores, self.soft_floor + 0.2 * (scores - self.soft_floor))
        noise_scores = scores[:, NOISE * SEGMENTS_PER_UNIT : (NOISE + 1) * SEGMENTS_PER_UNIT]
        np.maximum(noise_scores, self.min_noise_score, out=noise_scores)
        ctc_scores = ctc_logits[:, self.shared_units]
        ctc_scores[:, NOISE] = -np.inf
        ctc_scores = np.maximum(ctc_scores - ctc_scores.max(axis=1, keepdims=True), _MIN_CTC_SCORE)
        return AcousticOutput(
            np.ascontiguousarray(scores, np.float32),
            np.ascontiguousarray(ctc_scores.repeat(2, axis=0), np.float32),
            np.ascontiguousarray(states[:, : self.state_size].repeat(2, axis=0), np.float32),
        )
