"""Looks up the regression in use. It is queried for each take, so all processes agree."""

from practice.regressions.models import StoredRegression, load_shipped_regression
from scoring.assessment.regression import Regression


def get_active_regression(language: str) -> Regression | None:
    """Return the activated regression, or None if there is none or it is incompatible."""
    stored = StoredRegression.get_last_activated(language)
    return stored.compatible_regression if stored else None


def get_current_regression(language: str) -> Regression:
    """Return the active regression of `language`, or else the shipped one."""
    return get_active_regression(language) or load_shipped_regression(language)
