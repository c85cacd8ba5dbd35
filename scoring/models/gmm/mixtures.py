"""Gaussian mixtures with diagonal covariances, one for each HMM segment."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scoring.arrays import Floats

# Frames are evaluated in blocks of this size, so that a block's densities fit in the CPU cache.
_BLOCK_FRAMES = 64


def compute_sufficient_statistics(features: Floats) -> Floats:
    """Expand `features` (frames, dimensions) to [x, x², 1], in which a log density is linear."""
    return np.hstack([features, features**2, np.ones((len(features), 1), np.float32)])


def compute_density_coefficients(means: Floats, variances: Floats, log_weights: Floats) -> Floats:
    """Return coefficients (..., 2 × dimensions + 1) for `means` of shape (..., dimensions).

    Their dot product with `compute_sufficient_statistics` is each Gaussian's weighted log density.
    """
    constants = log_weights - 0.5 * (np.log(2 * np.pi * variances) + means**2 / variances).sum(-1)
    parts = [means / variances, -0.5 / variances, constants[..., None]]
    return np.concatenate(parts, axis=-1).astype(np.float32)


@dataclass(frozen=True)
class GaussianMixtures:
    """The mixtures of all segments. The field names are the array keys in a model file."""

    means: Floats
    """Shape (components, segments, dimensions)."""
    variances: Floats
    """Shape (components, segments, dimensions)."""
    log_weights: Floats
    """Shape (components, segments)."""

    @cached_property
    def _coefficients(self) -> Floats:
        coefficients = compute_density_coefficients(self.means, self.variances, self.log_weights)
        return np.ascontiguousarray(coefficients.reshape(self.log_weights.size, -1).T)

    @property
    def segment_count(self) -> int:
        return self.log_weights.shape[1]

    def compute_log_likelihoods(self, features: Floats) -> Floats:
        """Return (frames, segments) for `features` (frames, dimensions).

        The sum over a mixture's components is approximated by its largest term.
        """
        statistics = compute_sufficient_statistics(features)
        log_likelihoods = np.empty((len(features), self.segment_count), np.float32)
        for start in range(0, len(features), _BLOCK_FRAMES):
            block = slice(start, start + _BLOCK_FRAMES)
            densities = statistics[block] @ self._coefficients
            densities.reshape(-1, *self.log_weights.shape).max(axis=1, out=log_likelihoods[block])
        return log_likelihoods
