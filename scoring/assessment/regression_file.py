"""Reads and validates regression files, which are untrusted input."""

import json
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec

from scoring.assessment.regression import (
    FILE_FORMAT,
    MAX_RATING,
    MIN_RATING,
    RATED_SCALES,
    Interval,
    Regression,
    Scale,
    sort_scales,
)
from scoring.errors import InputError

MAX_FILE_BYTES = 100_000
_VERSION_PATTERN = re.compile(r"\w[\w.+ -]{0,63}")
# A regression file is invalid if one predictor can move a rating by more than this many points.
# Real fits stay far below this bound.
_MAX_TERM_EFFECT = 100
_MAX_PROVENANCE_DEPTH = 10
# A regression's `provenance` (metadata about its fit) is stored in the database and exported as
# UTF-8 JSON, so its values cannot contain NUL characters, unpaired surrogates, NaN or infinity.
_StorableText = Annotated[str, msgspec.Meta(pattern=r"\A[^\x00\ud800-\udfff]*\z")]
_FiniteFloat = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]


def read_regression(path: Path) -> Regression:
    """Read the file at `path` with `parse_regression`."""
    with path.open("rb") as file:
        return parse_regression(file.read(MAX_FILE_BYTES + 1), str(path))


def parse_regression(text: str | bytes, source_name: str = "The file") -> Regression:
    """Parse the JSON of a regression, or raise InputError with the code `regression_invalid`.

    `source_name` is the subject of error messages. Before scoring with a regression that did not
    ship with the model, also call `scoring.assessment.fit_validation.validate_fit`.
    """
    is_within_limit = len(text) <= MAX_FILE_BYTES
    try:
        # Unlike msgspec's decoder, `json` accepts a BOM and UTF-16, which Windows editors write.
        document = json.loads(text, object_hook=_mask_key_surrogates) if is_within_limit else None
    except ValueError, RecursionError:
        document = None
    if not isinstance(document, dict) or not {"format", "scales"} <= document.keys():
        raise InputError(
            f"{source_name} is not a regression exported from Hardop, or is damaged.",
            code="regression_invalid",
        )
    if document["format"] != FILE_FORMAT:
        raise InputError(
            f"{source_name} was made for another version of Hardop.", code="regression_invalid"
        )
    try:
        if "checked_scales" not in document:
            document["checked_scales"] = _infer_checked_scales(document)
        regression = msgspec.convert(document, Regression)
        _validate_fields(regression)
    except (msgspec.ValidationError, ValueError) as error:
        raise InputError(
            f"{source_name} is damaged: {error}.", code="regression_invalid"
        ) from error
    return regression


def _mask_key_surrogates(members: dict[str, Any]) -> dict[str, Any]:
    """Replace unpaired surrogates in keys, which msgspec cannot encode, by NUL (also invalid)."""
    return {re.sub(r"[\ud800-\udfff]", "\0", key): value for key, value in members.items()}


def _infer_checked_scales(document: Mapping[str, Any]) -> list[str]:
    """Derive `checked_scales`, the scales fitted to human ratings, for an older regression file.

    Such a file has only the boolean `checked_against_raters`. If it has `provenance["agreement"]`,
    the boolean applies only to the scales listed there.
    """
    match document:
        case {"checked_against_raters": False}:
            return []
        case {"checked_against_raters": True, "provenance": {"agreement": dict(agreement)}}:
            return sort_scales(agreement)
        case {"checked_against_raters": True}:
            return list(RATED_SCALES)
    raise ValueError("regression.checked_against_raters is not valid")


def _validate_fields(regression: Regression) -> None:
    """Raise ValueError naming the first field that has the right type but an invalid value."""
    native_op, norm_names = regression.native_op, regression.norms.measures.keys()
    validity_by_field = {
        "version": _VERSION_PATTERN.fullmatch(regression.version),
        "model": _VERSION_PATTERN.fullmatch(regression.model),
        "checked_scales": regression.checked_scales == sort_scales(regression.checked_scales),
        "norms": {"log_rate", "lr"} <= norm_names and all(map(str.isprintable, norm_names)),
        "scales": regression.scales.keys() == set(RATED_SCALES)
        and all(map(_is_valid_scale, regression.scales.values())),
        "op_interval": _is_valid_interval(regression.op_interval),
        "native_op": len(native_op) == 2
        and MIN_RATING <= native_op[0] <= native_op[1] <= MAX_RATING,
        "provenance": _is_valid_provenance(regression.provenance),
    }
    for field, is_valid in validity_by_field.items():
        if not is_valid:
            raise ValueError(f"regression.{field} is not valid")


def _is_valid_scale(scale: Scale) -> bool:
    """Return whether the terms are distinct and bounded, and can yield a rating from 1 to 10."""
    effects = [sorted(term.coefficient * limit for limit in term.limits) for term in scale.terms]
    return (
        len({term.predictor for term in scale.terms}) == len(scale.terms)
        and all(term.limits[0] <= term.limits[1] for term in scale.terms)
        and all(high - low <= _MAX_TERM_EFFECT for low, high in effects)
        and scale.intercept + sum(low for low, _ in effects) <= MAX_RATING
        and scale.intercept + sum(high for _, high in effects) >= MIN_RATING
    )


def _is_valid_interval(interval: Interval) -> bool:
    return (
        0 < len(interval.op) == len(interval.below) == len(interval.above)
        and interval.op == sorted(interval.op)
        and min(interval.below + interval.above) >= 0
    )


def _is_valid_provenance(provenance: Mapping[str, Any]) -> bool:
    """Return whether the free-form `provenance` has a bounded depth and only storable scalars."""
    values = list(provenance.values())
    for _ in range(_MAX_PROVENANCE_DEPTH):
        values = [child for value in values for child in _flatten_one_level(value)]
    try:
        msgspec.convert(values, list[_StorableText | _FiniteFloat | int | bool | None])
    except msgspec.ValidationError:
        return False
    return all(map(str.isprintable, provenance))


def _flatten_one_level(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return [*value, *value.values()]
    return value if isinstance(value, list) else [value]
