"""A word retry, from the fields in a reading's word panel to the scoring options and feedback."""

import re
from html import unescape
from uuid import uuid4

import pytest
from django.contrib.auth.models import AnonymousUser
from django.utils.html import strip_tags

from practice.core.errors import RequestError
from practice.takes.feedback import build_result_message
from practice.takes.models import Take
from practice.takes.protocol import build_take
from practice.takes.scorers import load_scoring_options
from scoring.assessment.substitutions import Substitution
from scoring.errors import InputError
from scoring.language import load_language
from tools.support.takes import build_result

pytestmark = pytest.mark.django_db


def build_reading(text, language="nl", corrections=None, **options):
    result = build_result(text, language, **options).to_dict()
    fields = {"text": text, "language": language, "corrections": corrections or {}}
    return Take(client_id=uuid4(), status="scored", result=result, **fields)


def build_retry(reading, word_index):
    """Return the take that the recorder sends from the panel of the word at `word_index`."""
    html = build_result_message(reading)["html"]
    attributes = re.search(f'<template id="word-{word_index}"(.*?)>', html)[1]
    fields = {key: unescape(value) for key, value in re.findall(r'data-(\w+)="(.*?)"', attributes)}
    return build_take({"id": uuid4(), **fields}, AnonymousUser())


def list_accepted_phones(retry):
    (word,) = load_scoring_options(retry)["words"]
    return [" ".join(variant.phones) for variant in word.pronunciations]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("nl", "Het kost € 5,50."),
        ("nl", "Dat is € 3 miljoen voor 5 m op 1 mei."),
        ("en", "It costs $ 5 million, or $2 billion for 5 m on May 1."),
        ("en", "THE US IS BIG"),
    ],
)
def test_retry_expects_the_phones_and_letters_that_each_word_panel_shows(language, text):
    reading = build_reading(text, language)
    for index, word in enumerate(reading.result["words"]):
        retry = build_retry(reading, index)
        (expected_word,) = load_scoring_options(retry)["words"]
        variant = expected_word.pronunciations[0]
        assert retry.kind == Take.Kind.WORD
        assert list(zip(variant.phones, variant.letters, strict=True)) == [
            (phone["phone"], phone["letters"]) for phone in word["phones"]
        ]


def test_word_panel_shows_and_plays_the_contextual_spoken_form():
    html = build_result_message(build_reading("Het kost € 5,50."))["html"]
    titles = re.findall(r'<h2 id="word-title".*?>(.*?)</h2>', html)
    assert titles == ["Het", "kost", "€ (vijf)", "5,50 (euro vijftig)"]
    assert 'data-say="vijf"' in html and 'data-say="€"' not in html


@pytest.mark.parametrize(("token", "word_index"), [("kost", 1), ("€", 2)])
def test_retry_uses_the_correction_of_the_reading_without_its_prompt(token, word_index):
    reading = build_reading("Het kost € 5,50.", corrections={token: "k ɔ s / f i f"})
    assert list_accepted_phones(build_retry(reading, word_index)) == ["k ɔ s", "f i f"]


def test_retry_accepts_an_assimilated_pronunciation_in_addition_to_the_isolated_ones():
    reading = build_reading("op de")
    isolated_phones = list_accepted_phones(build_retry(reading, 0))
    reading.result["words"][0]["phones"][-1]["phone"] = "b"
    assert list_accepted_phones(build_retry(reading, 0)) == [*isolated_phones, "ɔ b"]


def test_retry_uses_the_token_if_the_stored_result_has_other_tokens_than_the_text():
    reading = build_reading("het huis")
    reading.text = "het oude huis"
    assert build_retry(reading, 1).text == "huis"


@pytest.mark.parametrize(
    ("fields", "expected_error"),
    [
        ({"phones": "h q s"}, InputError),
        ({"phones": "ɦ œy s /"}, InputError),
        ({"phones": "ɦ | s"}, InputError),
        ({"phones": "s " * 200}, RequestError),
        ({"phones": "ɦ œy s", "text": "het huis"}, RequestError),
        ({"flagged": "q>s"}, InputError),
        ({"flagged": "s>s>s"}, InputError),
        ({"flagged": ">"}, InputError),
        ({"flagged": "s " * 60}, RequestError),
        ({"flagged": "s", "text": "het huis"}, RequestError),
    ],
)
def test_build_take_rejects_invalid_retry_fields(fields, expected_error):
    with pytest.raises(expected_error):
        build_take({"id": uuid4(), "language": "nl", "text": "huis"} | fields, AnonymousUser())


def test_retry_is_scored_against_the_errors_that_the_panel_shows():
    reading = build_reading("het huis staat", substitutions={"ɦ": "", "œy": "ʌu", "s": None})
    assert load_scoring_options(build_retry(reading, 1))["substitutions"] == [
        Substitution("ɦ", ""),
        Substitution("œy", "ʌu"),
        Substitution("s", None),
    ]
    assert load_scoring_options(build_retry(build_reading("het huis"), 1))["substitutions"] == []


def test_retry_keeps_the_first_errors_of_a_word_with_more_than_fit_in_the_field():
    substitutions = dict.fromkeys(load_language("nl").consonants, "aː")
    text = "arbeidsongeschiktheidsverzekeringsmaatschappijbelangenwet"
    retry = build_retry(build_reading(f"de {text}", substitutions=substitutions), 1)
    assert load_scoring_options(retry)["substitutions"][0] == Substitution("r", "aː")


@pytest.mark.parametrize(
    ("flagged", "options", "expected_outcome"),
    [
        ("œy>ʌu", {"chosen": "asked"}, "Yes, you fixed it."),
        ("œy>ʌu", {"unjudged": "œy"}, "Too close to call."),
        ("œy>ʌu", {"chosen": "other", "substitutions": {"œy": "ʌu"}}, "Not quite yet."),
        ("œy>ʌu", {"chosen": "asked", "substitutions": {"s": "ʃ"}}, "Not quite yet."),
        ("", {}, "No mistakes heard."),
    ],
)
def test_retry_feedback_says_fixed_only_if_the_word_was_chosen(flagged, options, expected_outcome):
    fields = {"id": uuid4(), "language": "nl", "text": "huis", "flagged": flagged}
    retry = build_take(fields, AnonymousUser())
    retry.result = build_result("huis", **options).to_dict()
    assert strip_tags(build_result_message(retry)["html"]).strip().startswith(expected_outcome)
