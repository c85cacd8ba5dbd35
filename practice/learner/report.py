"""The test report: a speaker's scores for each of two sentence sets, and their mean."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from practice.regressions.checked_scales import is_op_checked
from practice.takes.feedback.gauges import build_gauges
from practice.takes.feedback.tips import build_tips
from practice.takes.feedback.words import annotate_words, build_legend_context
from scoring.assessment.rounding import remove_float_error
from scoring.result import ResultDict

Scores = Mapping[str, Any]
"""A `ResultDict`, or the measures and native ranges that `combine_results` returns."""
_Reducer = Callable[[str, list[Any]], Any]
SET_SIZE = 5
_MEASURES = ("op", "op_interval", "sq", "fl", "sr", "td", "ros", "lr")


def build_report(sentence_results: Sequence[ResultDict | None], language: str) -> dict[str, Any]:
    """Return the template context of the test report.

    `sentence_results` holds the results of the ten sentences in order, with None for a skipped one.
    """
    halves = sentence_results[:SET_SIZE], sentence_results[SET_SIZE:]
    sets = [list(filter(None, half)) for half in halves if any(half)]
    results = list(filter(None, sentence_results))
    set_scores = [combine_results(set_results) for set_results in sets]
    regressions = {result["regression"] for result in results}
    speaker_scores = _average_sets(set_scores) | {
        "checked_against_raters": all(result["checked_against_raters"] for result in results),
        # `checked_scales` names the scores that were validated against human raters. List only "op"
        # (overall pronunciation) here: for "sq" and "fl", the template looks that up from the
        # regression versions in `regressions`.
        "checked_scales": ["op"] if all(map(is_op_checked, results)) else [],
        "regressions": regressions,
        "regression": results[0]["regression"] if len(regressions) == 1 else None,
    }
    sentences = [
        [(result, annotate_words(result, language)) for result in set_results]
        for set_results in sets
    ]
    all_words = [word for rows in sentences for _, words in rows for word in words]
    return {
        "result": speaker_scores,
        "mixed": len(regressions) > 1,
        "skipped_count": len(sentence_results) - len(results),
        "gauges": build_gauges(speaker_scores),
        "sets": list(zip(set_scores, sentences, strict=True)),
        **build_legend_context(all_words),
        "tips": build_tips(results, language),
        "model_versions": sorted({result["model"] for result in results if result["model"]}),
    }


def combine_results(results: Sequence[Scores]) -> dict[str, Any]:
    """Combine the results of several sentences into the scores of one long utterance.

    Total duration (`td`) is summed. Rate of speech (`ros`) and likelihood ratio (`lr`) are averaged
    with `td` as the weight, and the other measures are averaged without weights.
    """
    durations = [result["td"] for result in results]

    def reduce_values(name: str, values: list[Any]) -> Any:
        # Return a single value directly: np.average has a large overhead per call, and creating a
        # rating round calls this for thousands of single-sentence items.
        if len(values) == 1:
            return values[0]
        if name == "td":
            return np.sum(values, axis=0).tolist()
        weights = durations if name in ("ros", "lr") else None
        return np.average(values, axis=0, weights=weights).tolist()

    return _reduce_measures(results, reduce_values)


def _average_sets(sets: Sequence[Scores]) -> dict[str, Any]:
    return _reduce_measures(sets, lambda _, values: np.mean(values, axis=0).tolist())


def _reduce_measures(results: Sequence[Scores], reducer: _Reducer) -> dict[str, Any]:
    """Combine each measure across `results` with `reducer(name, values)`.

    The native speakers' reference ranges in `result["native"]` are combined in the same way.
    """
    all_ranges = [result["native"] for result in results]
    native_ranges = (
        {name: reducer(name, [ranges[name] for ranges in all_ranges]) for name in all_ranges[0]}
        if all(all_ranges)
        else None
    )
    scores = {name: reducer(name, [result[name] for result in results]) for name in _MEASURES}
    scores |= {name: remove_float_error(scores[name]) for name in ("op", "sq", "fl", "sr")}
    return scores | {"native": native_ranges}
