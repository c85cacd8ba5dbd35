"""Stores, activates and rolls back regressions."""

from django.db import transaction
from django.utils import timezone

from practice.regressions.models import StoredRegression
from scoring.assessment.regression import Regression


def store_regression(regression: Regression, language: str) -> StoredRegression:
    return StoredRegression.objects.create(
        language=language, version=regression.version, content=regression.to_json()
    )


def activate_regression(stored: StoredRegression) -> bool:
    """Activate `stored`. Return False if it is incompatible or has a `rejection_reason`."""
    if not stored.compatible_regression or stored.rejection_reason:
        return False
    row = StoredRegression.objects.filter(pk=stored.pk)
    return bool(row.update(activated=timezone.now(), used=True))


@transaction.atomic
def roll_back_regression(stored: StoredRegression) -> bool:
    """Deactivate `stored`. Return False if it is not active, so a repeated request is a no-op."""
    if StoredRegression.get_last_activated(stored.language) != stored:
        return False
    return bool(StoredRegression.objects.filter(pk=stored.pk).update(activated=None))
