"""Computes Whisper's log-mel input directly from 8 kHz audio, without upsampling."""

from dataclasses import dataclass

import numpy as np

from scoring.arrays import Floats
from scoring.audio.spectrum import compute_band_powers
from scoring.models.model_file import ModelFile


@dataclass(frozen=True)
class LogMelExtractor:
    """Converts 8 kHz telephone audio (samples,) to log-mel features (frames, bands)."""

    window: Floats
    filter_bank: Floats
    """The mel filters: (FFT bins, bands)."""
    power_floor: Floats
    """Powers (bands,) added before the logarithm, so that digital silence resembles low noise."""

    @classmethod
    def from_file(cls, file: ModelFile) -> LogMelExtractor:
        return cls(file.arrays["taper"], file.arrays["filter_bank"], file.arrays["floor"])

    def to_arrays(self) -> dict[str, Floats]:
        """Return the extractor's arrays under their model file keys."""
        return {"taper": self.window, "filter_bank": self.filter_bank, "floor": self.power_floor}

    def __call__(self, samples: Floats) -> Floats:
        """Return features padded to an even frame count, as the encoder has a stride of 2."""
        powers = compute_band_powers(samples, self.window, self.filter_bank)
        powers = np.pad(powers, ((0, len(powers) % 2), (0, 0)), mode="edge")
        return np.log10(powers + self.power_floor) / 4 + 1
