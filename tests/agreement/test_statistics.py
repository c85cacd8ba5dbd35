"""Compares the report's statistics with pandas, pingouin, SciPy and statsmodels."""

import numpy as np
import pandas as pd
import pingouin
import pytest
from pytest import approx
from scipy.stats import pearsonr
from statsmodels.regression.linear_model import OLS

from scoring.agreement import analyse_ratings


@pytest.fixture(scope="module")
def report(paper_sized_experiment):
    return analyse_ratings(paper_sized_experiment.ratings, paper_sized_experiment.scores)


class Reference:
    def __init__(self, experiment):
        self.frame = experiment.to_data_frame()
        self.items = self.frame.groupby("id")[["speaker", "native"]].first()
        self.machine = pd.DataFrame({id: vars(s) for id, s in experiment.scores.items()}).T

    def pivot_first_scores(self, group, scale):
        frame = self.frame
        first = frame[(frame.group == group) & (frame.scale == scale) & (frame.repetition == 0)]
        return first.pivot(index="id", columns="rater", values="score")

    def average_by_speaker(self, values):
        return values.astype(float).groupby(self.items.speaker).mean()

    def compute_speaker_scores(self, group, scale, standardised=True):
        wide = self.pivot_first_scores(group, scale)
        if standardised:
            wide = (wide - wide.dropna().mean()) / wide.dropna().std()
        return self.average_by_speaker(wide.mean(axis=1))

    def compute_reliability(self, group, scale):
        return pingouin.cronbach_alpha(
            self.average_by_speaker(self.pivot_first_scores(group, scale).dropna())
        )[0]


@pytest.fixture(scope="module")
def reference(paper_sized_experiment):
    return Reference(paper_sized_experiment)


def assert_alpha_matches(estimate, table):
    alpha, interval = pingouin.cronbach_alpha(table)
    assert (estimate.n, estimate.value) == (len(table), approx(alpha))
    assert estimate.interval == approx(interval, abs=0.001)


def assert_correlation_matches(actual, x, y, reliability):
    expected = pearsonr(x, y)
    numbers = np.array([expected.statistic, *expected.confidence_interval()])
    assert [actual.observed.value, *actual.observed.interval] == approx(numbers)
    corrected = (numbers / reliability**0.5).clip(-1, 1)
    assert [actual.corrected.value, *actual.corrected.interval] == approx(corrected)
    assert actual.observed.n == len(x)
    assert np.array(actual.points) == approx(np.array(sorted(zip(x, y, strict=True))))


def test_intrarater_rows_match_reference(report, reference):
    assert len(report.intrarater) == 6 * 4
    for row in report.intrarater:
        frame = reference.frame
        rater_rows = frame[(frame.rater == row.rater) & (frame.scale == row.scale)]
        repeat_pairs = rater_rows.pivot(index="id", columns="repetition", values="score").dropna()
        assert_alpha_matches(row.alpha, repeat_pairs)
        assert row.noise == approx(repeat_pairs.var(axis=1).mean() ** 0.5)
        overlap = reference.pivot_first_scores(row.group, row.scale).dropna()
        assert row.bias == approx((overlap[row.rater] - overlap.mean(axis=1)).mean())
        others = overlap.drop(columns=row.rater).mean(axis=1)
        assert row.with_others.value == approx(overlap[row.rater].corr(others))


def test_interrater_rows_match_reference(report, reference):
    assert len(report.interrater) == 2 * 4
    for row in report.interrater:
        overlap = reference.pivot_first_scores(row.group, row.scale).dropna()
        assert_alpha_matches(row.alpha, overlap)
        assert_alpha_matches(row.without_natives, overlap[~reference.items.native[overlap.index]])


def test_group_correlations_match_reference(report, reference):
    assert len(report.between_groups) == 4
    for row in report.between_groups:
        reliability = np.prod(
            [reference.compute_reliability(group, row.scale) for group in row.groups]
        )
        for standardised, actual in enumerate([row.raw, row.standardised]):
            x, y = (
                reference.compute_speaker_scores(group, row.scale, standardised)
                for group in row.groups
            )
            assert_correlation_matches(actual, x, y, reliability)


def test_scale_correlations_match_reference(report, reference):
    assert len(report.between_scales) == 2 * 6
    for row in report.between_scales:
        reliability = np.prod(
            [reference.compute_reliability(row.group, scale) for scale in row.scales]
        )
        x, y = (reference.compute_speaker_scores(row.group, scale) for scale in row.scales)
        assert_correlation_matches(row.correlation, x, y, reliability)


def test_machine_correlations_match_reference(report, reference):
    assert len(report.machine) == 2 * 4 * 4
    for row in report.machine:
        if row.measure == "predicted" and row.scale != "op":
            assert row.correlation.observed.reason == "too_little_data"
            continue
        x = reference.average_by_speaker(reference.machine[row.measure.replace("predicted", "op")])
        y = reference.compute_speaker_scores(row.group, row.scale)
        assert_correlation_matches(
            row.correlation, x, y, reference.compute_reliability(row.group, row.scale)
        )


def test_analyse_ratings_computes_reliability_over_speaker_means(make_experiment):
    many_sets = make_experiment(12, 8)
    row = analyse_ratings(many_sets.ratings).interrater[0]
    assert (row.alpha.n, row.reliability.n) == (26, 12)
    assert row.reliability.value == approx(Reference(many_sets).compute_reliability("ph", "op"))


def test_stepwise_regression_matches_statsmodels(report, reference):
    fit = report.stepwise[1]
    data = reference.average_by_speaker(reference.machine[["td", "ros", "lr", "sounds"]])
    data = data.assign(op=reference.compute_speaker_scores(fit.group, "op"), one=1)

    def fit_ols(names):
        return OLS(data.op, data[["one", *names]]).fit()

    def assert_step_matches(step, covariates):
        full = fit_ols([*covariates, step.predictor])
        assert step.multiple_r == approx(full.rsquared**0.5)
        assert step.added_r_squared == approx(full.rsquared - fit_ols(covariates).rsquared)
        assert step.p == approx(full.pvalues[step.predictor], rel=1e-5)
        if covariates:
            partial = pingouin.partial_corr(data, step.predictor, "op", covariates).iloc[0]
            assert step.partial.value == approx(partial["r"])
            assert step.partial.interval == approx(partial.filter(like="CI95").iloc[0], abs=0.006)

    order = [step.predictor for step in fit.steps]
    assert len(order) == 4
    for n, step in enumerate(fit.steps):
        assert step.predictor == max(order[n:], key=lambda x: fit_ols([*order[:n], x]).rsquared)
        assert_step_matches(step, order[:n])
    assert len(fit.after_ros) == 3
    for step in fit.after_ros:
        assert_step_matches(step, ["ros"])
