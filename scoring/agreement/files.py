"""Reads and writes ratings files, and reads the machine scores of the rated items."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from scoring.agreement.data import SCALE_RANGES, SCALES, MachineScores, Rating, ScaleName
from scoring.errors import InputError
from scoring.tables import Cell, HeaderSpec, TableRow, decode_text, read_table_file

HEADER_SPEC = HeaderSpec(
    required=("id", "rater"),
    one_of=SCALES,
    optional=("speaker", "group", "native"),
    # These aliases are the scales' column names in the speechocean762 corpus and in manifests.
    aliases={"op": ["total"], "sq": ["accuracy"], "fl": ["fluency"]},
)
MAX_GROUPS = 20

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.ASCII)
_MISSING_VALUES = {"", "-", "–", "—", "na", "n/a", "#n/a", "#n/b", "nan", "null", "none", "n.v.t"}
_TRUE_VALUES = {"1", "yes", "y", "true", "x", "ja", "j", "waar", "native"}
_FALSE_VALUES = {"0", "no", "n", "false", "nee", "onwaar", "non-native"}
_MAX_MEASURE_MAGNITUDE = 1e6
_MAX_QUOTED_CHARACTERS = 40


def read_ratings(path: Path) -> list[Rating]:
    """Read a ratings table, or raise InputError naming the line and the invalid value."""
    ratings = []
    item_attributes: dict[tuple[str, str], tuple[str | bool, int]] = {}
    spellings: dict[tuple[str, str], str] = {}
    for row in read_table_file(path, HEADER_SPEC):
        try:
            if rating := _parse_rating(row, spellings):
                _check_item_consistency(rating, row, item_attributes)
                ratings.append((rating, row.line))
        except InputError as error:
            raise InputError(f"{path}, line {row.line}: {error}") from error
    if not ratings:
        raise InputError(f"{path} holds no ratings.")
    first_line_by_group = {rating.group: line for rating, line in reversed(ratings)}
    if "" in first_line_by_group and len(first_line_by_group) > 1:
        raise InputError(
            f"{path}, line {first_line_by_group['']}: The row has no group, but others have."
        )
    if len(first_line_by_group) > MAX_GROUPS:
        raise InputError(
            f"{path} has {len(first_line_by_group)} groups of raters. The most is {MAX_GROUPS}."
        )
    return [rating for rating, _ in ratings]


def build_ratings_table(ratings: Iterable[Rating]) -> tuple[list[str], list[list[Cell]]]:
    """Return the header and rows of a ratings file, for `write_csv` or `write_xlsx`."""
    rows: list[list[Cell]] = [
        [
            rating.id,
            rating.rater,
            *map(rating.scores.get, SCALES),
            rating.speaker,
            rating.group,
            int(rating.native),
        ]
        for rating in ratings
    ]
    return [*HEADER_SPEC.required, *SCALES, *HEADER_SPEC.optional], rows


def _quote_text(text: str) -> str:
    return repr(text[:_MAX_QUOTED_CHARACTERS])


@lru_cache(maxsize=4096)
def _normalize_text(text: str) -> str:
    """Normalise the Unicode form, case, whitespace and trailing full stops of a name or keyword."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")


def _parse_rating(row: TableRow, spellings: dict[tuple[str, str], str]) -> Rating | None:
    """Return the row's rating, or None if it has no scores.

    `spellings` maps (column, normalised name) to the first spelling of that name, and is updated.
    """
    if row.error:
        raise InputError(row.error)
    scores = {
        scale: _parse_score(row[scale], scale)
        for scale in SCALES
        if _normalize_text(row[scale]) not in _MISSING_VALUES
    }
    if not scores:
        return None
    for column in HEADER_SPEC.required:
        if not row[column]:
            raise InputError(f"The row has no {column}.")
    native = _normalize_text(row["native"])
    if native not in _TRUE_VALUES and native not in _FALSE_VALUES and native not in _MISSING_VALUES:
        raise InputError(f"native must be yes or no, not {_quote_text(row['native'])}.")
    rater, group = (
        spellings.setdefault((column, _normalize_text(row[column])), row[column])
        for column in ("rater", "group")
    )
    return Rating(row["id"], rater, scores, row["speaker"], group, native in _TRUE_VALUES)


def _parse_score(text: str, scale: ScaleName) -> float:
    low, high = SCALE_RANGES[scale]
    # Accept a score of 0 on the scales from 1 to 10, because some corpora rate from 0 to 10.
    low = min(low, 0)
    normalized = _normalize_text(text).replace("−", "-").replace("–", "-")
    if (
        _NUMBER.fullmatch(normalized)
        and low <= (score := float(normalized.replace(",", "."))) <= high
    ):
        return score
    raise InputError(f"{scale} must be a number from {low} to {high}, not {_quote_text(text)}.")


def _check_item_consistency(
    rating: Rating, row: TableRow, item_attributes: dict[tuple[str, str], tuple[str | bool, int]]
) -> None:
    """Raise InputError if the item's `speaker` or `native` differs from an earlier row.

    `item_attributes` maps (column, item id) to the first value and its line, and is updated.
    """
    for column, value in (("speaker", rating.speaker), ("native", rating.native)):
        if row[column]:
            earlier_value, line = item_attributes.setdefault((column, rating.id), (value, row.line))
            if value != earlier_value:
                raise InputError(
                    f"{column} is {_quote_text(row[column])} for item {_quote_text(rating.id)}, "
                    f"which contradicts line {line}."
                )


def read_scores(path: Path, items: Collection[str]) -> dict[str, MachineScores]:
    """Read the machine scores of `items` from the output of `hardop score --json`."""
    try:
        lines = decode_text(path.read_bytes()).split("\n")
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}.") from error
    scores_by_id: dict[str, MachineScores] = {}
    for line_number, line in enumerate(lines, 1):
        try:
            item_id, scores = _parse_result(line) if line.strip() else ("", None)
        except ValueError, TypeError, KeyError, AttributeError, RecursionError, OverflowError:
            raise InputError(
                f"{path}, line {line_number}: {_quote_text(line)} "
                "is no result of `hardop score --json`."
            ) from None
        if scores and scores_by_id.setdefault(item_id, scores) != scores:
            raise InputError(
                f"{path}, line {line_number}: {_quote_text(item_id)} has two different results."
            )
    ids_by_number = _map_unpadded_ids(list(scores_by_id))
    matches = {item: item if item in scores_by_id else ids_by_number.get(item) for item in items}
    matched = {
        item: scores_by_id[item_id] for item, item_id in matches.items() if item_id is not None
    }
    if not matched:
        raise InputError(f"{path} has no scored result with the id of a rated item.")
    return matched


def _parse_result(line: str) -> tuple[str, MachineScores | None]:
    result = json.loads(line)
    item_id = str(result["id"])
    if result.get("status", "scored") != "scored":
        return item_id, None
    scores = MachineScores.from_result(result)
    if not all(
        value is None or abs(value) < _MAX_MEASURE_MAGNITUDE for value in vars(scores).values()
    ):
        raise ValueError(f"A measure of {item_id!r} exceeds {_MAX_MEASURE_MAGNITUDE:g}.")
    return item_id, scores


def _map_unpadded_ids(ids: Sequence[str]) -> dict[str, str]:
    """Map `12` to the id `0012` where that is unambiguous: spreadsheets strip leading zeros."""
    numbers = {item_id: item_id.lstrip("0") or "0" for item_id in ids if item_id.isdecimal()}
    id_counts = Counter(numbers.values())
    return {number: item_id for item_id, number in numbers.items() if id_counts[number] == 1}
