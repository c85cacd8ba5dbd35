"""Implements `hardop evaluate`: metrics of agreement between results and a manifest's ratings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from scoring.agreement.statistics import compute_pearson_r
from scoring.cli.batch import score_rows
from scoring.errors import InputError
from scoring.result import PhoneResult, Result
from scoring.tables.manifest import ManifestRow, read_manifest

RATING_COLUMNS = {"op": "total", "sq": "accuracy", "fl": "fluency"}
"""The manifest column that holds the expert rating for each sentence score of a result."""
_MIN_ADULT_AGE = 16
_LOW_ACCURACY = 5

Metrics = dict[str, float | None]
"""Metric values by display name. A value is None if there is too little data to compute it."""
RowResults = Sequence[tuple[ManifestRow, Result]]


def evaluate_manifest(manifest: Path, model: str, jobs: int) -> Metrics:
    """Score every row of `manifest` with `model`, on `jobs` cores, and return the metrics."""
    rows = read_manifest(manifest)
    return compute_metrics(list(zip(rows, score_rows(rows, model, jobs), strict=True)))


def compute_metrics(row_results: RowResults) -> Metrics:
    """Return summary metrics, and agreement metrics for each rating column that the rows have."""
    scored = [(row, result) for row, result in row_results if result.status == "scored"]
    metrics: Metrics = {
        "readings": len(row_results),
        "share scored": _compute_mean([result.status == "scored" for _, result in row_results]),
        "mean OP": _compute_mean([result.op or 0 for _, result in scored]),
        "share of words flagged": _compute_mean(
            [word.status != "ok" for _, result in scored for word in result.words]
        ),
    }
    if low_accuracy_scored := [
        result.status == "scored"
        for row, result in row_results
        if row["accuracy"] and _parse_ratings(row, "accuracy")[0] <= _LOW_ACCURACY
    ]:
        metrics["share scored, accuracy 5 or less"] = _compute_mean(low_accuracy_scored)
    return (
        metrics
        | _compute_sentence_metrics(scored)
        | _compute_word_metrics(scored)
        | _compute_phone_metrics(scored)
        | _compute_group_metrics(scored)
    )


def format_metrics(metrics: Metrics) -> str:
    """Format `metrics` as a two-column text table."""

    def format_value(value: float | None) -> str:
        return "too little data" if value is None else f"{round(value, 3):g}"

    width = max(map(len, metrics))
    return "\n".join(f"  {name:{width}}  {format_value(value)}" for name, value in metrics.items())


def _compute_mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None


def _parse_ratings(row: ManifestRow, column: str, count: int = 1) -> list[float]:
    """Parse exactly `count` space-separated numbers from `row[column]`, or raise InputError."""
    try:
        ratings = [float(value.replace(",", ".")) for value in row[column].split()]
    except ValueError:
        ratings = []
    if len(ratings) != count or not np.isfinite(ratings).all():
        raise InputError(
            f"Row {row['id']}: {column} must hold {count} number(s), not {row[column]!r}."
        )
    return ratings


def _compute_sentence_metrics(scored: RowResults) -> Metrics:
    metrics: Metrics = {}
    comparisons = [*RATING_COLUMNS.items(), ("ros", "fluency"), ("ros", "total")]
    for field, column in [*comparisons, ("td", "total"), ("lr", "total")]:
        by_speaker: dict[str, list[tuple[float, float]]] = {}
        for row, result in scored:
            if row[column]:
                pair = (getattr(result, field), _parse_ratings(row, column)[0])
                by_speaker.setdefault(row["speaker"], []).append(pair)
        if by_speaker:
            name = f"r {field.upper()} with {column}"
            metrics[name] = compute_pearson_r(
                [pair for pairs in by_speaker.values() for pair in pairs]
            )
            means = [np.mean(pairs, axis=0) for pairs in by_speaker.values()]
            metrics[f"{name}, per speaker"] = compute_pearson_r(np.array(means))
    if in_interval := [
        result.op_interval[0] <= _parse_ratings(row, "total")[0] <= result.op_interval[1]
        for row, result in scored
        if row["total"] and result.op_interval
    ]:
        metrics["share of totals in op_interval"] = _compute_mean(in_interval)
    return metrics


def _compute_word_metrics(scored: RowResults) -> Metrics:
    pairs = [
        (word.score, rating)
        for row, result in scored
        if row["word_accuracy"]
        for word, rating in zip(
            result.words, _parse_ratings(row, "word_accuracy", len(result.words)), strict=True
        )
    ]
    return {"r word scores": compute_pearson_r(pairs)} if pairs else {}


def _compute_phone_metrics(scored: RowResults) -> Metrics:
    rated: list[tuple[PhoneResult, float]] = []
    for row, result in scored:
        if row["phone_accuracy"] and row["phones"]:
            phones = [phone for word in result.words for phone in word.phones]
            rated += zip(phones, _parse_ratings(row, "phone_accuracy", len(phones)), strict=True)
    if not rated:
        return {}
    precision = _compute_mean([rating < 1.5 for phone, rating in rated if phone.flagged])
    recall = _compute_mean([phone.flagged for phone, rating in rated if rating <= 1])
    return {
        "r phone scores": compute_pearson_r([(phone.score, rating) for phone, rating in rated]),
        "share of flagged phones rated under 1.5": precision,
        "share flagged of phones rated 1 or less": recall,
    }


def _compute_group_metrics(scored: RowResults) -> Metrics:
    """Return agreement and bias metrics for each sex, for children and for adults."""
    groups: dict[str, list[tuple[ManifestRow, Result]]] = {}
    for row, result in scored:
        names = [f"sex {row['sex'].lower()}"] if row["sex"] else []
        if row["age"].isdecimal():
            names.append("children" if int(row["age"]) < _MIN_ADULT_AGE else "adults")
        for name in names if row["total"] else ():
            groups.setdefault(name, []).append((row, result))
    metrics: Metrics = {}
    for name, members in sorted(groups.items()):
        pairs = [(result.op or 0, _parse_ratings(row, "total")[0]) for row, result in members]
        metrics[f"{name}: r OP with total"] = compute_pearson_r(pairs)
        metrics[f"{name}: mean OP minus total"] = _compute_mean([op - total for op, total in pairs])
        details = _compute_word_metrics(members) | _compute_phone_metrics(members)
        metrics |= {f"{name}: {key}": value for key, value in details.items()}
    return metrics
