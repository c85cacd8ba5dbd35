"""Tests the feedback HTML for each kind of take and result status."""

import re
from dataclasses import replace
from html import unescape
from uuid import uuid4

import pytest
from django.utils.html import strip_tags

from practice.content import load_content
from practice.takes.feedback import build_feedback_context, build_result_message
from practice.takes.feedback.gauges import Gauge
from practice.takes.models import Take
from scoring.assessment.contrast_records import ContrastRecord
from scoring.result import Result
from tools.support.takes import build_result

SENTENCE = "Het oude huis staat aan een rustige straat."


def build_scored_take(
    text, language="nl", result=None, kind="reading", drill="", other_word="", **options
):
    result = result or build_result(text, language, **options)
    fields = {"kind": kind, "drill": drill, "other_word": other_word, "status": result.status}
    return Take(client_id=uuid4(), text=text, language=language, result=result.to_dict(), **fields)


def render_feedback_html(*args, **options):
    return build_result_message(build_scored_take(*args, **options))["html"]


def render_feedback_text(*args, **options):
    without_ipa = re.sub(
        r'<span class="ipa">.*?</span>', "", render_feedback_html(*args, **options)
    )
    return " ".join(unescape(strip_tags(without_ipa)).split())


def test_feedback_shows_sentence_tips_scores_ranges_and_timeline_in_order():
    text = render_feedback_text(
        SENTENCE, substitutions={"œy": "ʌu"}, omitted="een", pause_before="staat"
    )
    expected = [
        "Het oude huis (sounded different) staat aan een (not heard) rustige straat.",
        "One word to work on.",
        "ui as in huis In “huis” it sounded like ou as in",
        load_content("nl").tip("œy", "ʌu")["en"],
        "Read every word een: not heard",
        "You paused before: staat",
        "OP 7.6 out of 10",
        "between 6.4 and 8.8",
        "SQ 7.1",
        "FL 8.4",
        "SR -0.8",
        "ROS 7.4 sounds a second Native speakers: 9.0 to 13.0. You were slower.",
        "TD 2.3 seconds Native speakers: 1.5 to 2.1. You took longer.",
        "LR -0.42 Native speakers: -0.60 to -0.10. You are in this range.",
        "Het oude huis Pause 0.8 s staat aan rustige straat",
        "Stress on “ou”. Your stress: not checked.",
    ]
    assert [part for part in expected if part not in text] == []
    positions = [text.index(part) for part in expected]
    assert positions == sorted(positions)


def test_feedback_context_has_at_most_three_tips_most_frequent_first():
    substitutions = {"œy": "ʌu", "aː": "ɑ", "ɦ": "", "ʏ": None}
    context = build_feedback_context(
        build_scored_take(SENTENCE, substitutions=substitutions, omitted="een", pause_before="huis")
    )
    assert [tip.sound.phone for tip in context["tips"]][:2] == ["aː", "ɦ"]
    assert (len(context["tips"]), context["omitted"], context["hesitations"]) == (3, [], [])
    assert context["tips"][0].drill.slug == "man-maan"


def test_pause_after_comma_is_not_reported_as_hesitation():
    assert "You paused" not in render_feedback_text("Ja, dat is goed.", pause_before="dat")


@pytest.mark.parametrize(("text", "language"), [("Dank je", "nl"), ("Thank you", "en")])
def test_feedback_labels_transferred_scores_as_estimates(text, language):
    label = "an estimate transferred from English and not yet checked against raters"
    assert (label in render_feedback_text(text, language)) is (language == "nl")


def test_unjudged_phones_are_shown_as_not_checked():
    text = render_feedback_text("ja ja", unjudged="j aː")
    assert "ja (not checked)" in text
    assert not re.search("no mistake|good", text, re.IGNORECASE)
    assert re.search(
        r"j as in \w+ good a aa as in \w+ not checked", render_feedback_text("ja ja", unjudged="aː")
    )


def test_flag_in_guessed_word_gives_caveat_and_no_tip():
    text = render_feedback_text("De snorfelplomp", substitutions={"ɔ": "oː"})
    assert "you may well be right" in text
    assert "to work on" not in text


def test_feedback_sentence_keeps_unspoken_tokens():
    assert render_feedback_text("Ja – nee").startswith("Ja – nee ")


def test_word_feedback_shows_phones_without_scores():
    text = render_feedback_text("huis", kind="word", substitutions={"ɦ": "", "œy": None})
    assert re.search("Not quite yet.* was left out.* was not clear.* good", text)
    assert "OP" not in text


@pytest.mark.parametrize(
    ("record", "chosen", "verdict"),
    [
        ((50, 50), "asked", "Yes, that sounded like “man”."),
        ((50, 50), "other", "That sounded more like “maan”."),
        ((50, 50), None, "Too close to call. Hardop could not tell which word it was."),
        (
            (5, 5),
            "other",
            "That sounded more like “maan”. Unchecked: Hardop may be wrong about these sounds.",
        ),
        ((50, 30), "other", "Compare yourself with the example."),
    ],
)
def test_drill_verdict_depends_on_contrast_record(monkeypatch, record, chosen, verdict):
    monkeypatch.setattr(
        "practice.takes.results.load_contrast_record", lambda *_: ContrastRecord(*record)
    )
    text = render_feedback_text(
        "man", kind="drill", drill="man-maan", other_word="maan", chosen=chosen
    )
    assert text == f"{verdict} Listen to yourself"


@pytest.mark.parametrize(
    ("status", "expected_advice"),
    [
        ("no_speech", "Check your microphone"),
        ("other_text", "try again from the start"),
        ("too_noisy", "quieter place"),
        ("error", "not your fault"),
    ],
)
def test_unscored_feedback_has_advice_and_audio_player(status, expected_advice):
    html = render_feedback_html(SENTENCE, result=Result("id", status))
    assert expected_advice in html
    assert "<audio" in html
    assert "Overall pronunciation" not in html


@pytest.mark.parametrize("kind", ["reading", "word"])
def test_feedback_escapes_html_in_words(kind):
    result = build_result("huis huis", substitutions={"œy": "ʌu"}, pause_before="huis")
    phones = tuple(replace(phone, letters="<x>") for phone in result.words[0].phones)
    words = tuple(replace(w, text='"><x>a', phones=phones) for w in result.words)
    assert "<x>" not in render_feedback_html(
        '"><x>a <x> "><x>a', result=replace(result, words=words), kind=kind
    )


@pytest.mark.parametrize("value", [-1000, 9, 11, 13, 1000])
def test_gauge_from_native_range_contains_value_and_centres_band(value):
    gauge = Gauge.from_native_range(value, (9, 13))
    assert 0 < gauge.position < 100
    assert gauge.band_start + gauge.band_width / 2 == pytest.approx(50)


@pytest.mark.parametrize(
    ("text", "kind"), [(SENTENCE, "reading"), ("huis", "word"), ("huis", "drill")]
)
def test_feedback_reports_a_truncated_start_instead_of_a_verdict(text, kind):
    result = build_result(text, "nl")
    first_word, *other_words = result.words
    phones = tuple(replace(phone, judged=False) for phone in first_word.phones)
    words = (replace(first_word, phones=phones, truncated=True), *other_words)
    feedback = render_feedback_text(text, result=replace(result, words=words), kind=kind)
    assert "The recording missed the start" in feedback
    assert ("Het (not checked)" in feedback) == (kind == "reading")
    assert not re.search("The word was heard|Too close to call|Compare yourself", feedback)
