"""Determines which scores of a stored take are "checked against raters".

The scales are overall pronunciation (OP), segmental quality (SQ) and fluency (FL). A scale is
checked if its regression was fitted to human ratings of the take's language.
"""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from practice.regressions.models import StoredRegression
from scoring.assessment.regression import RATED_SCALES
from scoring.result import ResultDict


def is_op_checked(result: Mapping[str, Any]) -> bool | None:
    """Return whether the overall score (OP) was calibrated on human ratings of this language.

    Returns None for an unscored `result`. An older result has no `checked_scales`, and its
    `checked_against_raters` gives the answer instead.
    """
    checked: bool | None = result["checked_against_raters"]
    return "op" in (result.get("checked_scales") or ()) or checked


class CheckedScalesLookup:
    """Looks up which scales a regression version calibrated on human ratings, with a cache."""

    def __init__(self) -> None:
        self._scales_by_version: dict[str, list[str]] = {}

    def get_scales(self, version: str, op_checked: bool | None) -> list[str] | None:
        """Return the scales that the regression `version` calibrated on human ratings.

        Returns None for an unscored take (`op_checked` is None). A `version` that is not in the
        database is a shipped regression, which has all scales calibrated if `op_checked`, else
        none.
        """
        if not op_checked:
            return None if op_checked is None else []
        if version not in self._scales_by_version:
            stored = StoredRegression.objects.filter(version=version).first()
            self._scales_by_version[version] = (
                stored.checked_scales if stored else list(RATED_SCALES)
            )
        return self._scales_by_version[version]

    def upgrade_result(self, result: ResultDict | None) -> ResultDict | None:
        """Add `checked_scales` to a result that lacks it, and correct `checked_against_raters`."""
        if result is None or "checked_scales" in result:
            return result
        scales = self.get_scales(result["regression"] or "", is_op_checked(result))
        all_checked = None if scales is None else len(scales) == len(RATED_SCALES)
        return result | {"checked_against_raters": all_checked, "checked_scales": scales}

    def format_note(self, version: str, op_checked: bool | None) -> str:
        """Return a spreadsheet note naming the scales not calibrated on human ratings, or ""."""
        scales = self.get_scales(version, op_checked)
        if scales is None or len(scales) == len(RATED_SCALES):
            return ""
        note = _("estimate, not yet checked against raters")
        unchecked = ", ".join(name.upper() for name in RATED_SCALES if name not in scales)
        return f"{unchecked}: {note}" if scales else note
