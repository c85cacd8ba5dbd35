"""Groups ratings into panels (one rater group on one scale), and computes the consensus."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scoring.agreement.data import SCALE_RANGES, SCALES, Rating, ScaleName
from scoring.agreement.statistics import MIN_ITEMS, Estimate, compute_cronbach_alpha, has_variance
from scoring.arrays import Floats

Scores = Mapping[str, float]
"""Scores keyed by item id or by speaker."""


@dataclass(frozen=True)
class Panel:
    """The scores that one group of raters gave on one scale."""

    group: str
    scale: ScaleName
    first_scores: dict[str, dict[str, float]]
    """Each rater's first score for each item, keyed by rater and then by item id."""
    repeat_scores: dict[str, dict[str, float]]
    """The raters' scores on a repeated presentation of an item, by rater and then by item id.

    Only the intrarater reliability uses these scores.
    """

    @cached_property
    def overlap(self) -> list[str]:
        """The ids of the items that every rater scored."""
        smallest_scores = min(self.first_scores.values(), key=len)
        return [
            item
            for item in smallest_scores
            if all(item in rater_scores for rater_scores in self.first_scores.values())
        ]

    def build_matrix(self, raters: Iterable[str], items: Sequence[str]) -> Floats:
        """Return the first scores, shape (items, raters)."""
        columns = [[self.first_scores[rater][item] for item in items] for rater in raters]
        return np.array(columns, float).reshape(len(columns), len(items)).T

    @cached_property
    def constant_raters(self) -> list[str]:
        """The raters who gave the same score to all of at least `MIN_ITEMS` items."""
        return [
            rater
            for rater, rater_scores in self.first_scores.items()
            if len(rater_scores) >= MIN_ITEMS and not has_variance(list(rater_scores.values()))
        ]

    @cached_property
    def informative_raters(self) -> list[str]:
        """The raters who are not in `constant_raters`."""
        constant = set(self.constant_raters)
        return [rater for rater in self.first_scores if rater not in constant]

    @cached_property
    def rater_moments(self) -> dict[str, tuple[float, float]]:
        """Each informative rater's mean and standard deviation on the items that all raters scored.

        The mapping is empty if there are too few such items, or if a rater gave them all one score.
        """
        matrix = self.build_matrix(self.informative_raters, self.overlap)
        if len(matrix) < MIN_ITEMS or not all(map(has_variance, matrix.T)):
            return {}
        columns = zip(self.informative_raters, matrix.T, strict=True)
        return {rater: (float(x.mean()), float(x.std(ddof=1))) for rater, x in columns}

    @cached_property
    def raw_scores(self) -> Scores:
        """Each item's mean score, excluding repeats and the raters in `constant_raters`."""
        return compute_means_by_key(
            pair for rater in self.informative_raters for pair in self.first_scores[rater].items()
        )

    @cached_property
    def standard_scores(self) -> Scores:
        """Each item's mean z-score. Empty if `rater_moments` is empty."""
        return compute_means_by_key(
            (item, (score - mean) / deviation)
            for rater, (mean, deviation) in self.rater_moments.items()
            for item, score in self.first_scores[rater].items()
        )

    @property
    def preferred_scores(self) -> Scores:
        """Each item's mean z-score if z-scores are available, and otherwise its mean raw score."""
        return self.standard_scores or self.raw_scores


def compute_means_by_key(pairs: Iterable[tuple[str, float]]) -> dict[str, float]:
    values = defaultdict(list)
    for key, value in pairs:
        values[key].append(value)
    return {key: sum(key_values) / len(key_values) for key, key_values in values.items()}


def build_panels(ratings: Iterable[Rating]) -> list[Panel]:
    """Return a panel per group and scale. A rater's third score for an item is ignored."""
    panels: dict[tuple[str, ScaleName], Panel] = {}
    for rating in ratings:
        for scale, score in rating.scores.items():
            key = rating.group, scale
            if key not in panels:
                panels[key] = Panel(*key, {}, {})
            rater_scores = panels[key].first_scores.setdefault(rating.rater, {})
            if rating.id in rater_scores:
                panels[key].repeat_scores.setdefault(rating.rater, {}).setdefault(rating.id, score)
            else:
                rater_scores[rating.id] = score
    return sorted(panels.values(), key=lambda panel: (panel.group, SCALES.index(panel.scale)))


def compute_consensus(ratings: Iterable[Rating]) -> dict[str, dict[ScaleName, float]]:
    """Return each item's rating per scale with the raters' bias removed: the calibration target.

    Standard scores are mapped back with the raters' average mean and standard deviation. Raters
    with constant scores are excluded.
    """
    by_scale: dict[ScaleName, list[tuple[str, float]]] = defaultdict(list)
    for panel in build_panels(ratings):
        scores = panel.raw_scores
        if panel.rater_moments:
            mean, deviation = np.mean(list(panel.rater_moments.values()), axis=0).tolist()
            scores = {item: mean + deviation * z for item, z in panel.standard_scores.items()}
        by_scale[panel.scale] += scores.items()
    items: dict[str, dict[ScaleName, float]] = {}
    for scale, pairs in by_scale.items():
        low, high = SCALE_RANGES[scale]
        for item, score in compute_means_by_key(pairs).items():
            items.setdefault(item, {})[scale] = min(max(score, low), high)
    return items


def compute_pooled_alpha(ratings: Iterable[Rating]) -> dict[ScaleName, Estimate]:
    """Return Cronbach's α per scale over all groups' raters, except those with constant scores."""
    scores: dict[ScaleName, dict[str, dict[str, float]]] = defaultdict(dict)
    for panel in build_panels(ratings):
        for rater in panel.informative_raters:
            scores[panel.scale][repr((panel.group, rater))] = panel.first_scores[rater]
    pooled = [Panel("", scale, by_rater, {}) for scale, by_rater in scores.items()]
    return {
        panel.scale: compute_cronbach_alpha(panel.build_matrix(panel.first_scores, panel.overlap))
        for panel in pooled
    }
