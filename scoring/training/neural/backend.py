"""Groups the parts of a neural model that can be built before its networks are exported."""

from dataclasses import dataclass

from scoring.decoding.decoder import Decoder
from scoring.language import Language
from scoring.models.model_file import ModelFile
from scoring.models.neural.likelihoods import LogitConverter
from scoring.models.neural.phone_features import PhoneFeatureExtractor


@dataclass(frozen=True)
class LanguageBackend:
    """One language's steps between the phone recognizer's logits and the scoring network."""

    language_index: int
    converter: LogitConverter
    decoder: Decoder
    feature_extractor: PhoneFeatureExtractor

    @classmethod
    def from_file(cls, language: Language, file: ModelFile) -> LanguageBackend:
        return cls(
            language_index=file.settings["language_number"],
            converter=LogitConverter.from_file(file),
            decoder=file.build_decoder(language),
            feature_extractor=PhoneFeatureExtractor.from_file(language, file),
        )
