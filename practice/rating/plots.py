"""Scatter plots as SVG path data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scoring.agreement import Estimate


@dataclass(frozen=True)
class Plot:
    caption: str
    x_label: str
    y_label: str
    points: Sequence[Sequence[float]]
    correlation: Estimate
    # Whether x and y use the same rating scale. If so, both axes get the same range and the plot
    # shows the line y = x.
    same_scale: bool = False

    @property
    def limits(self) -> list[list[float]]:
        """The axis limits, as [[min x, min y], [max x, max y]]."""
        values = np.array(self.points)
        extremes = np.array([values.min(axis=0), values.max(axis=0)])
        return (
            [[extremes.min()] * 2, [extremes.max()] * 2] if self.same_scale else extremes.tolist()
        )

    @property
    def path(self) -> str:
        """SVG path data in a 100 × 100 box, with a zero-length segment for each point."""
        low, high = np.array(self.limits)
        coordinates = 100 * (np.array(self.points) - low) / np.where(high > low, high - low, 1)
        return "".join(f"M{x:.0f} {100 - y:.0f}h0" for x, y in coordinates.tolist())
