"""Fits a regression that predicts a rating round's human ratings from the scorer's measures."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.utils import timezone

from practice.rating.models import Fit, Round
from practice.rating.queries import load_ratings
from practice.regressions.models import StoredRegression, load_shipped_regression
from practice.regressions.queries import get_current_regression
from practice.regressions.services import store_regression
from scoring.agreement import Rating, compute_consensus, compute_pooled_alpha
from scoring.assessment.calibration import RatedItem, calibrate_regression
from scoring.assessment.regression import Regression

# A fitted regression's version is the acoustic model's name plus 16 characters for the date and a
# random suffix, and must not exceed 64 characters.
_MAX_MODEL_NAME_LENGTH = 48


def build_rated_items(
    round: Round, ratings: Sequence[Rating], scores: Mapping[str, Mapping[str, Any]]
) -> list[RatedItem]:
    """Return the regression's training data: each item's consensus ratings and its measures.

    Skips items that were measured with an acoustic model other than the current one.
    """
    model = load_shipped_regression(round.classroom.language).model
    speakers = {rating.id: rating.speaker for rating in ratings}
    return [
        RatedItem(speakers[item_id], consensus, scores[item_id]["predictors"], model)
        for item_id, consensus in compute_consensus(ratings).items()
        if scores[item_id]["model"] == model
    ]


def fit_round(round: Round, items: Sequence[RatedItem]) -> Fit:
    """Fit and store a regression, replacing the round's fits that were never activated.

    Raises InputError if the ratings of overall pronunciation (OP) are too few, disagree with each
    other or cannot be predicted.
    """
    current, today = _get_base_regression(round), timezone.localdate()
    version = f"{current.model[:_MAX_MODEL_NAME_LENGTH]}+{today:%Y%m%d}.{secrets.token_hex(3)}"
    alphas = compute_pooled_alpha(load_ratings(round)[0])
    calibration = calibrate_regression(
        items, current, alphas=alphas, version=version, provenance={"fitted": today.isoformat()}
    )
    with transaction.atomic():
        StoredRegression.objects.filter(fit__round=round, used=False).delete()
        return round.fits.create(
            regression=store_regression(calibration.regression, round.classroom.language),
            compared_with=current.version,
            comparisons={
                scale: asdict(comparison) for scale, comparison in calibration.comparisons.items()
            },
        )


def _get_base_regression(round: Round) -> Regression:
    """Return the regression that a new fit starts from and is compared with.

    This is the regression in use, unless that was fitted to the same classroom. It has then seen
    the speakers that cross-validation holds out, so the shipped regression is returned instead.
    """
    language = round.classroom.language
    current = get_current_regression(language)
    class_fits = Fit.objects.filter(
        round__classroom=round.classroom, regression__version=current.version
    )
    return load_shipped_regression(language) if class_fits.exists() else current
