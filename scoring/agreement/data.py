"""The inputs of an agreement report: ratings and machine scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Literal, get_args

ScaleName = Literal["op", "sq", "fl", "sr"]
SCALES: tuple[ScaleName, ...] = get_args(ScaleName)
SCALE_RANGES: dict[ScaleName, tuple[int, int]] = {
    "op": (1, 10),
    "sq": (1, 10),
    "fl": (1, 10),
    "sr": (-5, 5),
}


@dataclass(frozen=True)
class Rating:
    """One rater's scores for one item (a recording), by rating scale."""

    id: str
    rater: str
    scores: Mapping[ScaleName, float]
    speaker: str = ""
    """The name of the item's speaker. If it is empty, the item counts as a separate speaker."""
    group: str = ""
    """The rater's group."""
    native: bool = False


@dataclass(frozen=True)
class MachineScores:
    """Hardop's measures and predicted ratings for one item. None means unavailable."""

    td: float | None = None
    ros: float | None = None
    lr: float | None = None
    sounds: float | None = None
    """The mean of the item's per-phone scores."""
    op: float | None = None
    sq: float | None = None
    fl: float | None = None
    sr: float | None = None

    @classmethod
    def from_result(cls, result: Mapping[str, Any]) -> MachineScores:
        """Read the scores from a scoring result's JSON, or from an exported result.

        An exported result has the mean phone score in `sounds`, and no `words`.
        """
        words = result.get("words") or ()
        phones = [phone["score"] for word in words for phone in word.get("phones") or ()]
        values = {name: result.get(name) for name in ("td", "ros", "lr", *SCALES)}
        return cls(**values, sounds=fmean(phones) if phones else result.get("sounds"))
