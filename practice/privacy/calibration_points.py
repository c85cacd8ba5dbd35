"""Removes deleted speakers' points from the scatter plots of a calibration (`Fit`).

Each point is one speaker's (score from the previous regression, score from the new regression,
human rating), and has no speaker ID. The first coordinate is therefore recomputed for the remaining
speakers, and a point that matches none of them is removed.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.signals import post_delete
from django.dispatch import receiver

from practice.rating.items import get_accessible_items
from practice.rating.models import Fit, Item, Task
from practice.regressions.models import StoredRegression, load_shipped_regression
from scoring.assessment.regression import MAX_RATING, MIN_RATING, Regression

# The absolute tolerance for comparing a stored score with its recomputed value, which sums the same
# floats in a different order.
_TOLERANCE = 1e-9


def remove_deleted_points(fits: QuerySet[Fit]) -> None:
    """Remove from the scatter plots of `fits` the points of speakers whose takes were deleted."""
    for pk in fits.order_by("pk").values_list("pk", flat=True):
        with transaction.atomic():
            if fit := Fit.objects.select_for_update().filter(pk=pk).first():
                _update_points(fit)


@receiver(post_delete, sender=Item)
def _handle_item_deletion(instance: Item, **kwargs: Any) -> None:
    fits = Fit.objects.filter(round=instance.round_id)
    # Deleting a rating round calls this receiver once per item, so skip the recomputation as soon
    # as the round's scatter plots have no points left.
    stored = fits.values_list("comparisons", flat=True)
    if any(scale["points"] for comparisons in stored for scale in comparisons.values()):
        remove_deleted_points(fits)


def _update_points(fit: Fit) -> None:
    baseline, items_by_scale, is_changed = _load_baseline(fit), _load_rated_items(fit), False
    all_items = list(fit.round.items.all())
    for scale, comparison in fit.comparisons.items():
        points, items = comparison["points"], items_by_scale[scale]
        if baseline:
            rated_predictions = _predict_per_speaker(baseline, scale, items)
            # Also keep the points of speakers whose items exist but no longer count as rated (they
            # left the class, or a rater was deleted). Exclude their scores if clipped to
            # `MIN_RATING` or `MAX_RATING`: such a score could equal a deleted speaker's, and keep
            # that speaker's point.
            unclipped_predictions = {
                (speaker, prediction)
                for speaker, prediction in _predict_per_speaker(baseline, scale, all_items)
                if MIN_RATING < prediction < MAX_RATING
            }
            retained_points = _match_points(
                points, [prediction for _, prediction in rated_predictions | unclipped_predictions]
            )
        else:
            # Without the `baseline` regression, scores cannot be recomputed to match points to
            # speakers, so remove all points as soon as any rated item has been deleted.
            retained_points = points if len(items) >= comparison["items"] else []
        comparison["points"], is_changed = retained_points, is_changed or retained_points != points
    if is_changed:
        fit.save(update_fields=["comparisons"])


def _load_baseline(fit: Fit) -> Regression | None:
    """Return the regression named by `fit.compared_with`, or None if an upgrade replaced it."""
    if stored := StoredRegression.objects.filter(version=fit.compared_with).first():
        return stored.compatible_regression
    shipped = load_shipped_regression(fit.regression.language)
    return shipped if shipped.version == fit.compared_with else None


def _load_rated_items(fit: Fit) -> dict[str, set[Item]]:
    """Return, by rating scale, the undeleted items that had been rated when `fit` was created."""
    items, items_by_scale = get_accessible_items(fit.round).in_bulk(), defaultdict(set)
    tasks = Task.objects.filter(
        rater__round=fit.round_id, anchor=False, rated__lte=fit.regression.created
    )
    for item_id, scores in tasks.values_list("item", "scores"):
        if item_id in items:
            for scale in scores:
                items_by_scale[scale].add(items[item_id])
    return items_by_scale


def _predict_per_speaker(
    baseline: Regression, scale: str, items: Iterable[Item]
) -> set[tuple[str, float]]:
    predictions = defaultdict(list)
    for item in items:
        if item.scores["model"] == baseline.model:
            predictions[item.speaker].append(
                baseline.predict_ratings(item.scores["predictors"])[scale]
            )
    return {(speaker, fmean(values)) for speaker, values in predictions.items()}


def _match_points(points: Sequence[list[float]], predictions: list[float]) -> list[list[float]]:
    """Return the scatter plot `points` that belong to speakers who have not been deleted.

    A point has no speaker ID, so its first coordinate, the speaker's predicted score, is looked up
    in `predictions`, the scores of the remaining speakers. If more points than remaining speakers
    share a score, the deleted speaker's point cannot be identified, so all of them are dropped.
    """
    stored, remaining = np.array([point[0] for point in points]), np.array(predictions)
    return [
        point
        for point in points
        if np.sum(abs(stored - point[0]) < _TOLERANCE)
        <= np.sum(abs(remaining - point[0]) < _TOLERANCE)
    ]
