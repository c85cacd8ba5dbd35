"""Tests that pages, exports and terminal output round scores identically."""

from django.template.defaultfilters import floatformat
from django.utils import translation

from scoring.assessment.rounding import round_score
from scoring.cli.formatting import format_result, format_result_line
from tools.support.takes import build_result


def test_round_score_equals_floatformat_for_every_stored_value():
    values = [hundredths / 100 for hundredths in range(-500, 1001)]
    with translation.override("en"):
        expected = [float(floatformat(value, 1)) for value in values]
    assert [round_score(value) for value in values] == expected


def test_cli_formatting_rounds_half_up():
    result = build_result("Ja hoor", op=7.25)
    assert "OP 7.3" in format_result_line(result)
    assert "OP      7.3" in format_result(result)
