import copy
import json
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from scoring.agreement import Estimate, Rating, compute_pooled_alpha
from scoring.assessment.calibration import (
    MIN_SPEAKERS,
    RatedItem,
    calibrate_regression,
)
from scoring.assessment.fit_validation import get_recorded_correlation, validate_fit
from scoring.assessment.measures import Measures
from scoring.assessment.regression import Interval, Norm, Norms, Regression, Scale, Term
from scoring.assessment.regression_file import parse_regression
from scoring.cli.formatting import format_result
from scoring.errors import InputError
from scoring.result import Result

SCALE = Scale(6, [Term("log_rate", 1, (-2, 2)), Term("lr", 0.5, (-2, 2))])
CURRENT = Regression(
    version="nl-test-1.0",
    model="nl-test-1",
    checked_scales=[],
    norms=Norms(30, (10, 60), {"log_rate": Norm(2, 0.1, 0.2), "lr": Norm(-1, 0, 0.3)}),
    scales=dict.fromkeys(["op", "sq", "fl"], SCALE),
    op_interval=Interval([4, 8], [1, 1], [1, 1]),
    native_op=[7, 8],
    provenance={"rated_languages": ["en"]},
)
HIGH_ALPHAS = dict.fromkeys(["op", "sq", "fl"], Estimate(16, 0.9))
MEASURES = Measures(2, 10, -1, 20, 0, {"log_rate": 2, "lr": -1, "omitted_share": 0})


def simulate_items(speaker_count, rating_function, noise=0.5, items_per_speaker=2, seed=0):
    """Return items rated `rating_function(log_rate, lr)`, plus Gaussian noise per speaker."""
    rng = np.random.default_rng(seed)
    items = []
    for speaker in range(speaker_count):
        speaker_means, speaker_effect = rng.uniform(-1.5, 1.5, 2), rng.normal(0, noise)
        for rate, lr in speaker_means + rng.normal(0, 0.1, (items_per_speaker, 2)):
            predictors = {"log_rate": rate, "lr": lr, "omitted_share": 0}
            rating = rating_function(rate, lr) + speaker_effect
            items.append(RatedItem(str(speaker), {"op": rating}, predictors, CURRENT.model))
    return items


def run_calibration(items, current=CURRENT, alphas=HIGH_ALPHAS):
    return calibrate_regression(
        items, current, alphas=alphas, version="school-1", provenance={"round": 3}
    )


def get_op_coefficients(regression):
    return {term.predictor: term.coefficient for term in regression.scales["op"].terms}


def test_calibrate_regression_recovers_coefficients_from_many_speakers():
    def compute_rating(rate, lr):
        return 5 + 0.4 * rate + 1.5 * lr

    calibration = run_calibration(simulate_items(600, compute_rating))
    new, comparison = calibration.regression, calibration.comparisons["op"]
    assert get_op_coefficients(new) == approx({"log_rate": 0.4, "lr": 1.5}, abs=0.08)
    assert (comparison.speakers, comparison.items, comparison.better) == (600, 1200, True)
    assert comparison.new.error == approx(0.5, abs=0.04)
    assert (comparison.current.bias, comparison.new.bias) == approx((1, 0), abs=0.1)
    is_covered = []
    for item in simulate_items(600, compute_rating, seed=1):
        low, high = new.op_interval.compute_bounds(new.predict_ratings(item.predictors)["op"])
        is_covered.append(low <= item.ratings["op"] <= high)
    assert np.mean(is_covered) == approx(0.8, abs=0.05)
    assert (new.norms, new.model, new.scales["sq"]) == (CURRENT.norms, CURRENT.model, SCALE)
    assert new.checked_scales == ["op"] and new.provenance["round"] == 3
    assert get_recorded_correlation(new) == comparison.new.correlation
    assert get_recorded_correlation(CURRENT) is None


def test_calibrate_regression_keeps_relative_weights_with_few_speakers():
    fits = [
        run_calibration(
            simulate_items(MIN_SPEAKERS, lambda rate, lr: 4 + rate + lr / 2, 0.45, seed=seed)
        ).regression
        for seed in range(15)
    ]
    assert np.mean([new.scales["op"].intercept for new in fits]) == approx(4, abs=0.25)
    assert np.mean([new.native_op for new in fits], axis=0) == approx([5, 6], abs=0.3)
    # The fit's prior stabilizes the coefficients. Without it, the likelihood ratio's (`lr`) share
    # of their sum has a standard deviation of about 0.1 across seeds.
    shares = [
        coefficients.get("lr", 0) / sum(coefficients.values())
        for coefficients in map(get_op_coefficients, fits)
    ]
    assert np.std(shares) < 0.05


def test_calibrate_regression_drops_term_whose_sign_would_flip():
    new = run_calibration(simulate_items(300, lambda rate, lr: 5 + rate - lr)).regression
    assert get_op_coefficients(new).keys() == {"log_rate"}
    new.check_compatibility(CURRENT)


def test_cross_validation_excludes_the_predicted_speaker():
    items = simulate_items(MIN_SPEAKERS, lambda rate, lr: 5 + rate, items_per_speaker=10)
    best = max(items, key=lambda item: item.ratings["op"]).speaker
    raised = [replace(i, ratings={"op": 10}) if i.speaker == best else i for i in items]
    before, after = (
        max(run_calibration(rated).comparisons["op"].points, key=lambda point: point[2])
        for rated in (items, raised)
    )
    assert after[:2] == approx(before[:2]) and after[2] > before[2] + 1


def test_calibrate_regression_reports_no_gain_over_correct_regression():
    calibration = run_calibration(simulate_items(30, lambda rate, lr: 6 + rate + lr / 2))
    assert not calibration.comparisons["op"].better


@pytest.mark.parametrize(
    ("speaker_count", "change", "message"),
    [
        (0, {}, "There are 0"),
        (11, {}, "at least 12 speakers. There are 11"),
        (12, {"ratings": {"op": 7}}, "ratings that differ"),
        (12, {"ratings": {"op": np.nan}}, "lacks"),
        (12, {"predictors": {"lr": 0}}, "lacks"),
        (12, {"model": "nl-test-2"}, "not for nl-test-2"),
    ],
)
def test_calibrate_regression_rejects_invalid_items(speaker_count, change, message):
    with pytest.raises(InputError, match=message):
        run_calibration(
            [
                replace(item, **change)
                for item in simulate_items(speaker_count, lambda a, b: 5 + a, items_per_speaker=5)
            ]
        )


def create_items(*scales):
    items = simulate_items(20, lambda rate, lr: 5 + rate + lr / 2, noise=0.2)
    return [replace(item, ratings=dict.fromkeys(scales, item.ratings["op"])) for item in items]


def serialize_without_checked_scales(regression):
    document = json.loads(regression.to_json()) | {"checked_against_raters": True}
    del document["checked_scales"]
    return json.dumps(document)


@pytest.mark.parametrize(
    ("inherited", "rated", "expected", "caveat"),
    [
        ([], ["op"], ("op",), "SQ, FL: estimate"),
        ([], ["op", "fl"], ("op", "fl"), "SQ: estimate"),
        ([], ["op", "sq", "fl"], ("op", "sq", "fl"), "LR "),
        (["op", "sq", "fl"], ["op"], ("op", "sq", "fl"), "LR "),
    ],
)
def test_calibrate_regression_adds_only_fitted_scales_to_checked_scales(
    inherited, rated, expected, caveat
):
    shipped = replace(CURRENT, checked_scales=inherited)
    new = run_calibration(create_items(*rated), shipped).regression
    result = Result("id", "scored", td=2, ros=10, lr=-1, **new.compute_result_fields(MEASURES))
    assert result.checked_scales == expected
    assert result.checked_against_raters is (len(expected) == 3)
    assert format_result(result).splitlines()[-1].startswith(caveat)
    legacy = parse_regression(serialize_without_checked_scales(new))
    assert validate_fit(legacy, shipped) == new


def test_validate_fit_inherits_checked_scales_for_legacy_file():
    first = run_calibration(create_items("op", "fl")).regression
    second = run_calibration(create_items("op"), first).regression
    assert import_regression(serialize_without_checked_scales(second)).checked_scales == [
        "op",
        "fl",
    ]


ASCENDING = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]


def compute_alphas(*scores_by_rater, scale="op"):
    return compute_pooled_alpha(
        Rating(str(index), "rater", {scale: score}, group=str(group))
        for group, scores in enumerate(scores_by_rater)
        for index, score in enumerate(scores)
        if score is not None
    )


@pytest.mark.parametrize(
    ("other_scores", "message"),
    [
        ([6, 9, 2, 7, 4, 8, 1, 5, 3, 6], "agree too little on OP: α is -0"),
        (ASCENDING[::-1], "agree too little on OP"),
        ([], "at least two raters"),
        ([7] * 10, "at least two raters"),
        (ASCENDING[:7], "8 recordings that every rater rated on OP. There are 7"),
        ([None] * 10 + ASCENDING, "There are 0"),
    ],
)
def test_calibrate_regression_rejects_insufficient_rater_agreement(other_scores, message):
    with pytest.raises(InputError, match=message):
        run_calibration(create_items("op"), alphas=compute_alphas(ASCENDING, other_scores))


def test_calibrate_regression_accepts_agreement_across_groups():
    alphas = compute_alphas(ASCENDING, ASCENDING, [7] * 10)
    assert run_calibration(create_items("op"), alphas=alphas).regression.checked_scales == ["op"]


@pytest.mark.parametrize("rating_function", [lambda rate, lr: 5, lambda rate, lr: 5 - rate - lr])
def test_calibrate_regression_rejects_low_correlation(rating_function):
    with pytest.raises(InputError, match="fitted OP does not follow the ratings"):
        run_calibration(simulate_items(30, rating_function))


def test_calibrate_regression_leaves_rejected_scale_unchanged_and_unchecked():
    items = [
        replace(item, ratings={**item.ratings, "fl": 11 - item.ratings["op"]})
        for item in create_items("op", "sq")
    ]
    calibration = run_calibration(items, alphas=HIGH_ALPHAS | {"sq": Estimate(16, -0.54)})
    new, reasons = calibration.regression, calibration.regression.provenance["rejected_scales"]
    assert (new.checked_scales, list(calibration.comparisons)) == (["op"], ["op"])
    assert new.scales["sq"] == new.scales["fl"] == SCALE
    assert (reasons["sq"]["code"], reasons["sq"]["params"]["alpha"]) == ("alpha_too_low", "-0.54")
    assert "does not follow" in reasons["fl"]["message"]


@pytest.mark.parametrize("scale", ["op", "sq"])
def test_validate_fit_rejects_low_recorded_correlation(scale):
    document = json.loads(run_calibration(create_items("op", "sq")).regression.to_json())
    document["provenance"]["agreement"][scale]["correlation"] |= {
        "value": 0.1,
        "interval": [-0.3, 0.5],
    }
    with pytest.raises(InputError, match=f"fitted {scale.upper()} does not follow"):
        import_regression(json.dumps(document))


def import_regression(text):
    return validate_fit(parse_regression(text), CURRENT)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_parse_regression_round_trips_in_each_encoding(encoding):
    new = run_calibration(simulate_items(20, lambda rate, lr: 5 + rate)).regression
    assert import_regression(new.to_json().encode(encoding)) == new


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "another version"),
        ('"model": "nl', '"model": "en', "fitted for en-test-1"),
        ('"mean": 2', '"mean": 3', "other native norms"),
        (
            '"intercept": 6',
            '"intercept": NaN',
            r"Expected `float` > -1000000.0 - at `\$.scales\[...\].intercept`",
        ),
        ('"intercept": 6', '"intercept": 600', "scales"),
        ('"coefficient": 1', '"coefficient": 1000', "scales"),
        ('"coefficient": 1', '"coefficient": -1', "does not allow"),
        ('"predictor": "lr"', '"predictor": "age"', "uses 'age'"),
        ('"version": "', '"version": "\\u001b', "version"),
        ('"en"', "1e999", "provenance"),
        ('"en"', '"\\u0000"', "provenance"),
        ('"en"', '{"\\ud800": 1}', "provenance"),
        ('"en"', "[" * 10 + "]" * 10, "provenance"),
        ('"usual_phones": 30', '"usual_phones": 30.5', "usual_phones"),
        ('"en"', "[" * 500 + "]" * 500, "provenance"),
        ("{", "[" * 50_000, "not a regression"),
        ("{", " " * 100_000 + "{", "not a regression"),
    ],
    ids=lambda value: value[:20],
)
def test_import_rejects_invalid_or_incompatible_file(old, new, message):
    with pytest.raises(InputError, match=message):
        import_regression(CURRENT.to_json().replace(old, new, 1))


@pytest.mark.parametrize("key", ["comment", "\ud800"])
def test_parse_regression_ignores_unknown_keys(key):
    assert parse_regression(json.dumps(json.loads(CURRENT.to_json()) | {key: 1})) == CURRENT


def test_parse_regression_accepts_provenance_at_the_depth_limit():
    regression = replace(CURRENT, provenance={"nested": json.loads("[" * 10 + "]" * 10)})
    assert parse_regression(regression.to_json()) == regression


def generate_json_paths(value, path=()):
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key)
            yield from generate_json_paths(part, (*path, key))


def test_import_of_corrupted_field_raises_or_returns_usable_regression():
    document = json.loads(CURRENT.to_json())
    rejected_count = 0
    for *parents, key in generate_json_paths(document):
        for invalid_value in [None, True, "\ud800", -7, 10**400, float("inf"), [], {}, ...]:
            container = damaged = copy.deepcopy(document)
            for parent in parents:
                container = container[parent]
            container[key] = invalid_value
            if invalid_value is ...:
                del container[key]
            try:
                regression = import_regression(json.dumps(damaged))
            except InputError as error:
                rejected_count += str(error).isprintable()
                continue
            rated = regression.compute_result_fields(MEASURES)
            assert 1 <= rated["op_interval"][0] <= rated["op"] <= rated["op_interval"][1] <= 10
            assert import_regression(regression.to_json().encode()) == regression
    assert rejected_count > 600
