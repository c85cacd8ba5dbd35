"""The neural acoustic model, and the assembly of the neural scoring model from its files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scoring.arrays import Floats
from scoring.audio.telephone import FRAME_SAMPLES
from scoring.language import Language
from scoring.models.base import AcousticOutput, ScoringModel
from scoring.models.model_file import ModelFile
from scoring.models.neural.features import LogMelExtractor
from scoring.models.neural.likelihoods import LogitConverter
from scoring.models.neural.network import OnnxNetwork, get_network_path, load_network
from scoring.models.neural.phone_features import PhoneFeatureExtractor
from scoring.models.neural.phone_scorer import NeuralPhoneScorer
from scoring.models.neural.verification import LinearVerifier


@dataclass(frozen=True)
class NeuralAcousticModel:
    """Runs log-mel extraction, the Whisper encoder and the phone recognizer in sequence."""

    extractor: LogMelExtractor
    encoder: OnnxNetwork
    recognizer: OnnxNetwork
    converter: LogitConverter

    def compute_output(self, samples: Floats) -> AcousticOutput:
        (states,) = self.encoder(self.extractor(samples))
        logits, ctc_logits = self.recognizer(states)
        output = self.converter.convert_logits(logits, ctc_logits, states)
        return output.slice_frames(0, len(samples) // FRAME_SAMPLES)

    def create_zero_output(self, frame_count: int) -> AcousticOutput:
        converter = self.converter
        widths = len(converter.log_priors), len(converter.shared_units), converter.state_size
        scores, ctc_scores, states = (np.zeros((frame_count, n), np.float32) for n in widths)
        return AcousticOutput(scores, ctc_scores, states)


def build_model(language: Language, file: ModelFile, model_directory: Path) -> ScoringModel:
    """Assemble the model of `language` from `file` and the networks in `model_directory`."""
    decoder = file.build_decoder(language)
    encoder, recognizer, scoring_network = (
        load_network(get_network_path(model_directory, name))
        for name in ("encoder", "recogniser", "judge")
    )
    return ScoringModel(
        version=file.settings["version"],
        acoustic_model=NeuralAcousticModel(
            LogMelExtractor.from_file(file), encoder, recognizer, LogitConverter.from_file(file)
        ),
        decoder=decoder,
        phone_scorer=NeuralPhoneScorer(
            language=language,
            language_index=file.settings["language_number"],
            extractor=PhoneFeatureExtractor.from_file(language, file),
            network=scoring_network,
            flag_thresholds=file.settings["flag_below"],
        ),
        verifier=LinearVerifier.from_file(decoder, file),
    )


def read_model(language: Language, path: Path) -> ScoringModel:
    """Read the neural model of `language` from `path`: MODEL_DIRECTORY/LANGUAGE/neural.npz."""
    return build_model(language, ModelFile.read_archive(path), path.parent.parent)
