"""The components of the GMM-HMM scoring model."""

import math
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from scoring.arrays import Floats
from scoring.decoding.alignment import Alignment
from scoring.decoding.decoder import Decoder
from scoring.decoding.reversal import compute_reversal_margin
from scoring.language import Language
from scoring.models.base import AcousticOutput, AlignmentScores, PhoneScore, ScoringModel
from scoring.models.gmm.features import MfccExtractor
from scoring.models.gmm.mixtures import GaussianMixtures
from scoring.models.model_file import ModelFile

# A phone's score is 10 × exp(−cost / _COST_SCALE), where cost is its mean frame cost in nats.
_COST_SCALE = 12.0
_MIN_COVERAGE = 0.3
# A mean phone cost up to _MAX_UNVERIFIED_COST nats is accepted without a second search. Above it,
# asinh(reversal margin / _MARGIN_SCALE) must reach _MARGIN_SLOPE × (cost − _ZERO_MARGIN_COST).
# That boundary is a logistic regression that rejects under 1% of the `train` learners' readings.
_MAX_UNVERIFIED_COST = 2.8
_ZERO_MARGIN_COST = 2.3
_MARGIN_SCALE = 30.0
_MARGIN_SLOPE = 1.4


@dataclass(frozen=True)
class GmmAcousticModel:
    """Evaluates Gaussian mixtures on MFCC features."""

    extractor: MfccExtractor
    mixtures: GaussianMixtures

    def compute_output(self, samples: Floats) -> AcousticOutput:
        log_likelihoods = self.mixtures.compute_log_likelihoods(self.extractor(samples))
        return AcousticOutput.from_log_likelihoods(log_likelihoods)

    def create_zero_output(self, frame_count: int) -> AcousticOutput:
        zeros = np.zeros((frame_count, self.mixtures.segment_count), np.float32)
        return AcousticOutput.from_log_likelihoods(zeros)


class GopScorer:
    """Scores phones by goodness of pronunciation (GOP; Witt and Young, 2000).

    With this acoustic model, GOP is too inaccurate for error detection, so no phone is flagged.
    """

    def score_alignment(self, alignment: Alignment, output: AcousticOutput) -> AlignmentScores:
        scores = (10 * np.exp(-_compute_phone_costs(alignment, output) / _COST_SCALE)).tolist()
        remaining = iter(scores)
        word_scores = [
            sum(islice(remaining, len(word.phones))) / len(word.phones)
            for word in alignment.scored_words
        ]
        return AlignmentScores([PhoneScore(score) for score in scores], word_scores, {})


@dataclass(frozen=True)
class ReversalVerifier:
    """Accepts an utterance that covers enough of the prompt and has its phones in order.

    The higher the mean phone cost, the larger the reversal margin that is required. A prompt of one
    word has too few phones for that test.
    """

    decoder: Decoder

    def is_attempt(self, alignment: Alignment, output: AcousticOutput) -> bool:
        if alignment.coverage < _MIN_COVERAGE:
            return False
        cost = float(_compute_phone_costs(alignment, output).mean())
        if len(alignment.prompt) == 1 or cost <= _MAX_UNVERIFIED_COST:
            return True
        margin = compute_reversal_margin(alignment, output.log_likelihoods, self.decoder)
        return math.asinh(margin / _MARGIN_SCALE) >= _MARGIN_SLOPE * (cost - _ZERO_MARGIN_COST)


def _compute_phone_costs(alignment: Alignment, output: AcousticOutput) -> Floats:
    """Return the mean frame cost of each scored phone: (scored phones,), in nats."""
    return alignment.average_per_phone(alignment.compute_frame_costs(output.log_likelihoods))


def read_model(language: Language, path: Path) -> ScoringModel:
    """Read the GMM-HMM model of `language` from the model file at `path`."""
    file = ModelFile.read_archive(path)
    mixtures = GaussianMixtures(*(file.arrays[k] for k in ("means", "variances", "log_weights")))
    decoder = file.build_decoder(language)
    return ScoringModel(
        version=file.settings["version"],
        decoder=decoder,
        acoustic_model=GmmAcousticModel(MfccExtractor.from_file(file), mixtures),
        phone_scorer=GopScorer(),
        verifier=ReversalVerifier(decoder),
    )
