"""Computes the geometry of the gauges that display a result's measures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

SCORE_SCALE = (1.0, 10.0)
RATE_SCALE = (-5.0, 5.0)


@dataclass(frozen=True)
class Gauge:
    """A `value` and an optional `(low, high)` band on a `scale`. Positions are percentages."""

    value: float
    band: Sequence[float] | None
    scale: Sequence[float]

    @classmethod
    def from_native_range(cls, value: float, native: Sequence[float] | None) -> Gauge:
        """Centre the band on the middle third of the scale, and widen the scale to fit `value`."""
        low, high = native or (value, value)
        width = high - low or 1.0
        margin = max(width, 1.1 * (low - value), 1.1 * (value - high))
        return cls(value, native, (low - margin, high + margin))

    @property
    def position(self) -> float:
        return self._to_percentage(self.value)

    @property
    def band_start(self) -> float:
        return self._to_percentage(self.band[0]) if self.band else 0.0

    @property
    def band_width(self) -> float:
        return self._to_percentage(self.band[1]) - self.band_start if self.band else 0.0

    @property
    def band_relation(self) -> str | None:
        if not self.band:
            return None
        low, high = self.band
        return "below" if self.value < low else "above" if self.value > high else "within"

    def _to_percentage(self, value: float) -> float:
        low, high = self.scale
        return min(100.0, max(0.0, 100 * (value - low) / (high - low)))


def build_gauges(result: Mapping[str, Any]) -> dict[str, Gauge]:
    """Return a gauge per measure of a scored result, or of the averaged results of a test."""
    native = result["native"] or {}
    return {
        "op": Gauge(result["op"], result["op_interval"], SCORE_SCALE),
        "sq": Gauge(result["sq"], None, SCORE_SCALE),
        "fl": Gauge(result["fl"], None, SCORE_SCALE),
        "sr": Gauge(result["sr"], None, RATE_SCALE),
    } | {
        name: Gauge.from_native_range(result[name], native.get(name))
        for name in ("ros", "td", "lr")
    }
