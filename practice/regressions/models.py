"""The model for stored regressions."""

from functools import lru_cache

from django.db import models
from django.utils import timezone

from practice.core.input_errors import translate_input_error
from practice.languages import language_choices
from scoring.agreement import Estimate
from scoring.assessment.fit_validation import (
    check_recorded_agreement,
    get_recorded_correlation,
    inherit_checked_scales,
)
from scoring.assessment.regression import Regression, sort_scales
from scoring.assessment.regression_file import parse_regression
from scoring.errors import InputError
from scoring.models.registry import DEFAULT_MODEL, get_model_directory, load_regression

# Cache parsed regressions by their JSON text, so that a cached value can never be stale.
_parse_cached_regression = lru_cache(maxsize=32)(parse_regression)


def load_shipped_regression(language: str) -> Regression:
    """Return the regression that ships with the default acoustic model of `language`."""
    return load_regression(get_model_directory(), language, DEFAULT_MODEL)


class StoredRegression(models.Model):
    """A fitted or imported regression. `content` is its JSON file."""

    language = models.CharField(max_length=8, choices=language_choices)
    version = models.CharField(max_length=100, unique=True)
    created = models.DateTimeField(default=timezone.now)
    # When the regression was activated. Per language, the most recently activated one is in use, so
    # setting this to None rolls back to the one that was activated before it.
    activated = models.DateTimeField(null=True)
    # Whether the regression has ever been activated. If so, it cannot be deleted, because takes may
    # refer to its `version`.
    used = models.BooleanField(default=False)
    content = models.TextField()

    def __str__(self) -> str:
        return self.version

    @classmethod
    def get_last_activated(cls, language: str) -> StoredRegression | None:
        activated = cls.objects.filter(language=language, activated__isnull=False)
        return activated.order_by("-activated").first()

    @property
    def compatible_regression(self) -> Regression | None:
        """The parsed regression, or None if it is invalid or belongs to another acoustic model."""
        try:
            regression, shipped = (
                _parse_cached_regression(self.content),
                load_shipped_regression(self.language),
            )
            regression.check_compatibility(shipped)
        except InputError:
            return None
        return inherit_checked_scales(regression, shipped)

    @property
    def checked_scales(self) -> list[str]:
        """The scales calibrated on human ratings, even if the acoustic model has since changed."""
        regression = self.compatible_regression or _parse_cached_regression(self.content)
        shipped = load_shipped_regression(self.language)
        return sort_scales({*regression.checked_scales, *shipped.checked_scales})

    @property
    def rejection_reason(self) -> str | None:
        """A translated error if agreement with raters is too low for activation, or else None."""
        try:
            if regression := self.compatible_regression:
                check_recorded_agreement(regression)
        except InputError as error:
            return translate_input_error(error)
        return None

    @property
    def agreement(self) -> Estimate | None:
        """The cross-validated correlation of the overall score with human ratings, if recorded."""
        try:
            return get_recorded_correlation(_parse_cached_regression(self.content))
        except InputError:
            return None
