"""Tests that the codes of `InputError` and their translations are consistent."""

import ast
import pickle
import re
from collections import defaultdict
from pathlib import Path

import pytest
from django.utils import translation

import practice
import scoring
from practice.classes.roster_parser import parse_roster
from practice.core.input_errors import TRANSLATIONS, translate_input_error
from scoring.errors import InputError
from scoring.tables import write_xlsx


@pytest.fixture(scope="module")
def parameters_by_code():
    """Map each literal `code` to the parameter names of every `InputError` call that has it."""
    calls = defaultdict(list)
    for package in practice, scoring:
        for path in Path(package.__file__).parent.rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Call) and ast.unparse(node.func) == "InputError":
                    keywords = {keyword.arg: keyword.value for keyword in node.keywords}
                    if isinstance(code := keywords.pop("code", None), ast.Constant):
                        calls[code.value].append(set(keywords))
    return calls


def test_raised_codes_equal_translated_codes(parameters_by_code):
    assert set(parameters_by_code) == set(TRANSLATIONS)


@pytest.mark.parametrize("code", TRANSLATIONS)
def test_every_call_passes_the_parameters_of_its_translation(parameters_by_code, code):
    expected = set(re.findall(r"%\((\w+)\)", str(TRANSLATIONS[code])))
    assert {frozenset(names) for names in parameters_by_code[code]} == {frozenset(expected)}


def test_translate_input_error_uses_code_and_ignores_message():
    error = InputError("Any message.", code="audio_too_long", minutes=3)
    with translation.override("nl"):
        assert "langer dan 3 minuten" in translate_input_error(error)
        assert translate_input_error(InputError("100% without a code.")) == "100% without a code."


def test_input_error_keeps_code_and_params_when_pickled():
    error = pickle.loads(pickle.dumps(InputError("Too long.", code="audio_too_long", minutes=3)))
    assert (str(error), error.code, error.params) == ("Too long.", "audio_too_long", {"minutes": 3})


def test_read_roster_names_the_column_limit():
    workbook = write_xlsx(["Name", *(f"Test {index}" for index in range(299))], [])
    with translation.override("en"), pytest.raises(InputError, match="more than 256 columns"):
        parse_roster(workbook)
