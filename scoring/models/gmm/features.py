"""Extracts the GMM's 28 features: 14 MFCCs with running mean subtraction, and their deltas."""

from dataclasses import dataclass

import numpy as np

from scoring.arrays import Floats
from scoring.audio.spectrum import compute_band_powers
from scoring.models.model_file import ModelFile


@dataclass(frozen=True)
class MfccExtractor:
    """Converts 8 kHz telephone audio (samples,) to features (frames, 2 × cepstra)."""

    window: Floats
    filter_bank: Floats
    """The mel filters: (FFT bins, bands)."""
    dct_matrix: Floats
    """The discrete cosine transform: (bands, cepstra)."""
    power_floor: float
    """The power added to each band before the logarithm, so digital silence resembles low noise."""
    speech_power: float
    """The total power at which a frame has weight 0.5 in the running mean. Quieter weighs less."""
    mean_radius: int
    """The number of frames on either side that the running mean covers."""

    @classmethod
    def from_file(cls, file: ModelFile) -> MfccExtractor:
        arrays, settings = file.arrays, file.settings["features"]
        return cls(
            window=arrays["taper"],
            filter_bank=arrays["filter_bank"],
            dct_matrix=arrays["cosines"],
            power_floor=settings["floor"],
            speech_power=settings["speech_power"],
            mean_radius=settings["mean_reach"],
        )

    def to_arrays(self) -> dict[str, Floats]:
        """Return the extractor's arrays under their model file keys."""
        return {"taper": self.window, "filter_bank": self.filter_bank, "cosines": self.dct_matrix}

    def to_settings(self) -> dict[str, float]:
        """Return the `features` setting of a model file."""
        return {
            "floor": self.power_floor,
            "speech_power": self.speech_power,
            "mean_reach": self.mean_radius,
        }

    def __call__(self, samples: Floats) -> Floats:
        powers = compute_band_powers(samples, self.window, self.filter_bank)
        cepstra = np.log(powers + np.float32(self.power_floor)) @ self.dct_matrix
        total = powers.sum(axis=1, keepdims=True)
        cepstra -= self._compute_running_mean(cepstra, total**2 / (total**2 + self.speech_power**2))
        padded = np.concatenate([cepstra[:1], cepstra[:1], cepstra, cepstra[-1:], cepstra[-1:]])
        deltas = (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10
        return np.hstack([cepstra, deltas])

    def _compute_running_mean(self, cepstra: Floats, weights: Floats) -> Floats:
        """Return the running mean of `cepstra` (frames, cepstra), with `weights` (frames, 1).

        Silent frames have low weights, so that the mean does not depend on the length of pauses.
        """
        weighted = np.hstack([cepstra * weights, weights])
        sums = np.vstack([np.zeros(weighted.shape[1]), weighted.cumsum(axis=0, dtype=np.float64)])
        frames = np.arange(len(cepstra))
        local_sums = (
            sums[np.minimum(frames + self.mean_radius + 1, len(cepstra))]
            - sums[np.maximum(frames - self.mean_radius, 0)]
        )
        # Add a tenth of the global sums, so frames far from speech fall back to the global mean.
        local_sums += 0.1 * sums[-1]
        return local_sums[:, :-1] / (local_sums[:, -1:] + 1e-12)
