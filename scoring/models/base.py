"""The components of a scoring model, and the values that pass between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from scoring.arrays import Floats
from scoring.decoding.alignment import Alignment
from scoring.decoding.decoder import Decoder
from scoring.language import Language


@dataclass(frozen=True, eq=False)
class AcousticOutput:
    """An acoustic model's float32 outputs, with one row per 10 ms frame in each array.

    An array that the model does not produce has zero columns.
    """

    log_likelihoods: Floats
    """The score of each HMM segment, in nats: (frames, segments)."""
    ctc_scores: Floats
    """The CTC log posterior of each unit, relative to the frame's best unit: (frames, units)."""
    encoder_states: Floats
    """The leading principal components of the encoder's state: (frames, components)."""
    starts_above_background: bool = False
    """Whether the recording has no leading silence. It is set only on a whole stream's output."""

    @classmethod
    def from_log_likelihoods(cls, log_likelihoods: Floats) -> AcousticOutput:
        """Build the output of a model that has neither a CTC head nor an encoder."""
        empty = np.zeros((len(log_likelihoods), 0), np.float32)
        return cls(log_likelihoods, empty, empty)

    def slice_frames(self, start: int, end: int) -> AcousticOutput:
        """Return a view of the frames from `start` up to, but excluding, `end`."""
        rows = slice(start, end)
        return AcousticOutput(
            self.log_likelihoods[rows], self.ctc_scores[rows], self.encoder_states[rows]
        )


def concatenate_outputs(outputs: Sequence[AcousticOutput]) -> AcousticOutput:
    """Join one or more outputs of the same model along the frame axis."""
    return AcousticOutput(
        np.concatenate([output.log_likelihoods for output in outputs]),
        np.concatenate([output.ctc_scores for output in outputs]),
        np.concatenate([output.encoder_states for output in outputs]),
    )


@dataclass(frozen=True)
class PhoneScore:
    """One phone's score from 0 to 10 and its error decision. See `PhoneResult` for the fields."""

    score: float
    judged: bool = False
    flagged: bool = False
    heard: str | None = None


@dataclass(frozen=True)
class AlignmentScores:
    """The pronunciation scores of an alignment's phones and words."""

    phones: list[PhoneScore]
    """One entry for each of `Alignment.scored_phones`."""
    word_scores: list[float]
    """A score from 0 to 10 for each of `Alignment.scored_words`."""
    predictors: dict[str, float]
    """Utterance-level pronunciation predictors for the regression, by name."""


class AcousticModel(Protocol):
    """Converts audio to frame-level outputs."""

    def compute_output(self, samples: Floats) -> AcousticOutput:
        """Run the model on one window of 8 kHz telephone audio, of shape (samples,)."""

    def create_zero_output(self, frame_count: int) -> AcousticOutput:
        """Return `frame_count` frames of zeros, with the column counts of `compute_output`."""


class PhoneScorer(Protocol):
    """Scores the pronunciation of aligned phones and words."""

    def score_alignment(self, alignment: Alignment, output: AcousticOutput) -> AlignmentScores:
        """Score `alignment`, which was decoded from `output`."""


class UtteranceVerifier(Protocol):
    """Distinguishes an attempt to read the prompt from other speech and from noise."""

    def is_attempt(self, alignment: Alignment, output: AcousticOutput) -> bool:
        """Return whether `output` is a reading of `alignment.prompt`, even a poor one."""


@dataclass(frozen=True)
class ScoringModel:
    """The components that one language's model file defines."""

    version: str
    acoustic_model: AcousticModel
    decoder: Decoder
    phone_scorer: PhoneScorer
    verifier: UtteranceVerifier

    @property
    def language(self) -> Language:
        return self.decoder.language
