"""Computes the rater agreement report from human ratings and machine scores."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from scoring.agreement.data import MachineScores, Rating
from scoring.agreement.findings import generate_findings
from scoring.agreement.panels import Panel, Scores, build_panels
from scoring.agreement.report import (
    Correlation,
    Counts,
    GroupsRow,
    MachineRow,
    Measure,
    PanelRow,
    RaterRow,
    Report,
    ScalesRow,
)
from scoring.agreement.statistics import (
    MIN_ITEMS,
    Estimate,
    compute_cronbach_alpha,
    correct_for_attenuation,
    estimate_correlation,
)
from scoring.agreement.stepwise import Stepwise, fit_stepwise_regression
from scoring.arrays import Floats

_MEASURES: tuple[Measure, ...] = ("td", "ros", "lr", "predicted")
_PREDICTORS = ("ros", "td", "lr", "sounds")


def analyse_ratings(
    ratings: Sequence[Rating], scores: Mapping[str, MachineScores] | None = None
) -> Report:
    """Compute the agreement report.

    `ratings` must be in chronological order, which distinguishes first scores from repeats.
    `scores` maps item ids to machine scores; without it the report has no machine tables.
    """
    analysis = _Analysis(ratings, scores or {})
    panels = analysis.panels
    panel_pairs = list(combinations(panels, 2))
    scored_panels = panels if scores is not None else []
    report = Report(
        Counts(
            ratings=sum(bool(rating.scores) for rating in ratings),
            items=len(analysis.speakers),
            speakers=len(set(analysis.speakers.values())),
            native_items=len(analysis.native_items),
            raters=len({(panel.group, rater) for panel in panels for rater in panel.first_scores}),
            groups=len({panel.group for panel in panels}),
            scored_items=len(analysis.scores),
        ),
        tuple(row for panel in panels for row in _build_rater_rows(panel)),
        tuple(map(analysis.build_panel_row, panels)),
        tuple(analysis.build_groups_row(a, b) for a, b in panel_pairs if a.scale == b.scale),
        tuple(analysis.build_scales_row(a, b) for a, b in panel_pairs if a.group == b.group),
        tuple(
            analysis.build_machine_row(panel, measure)
            for panel in scored_panels
            for measure in _MEASURES
        ),
        tuple(analysis.fit_op_regression(panel) for panel in scored_panels if panel.scale == "op"),
    )
    return replace(report, findings=tuple(generate_findings(report)))


def _build_rater_rows(panel: Panel) -> Iterator[RaterRow]:
    overlap = panel.build_matrix(panel.first_scores, panel.overlap)
    totals = panel.build_matrix(panel.informative_raters, panel.overlap).sum(axis=1)
    for (rater, first_scores), rater_column in zip(
        panel.first_scores.items(), overlap.T, strict=True
    ):
        repeats = panel.repeat_scores.get(rater, {})
        repeat_pairs = np.array(
            [(first_scores[item], repeat_score) for item, repeat_score in repeats.items()]
        ).reshape(-1, 2)
        alpha = compute_cronbach_alpha(repeat_pairs)
        with_others = estimate_correlation(np.column_stack([rater_column, totals - rater_column]))
        if rater in panel.constant_raters:
            alpha = Estimate(alpha.n, reason="constant_rater")
            with_others = Estimate(with_others.n, reason="constant_rater")
        elif len(panel.informative_raters) == 1:
            with_others = Estimate(with_others.n, reason="one_rater")
        noise = (
            None if alpha.value is None else float(np.mean(np.diff(repeat_pairs) ** 2) / 2) ** 0.5
        )
        is_comparable = len(rater_column) >= MIN_ITEMS and len(panel.first_scores) > 1
        bias = float(rater_column.mean() - overlap.mean()) if is_comparable else None
        yield RaterRow(
            panel.group, panel.scale, rater, len(first_scores), alpha, noise, bias, with_others
        )


class _Analysis:
    """Builds the agreement report's rows from panels: each rater group's scores on one scale."""

    def __init__(self, ratings: Sequence[Rating], scores: Mapping[str, MachineScores]) -> None:
        rated = [rating for rating in ratings if rating.scores]
        self.panels = build_panels(rated)
        # An item without a speaker counts as its own speaker. The prefixes prevent a collision
        # between an item id and a speaker name.
        self.speakers = {rating.id: f"item {rating.id}" for rating in rated}
        self.speakers |= {
            rating.id: f"speaker {rating.speaker}" for rating in rated if rating.speaker
        }
        indices = {
            speaker: index for index, speaker in enumerate(dict.fromkeys(self.speakers.values()))
        }
        self._speaker_indices = {item: indices[speaker] for item, speaker in self.speakers.items()}
        native_speakers = {self.speakers[rating.id] for rating in rated if rating.native}
        self.native_items = {
            item for item, speaker in self.speakers.items() if speaker in native_speakers
        }
        self.scores = {item: scores[item] for item in self.speakers if item in scores}
        self._reliability = {
            (panel.group, panel.scale): compute_cronbach_alpha(
                self._average_by_speaker(
                    [panel.first_scores[rating] for rating in panel.informative_raters],
                    panel.overlap,
                )
            )
            for panel in self.panels
        }

    def build_panel_row(self, panel: Panel) -> PanelRow:
        def compute_alpha(items: Sequence[str]) -> Estimate:
            if panel.constant_raters:
                return Estimate(len(items), reason="constant_rater")
            return compute_cronbach_alpha(panel.build_matrix(panel.first_scores, items))

        learner_items = [item for item in panel.overlap if item not in self.native_items]
        has_no_natives = len(learner_items) == len(panel.overlap)
        return PanelRow(
            panel.group,
            panel.scale,
            len(panel.first_scores),
            compute_alpha(panel.overlap),
            Estimate(len(learner_items), reason="no_natives")
            if has_no_natives
            else compute_alpha(learner_items),
            self._reliability[panel.group, panel.scale],
            tuple(panel.constant_raters),
            bool(panel.rater_moments),
        )

    def build_groups_row(self, a: Panel, b: Panel) -> GroupsRow:
        raw = self._correlate_by_speaker(a.raw_scores, b.raw_scores, a, b)
        standardised = self._correlate_by_speaker(a.standard_scores, b.standard_scores, a, b)
        return GroupsRow((a.group, b.group), a.scale, raw, standardised)

    def build_scales_row(self, a: Panel, b: Panel) -> ScalesRow:
        return ScalesRow(
            a.group,
            (a.scale, b.scale),
            self._correlate_by_speaker(a.preferred_scores, b.preferred_scores, a, b),
        )

    def build_machine_row(self, panel: Panel, measure: Measure) -> MachineRow:
        values = self._get_measure_values(panel.scale if measure == "predicted" else measure)
        return MachineRow(
            panel.group,
            panel.scale,
            measure,
            self._correlate_by_speaker(values, panel.preferred_scores, panel),
        )

    def fit_op_regression(self, panel: Panel) -> Stepwise:
        """Regress the panel's mean score per speaker on the machine measures, stepwise."""
        if not panel.informative_raters:
            return Stepwise(panel.group, 0, reason="constant_rater")
        measures = {
            name: values for name in _PREDICTORS if (values := self._get_measure_values(name))
        }
        matrix = self._average_by_speaker([panel.preferred_scores, *measures.values()], self.scores)
        return fit_stepwise_regression(
            panel.group, matrix[:, 0], dict(zip(measures, matrix.T[1:], strict=True))
        )

    def _get_measure_values(self, name: str) -> Scores:
        """Return the `MachineScores` field `name` by item, for the items that have a value."""
        values = ((item, getattr(scores, name)) for item, scores in self.scores.items())
        return {item: value for item, value in values if value is not None}

    def _average_by_speaker(self, columns: Sequence[Scores], items: Iterable[str]) -> Floats:
        """Return means of shape (speakers, columns) over the `items` that are in every column."""
        shared_items = list(items)
        for column in columns:
            shared_items = list(filter(column.__contains__, shared_items))
        indices = np.fromiter(map(self._speaker_indices.__getitem__, shared_items), int)
        counts = np.bincount(indices)
        sums = [
            np.bincount(indices, list(map(column.__getitem__, shared_items))) for column in columns
        ]
        means = [column_sums[counts > 0] / counts[counts > 0] for column_sums in sums]
        return np.array(means, float).T if columns else np.zeros((0, 0))

    def _correlate_by_speaker(self, x: Scores, y: Scores, *panels: Panel) -> Correlation:
        """Correlate the per-speaker means of the item scores `x` and `y`.

        The correction for attenuation uses Cronbach's α of `panels`, the raters who gave the
        scores.
        """
        matrix = self._average_by_speaker([x, y], x)
        observed = estimate_correlation(matrix)
        if not all(panel.informative_raters for panel in panels):
            observed = Estimate(observed.n, reason="constant_rater")
        reliabilities = [self._reliability[panel.group, panel.scale] for panel in panels]
        points = tuple(sorted(zip(*matrix.T.tolist(), strict=True)))
        return Correlation(observed, correct_for_attenuation(observed, *reliabilities), points)
