"""Template tags that describe the regression behind a score."""

from collections.abc import Collection
from typing import Any

from django import template

from practice.languages import language_choices
from practice.regressions.models import StoredRegression
from scoring.assessment.regression import RATED_SCALES

register = template.Library()


@register.inclusion_tag("regressions/agreement.html")
def measured_agreement(version: str | None, versions: Collection[str] = ()) -> dict[str, Any]:
    """Render how well the regression `version` agrees with raters, and its uncalibrated scales.

    Renders nothing for a shipped regression. For a score that is a mean over several regressions,
    `version` is None and `versions` lists them.
    """
    names = [version] if version else versions
    stored = list(StoredRegression.objects.filter(version__in=names))
    return {
        "agreement": stored[0].agreement if version and stored else None,
        "checked_scales": set(RATED_SCALES).intersection(
            *(regression.checked_scales for regression in stored)
        ),
    }


@register.simple_tag
def list_languages_with_outdated_calibration() -> list[str]:
    """Return the names of the languages whose activated regression is incompatible."""
    activated = (
        (name, StoredRegression.get_last_activated(code)) for code, name in language_choices()
    )
    return [name for name, stored in activated if stored and not stored.compatible_regression]
