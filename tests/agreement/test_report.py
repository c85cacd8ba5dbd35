"""Tests that the agreement report recovers simulated raters' parameters or explains why not."""

import json
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from scoring.agreement import (
    SCALES,
    MachineScores,
    Plan,
    Rating,
    analyse_ratings,
    compute_consensus,
)
from scoring.agreement.formatting import FINDING_TEMPLATES, REASON_LABELS, format_report
from scoring.agreement.report import FindingCode
from scoring.agreement.statistics import Reason, compute_cronbach_alpha, estimate_correlation


@pytest.fixture(scope="module")
def large_experiment(make_experiment):
    return make_experiment(1200, 1, Plan(overlap=600, repeats=500, anchors=5))


@pytest.fixture(scope="module")
def report(large_experiment):
    return analyse_ratings(large_experiment.ratings, large_experiment.scores)


def get_true_scores(simulation, scale):
    return np.array([scores[scale] for scores in simulation.true_scores.values()])


def build_ratings(**raters):
    return [
        Rating(str(item), rater, {"op": score})
        for rater, scores in raters.items()
        for item, score in enumerate(scores)
    ]


def filter_findings(report, code):
    return [finding for finding in report.findings if finding.code == code]


def test_analyse_ratings_recovers_bias_noise_and_reliability(large_experiment, report):
    for row in report.intrarater:
        assert row.bias == approx(large_experiment.bias[row.rater], abs=0.1)
        assert row.noise == approx(large_experiment.noise[row.rater], rel=0.1)
    for row in report.interrater:
        signal = get_true_scores(large_experiment, row.scale).var()
        noise = (
            sum(large_experiment.noise[rater] ** 2 for rater in large_experiment.groups[row.group])
            / 9
        )
        assert row.alpha.value == approx(signal / (signal + noise), abs=0.02)
        assert row.without_natives.value < row.alpha.value


def test_standard_scores_remove_rater_bias(large_experiment, report):
    for row in report.between_groups:
        assert row.standardised.observed.value > row.raw.observed.value + 0.05
    assert len(filter_findings(report, "standardising_helps")) == 4
    biased = compute_consensus(
        rating for rating in large_experiment.ratings if rating.group == "st"
    )
    errors = np.array(
        [
            biased[item_id]["op"] - expected["op"]
            for item_id, expected in large_experiment.true_scores.items()
        ]
    )
    assert abs(errors.mean()) < 0.05
    assert errors.std() < 0.6


def test_attenuation_correction_recovers_true_correlation(make_experiment):
    crossed = make_experiment(800, 1, Plan(overlap=800, repeats=0, anchors=0))
    rows = analyse_ratings(crossed.ratings).between_scales
    correlation = next(r for r in rows if (r.group, r.scales) == ("st", ("op", "fl"))).correlation
    expected = np.corrcoef(get_true_scores(crossed, "op"), get_true_scores(crossed, "fl"))[0, 1]
    assert correlation.corrected.value == approx(expected, abs=0.02)
    assert correlation.observed.value < expected - 0.05


def test_findings_name_the_simulated_predictors(report):
    assert {f.subjects for f in filter_findings(report, "closest_to_op")} == {("fl",)}
    assert {f.subjects for f in filter_findings(report, "best_measure")} == {("ros",)}
    significant_measures = {f.subjects[0] for f in filter_findings(report, "adds_to_ros")}
    assert "sounds" in significant_measures and "lr" not in significant_measures
    assert [step.predictor for step in report.stepwise[0].steps[:2]] == ["ros", "sounds"]


def test_confidence_intervals_have_95_percent_coverage():
    tables = np.random.default_rng(0).multivariate_normal([0] * 3, np.eye(3) + 1, (1000, 20))
    for expected, estimates in [
        (0.75, [compute_cronbach_alpha(table) for table in tables]),
        (0.5, [estimate_correlation(table[:, :2]) for table in tables]),
    ]:
        is_covered = [e.interval[0] <= expected <= e.interval[1] for e in estimates]
        assert np.mean(is_covered) == approx(0.95, abs=0.02)


def test_analyse_ratings_reports_and_excludes_constant_rater():
    others = build_ratings(a=[1, 3, 5, 7, 9], b=[2, 3, 6, 6, 10])
    scores = {str(n): MachineScores(ros=ros) for n, ros in enumerate([5, 7, 6, 9, 11])}
    report = analyse_ratings(others + build_ratings(c=[7] * 5) * 2, scores)
    (row,) = report.interrater
    assert (row.alpha.value, row.alpha.reason) == (None, "constant_rater")
    assert report.intrarater[2].alpha.reason == "constant_rater"
    assert [f.subjects for f in filter_findings(report, "constant_rater")] == [("c",)]
    assert report.machine == analyse_ratings(others, scores).machine
    assert compute_consensus(others + build_ratings(c=[7] * 5)) == compute_consensus(others)


@pytest.mark.parametrize(
    ("raters", "reason"),
    [
        ({"a": [1, 5, 9, 3]}, "one_rater"),
        ({"a": [1, 5, 9, 3], "b": [2, 6]}, "too_little_data"),
        ({"a": [0.1, 0.2, 0.3], "b": [0.7, 0.6, 0.5]}, "no_variation"),
    ],
)
def test_analyse_ratings_gives_reason_for_missing_alpha(raters, reason):
    report = analyse_ratings(build_ratings(**raters))
    assert report.interrater[0].alpha.reason == reason
    assert report.to_dict()["interrater_alpha"] == {"op": None}
    assert REASON_LABELS[reason] in format_report(report)


def test_analyse_ratings_uses_raw_scores_without_overlap():
    disjoint_ratings = [replace(r, id=r.rater + r.id) for r in build_ratings(a=[1, 2, 3], b=[4, 5])]
    report = analyse_ratings(
        disjoint_ratings, {r.id: MachineScores(td=-r.scores["op"]) for r in disjoint_ratings}
    )
    assert not report.interrater[0].standardised
    assert report.machine[0].correlation.observed.value == approx(-1)
    assert report.machine[0].correlation.corrected.reason == "no_reliability"
    assert report.stepwise[0].reason == "too_little_data"
    assert [f.subjects for f in filter_findings(report, "small_overlap")] == [("b",)]


def test_formatting_defines_text_for_every_finding_and_reason():
    assert set(FINDING_TEMPLATES) == set(get_args(FindingCode))
    assert set(REASON_LABELS) == set(get_args(Reason))


item_ids = st.integers(0, 12).map(str)
score_values = st.sampled_from([1, 2, 5.1])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(
        st.builds(
            Rating,
            item_ids,
            st.sampled_from(["a", "\x1b[2Jb"]),
            st.dictionaries(st.sampled_from(SCALES[:2]), score_values),
            group=st.sampled_from("gh"),
            native=st.booleans(),
        ),
        max_size=60,
    ),
    st.dictionaries(
        item_ids, st.builds(MachineScores, score_values, score_values, st.none() | score_values)
    ),
)
@pytest.mark.filterwarnings("error")
def test_analyse_ratings_returns_serialisable_report_for_any_input(generated_ratings, scores):
    report = analyse_ratings(generated_ratings, scores)
    json.dumps(report.to_dict(), allow_nan=False)
    assert "\x1b" not in format_report(report)


@pytest.mark.filterwarnings("error")
def test_stepwise_regression_rejects_collinear_measure():
    values = [1, 4, 2, 8, 5, 7, 3, 9, 6, 10, 2, 5]
    scores = {str(n): MachineScores(td=-2 * x, ros=x, lr=0) for n, x in enumerate(values)}
    report = analyse_ratings(build_ratings(a=values, b=values), scores)
    first, second = report.stepwise[0].steps
    assert (first.multiple_r, first.adds, second.adds) == (approx(1), True, False)
    assert filter_findings(report, "nothing_adds_to_ros")
