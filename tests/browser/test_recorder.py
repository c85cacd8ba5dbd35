"""Tests the recorder from microphone to feedback, for readings, drills and the assessment."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from practice.prompts.models import Kind, Prompt
from practice.prompts.queries import get_library_prompts
from practice.takes.models import Take
from practice.takes.services import save_result
from scoring.assessment.contrast_records import ContrastRecord
from scoring.scorer import score_file
from scoring.text import pronounce
from tools.support.takes import add_take, build_result
from tools.synthesize_test_recordings import synthesize_pcm

# Records the maximum number of highlighted words and the distinct level meter values in `observed`.
OBSERVE_RECORDER = """() => {
  window.observed = { readCount: 0, levels: new Set() };
  new MutationObserver(() => {
    const readCount = document.querySelectorAll(".spoken.read").length;
    observed.readCount = Math.max(observed.readCount, readCount);
    observed.levels.add(document.querySelector(".level").style.getPropertyValue("--level"));
  }).observe(document.body, { attributes: true, subtree: true });
}"""


def play_and_get_duration(page):
    play = "async audio => { await audio.play(); audio.pause(); return audio.duration }"
    return page.locator("audio").evaluate(play)


def test_anonymous_take_by_keyboard_stops_automatically_and_is_not_stored(
    open_page, microphone, settings
):
    page = open_page()
    page.goto("/")
    page.get_by_role("link", name="Practise Dutch").press("Enter")
    text = page.locator(".script").inner_text()
    microphone.set_samples(synthesize_pcm(text, "nl"))
    page.wait_for_load_state()
    page.evaluate(OBSERVE_RECORDER)

    # The first take must stop automatically: the test does not press Stop.
    page.get_by_role("button", name="Record", exact=True).press("Enter")
    expect(page.get_by_role("group", name="Feedback")).to_be_focused()
    assert page.evaluate("observed.readCount") > 0
    assert page.evaluate("observed.levels.size") > 3
    expect(page.locator(".scored-text .word")).to_have_text(text.split())
    expect(page.get_by_text("not yet checked against raters")).to_be_visible()
    expect(page.get_by_role("button", name="Try again")).to_be_in_viewport()
    assert play_and_get_duration(page) > 1

    # The second take is silent and stopped manually. It must show no feedback from the first.
    microphone.set_samples(0 * synthesize_pcm(text, "nl"))
    expect(page.get_by_role("button", name="Try again")).to_be_enabled()
    page.get_by_role("button", name="Try again").press("Enter")
    expect(page.get_by_role("timer")).not_to_have_text("0:00")
    expect(page.get_by_role("button", name="Stop")).to_be_focused()
    expect(page.locator("#op, .marked, .spoken.read")).to_have_count(0)
    page.keyboard.press("Space")
    expect(page.get_by_text("No speech was heard")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("hears almost nothing")

    assert not Take.objects.exists()
    assert not settings.MEDIA_ROOT.exists()


def test_signed_in_take_matches_file_scoring_and_can_be_deleted(open_page, record_speech, learner):
    text = "The children are playing in the garden today."
    page = open_page(learner, locale="nl-NL")
    page.goto("/en/own-text/")
    page.get_by_label("Tekst:").fill(text)
    page.get_by_role("button", name="Oefen deze tekst").click()
    record_speech(page, text, "en")
    expect(page.get_by_text("Bewaard bij je pogingen")).to_be_visible()

    take, words = learner.takes.get(), pronounce(text, "en")
    file_result = score_file(take.recording.path, words, "en", str(take.client_id))
    assert take.result == json.loads(json.dumps(file_result.to_dict()))
    # A wrong sample rate would scale the total duration (TD) of the take.
    expected_seconds = len(synthesize_pcm(text, "en").nonzero()[0]) / 16_000
    assert take.td == pytest.approx(expected_seconds, rel=0.25)

    page.get_by_role("link", name="Pogingen", exact=True).click()
    page.get_by_role("link", name=text).click()
    expect(page.locator("#op")).to_have_text(re.compile(r"\d,\d"))
    assert play_and_get_duration(page) > take.td
    page.get_by_role("link", name="Verwijderen").click()
    page.get_by_role("button", name="Verwijderen").click()
    expect(page.get_by_text("zijn verwijderd")).to_be_visible()
    assert not Path(take.recording.path).exists()


def test_word_dialog_shows_phones_plays_segment_and_scores_retry(
    open_page, record_speech, learner, waiting_take
):
    page = open_page(learner)
    page.goto(waiting_take.get_absolute_url())
    expect(page.get_by_text("waiting for its scores")).to_be_visible()
    waiting_take.result = build_result(waiting_take.text, substitutions={"œy": "ʌu"}).to_dict()
    save_result(waiting_take)

    word = page.get_by_role("button", name="huis (sounded different)")
    word.click()
    dialog = page.get_by_role("dialog", name="huis")
    expect(dialog).to_contain_text(
        re.compile(r"ui as in huis\s+sounded like ou"), use_inner_text=True
    )
    expect(dialog.get_by_text("/œy/")).to_be_hidden()
    dialog.get_by_role("button", name="Show IPA").click()
    expect(dialog.get_by_text("/œy/")).to_be_visible()

    with page.expect_console_message() as pause_event:
        page.locator("audio").evaluate(
            "a => { a.onpause = () => console.log(a.played.start(0), a.ended) }"
        )
        dialog.get_by_role("button", name="You", exact=True).click()
    start, ended = (argument.json_value() for argument in pause_event.value.args)
    assert start == pytest.approx(waiting_take.result["words"][2]["start"], abs=0.1)
    assert not ended

    record_speech(dialog, "huis")
    expect(dialog.get_by_role("group", name="Feedback").get_by_role("listitem")).to_have_count(3)
    retry = learner.takes.get(kind=Take.Kind.WORD)
    assert (retry.text, retry.status, retry.op) == ("huis", "scored", None)
    assert retry.other_word == "œy>ʌu"
    page.keyboard.press("Escape")
    expect(word).to_be_focused()


def test_drill_shows_outcome_for_each_word_of_pair(open_page, record_speech, learner, monkeypatch):
    monkeypatch.setattr(
        "practice.takes.results.load_contrast_record", lambda *_: ContrastRecord(9, 9)
    )
    page = open_page(learner)
    page.goto("/nl/pairs/")
    page.get_by_role("link", name="man – maan").click()
    expected_texts = {"asked": "Yes, that sounded", "other": "more like", None: "Too close to call"}
    for target_word in ("maan", "man"):
        recorder = page.get_by_role("group", name=target_word, exact=True)
        record_speech(recorder, "maan")
        outcome = recorder.locator(".outcome")
        expect(outcome).to_be_visible()
        expect(outcome).to_contain_text(
            expected_texts[learner.takes.get(text=target_word).result["chosen"]]
        )
    # The takes for the two words of the minimal pair have the same audio, so they cannot both be
    # classified as the requested word ("asked").
    assert [take.result["chosen"] for take in learner.takes.all()] != ["asked", "asked"]
    page.get_by_role("link", name="Next pair").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Pair 2")


def test_anonymous_assessment_produces_printable_report(open_page, record_speech, monkeypatch):
    monkeypatch.setattr("tools.synthesize_test_recordings.WORDS_PER_MINUTE", 185)
    page = open_page()
    page.goto("/en/test/")
    page.get_by_role("link", name="Start the test").click()
    for number, prompt in enumerate(get_library_prompts("en", Kind.TEST), 1):
        expect(page.get_by_role("heading", level=1)).to_contain_text(f"Sentence {number} of 10")
        record_speech(page, prompt.text, "en")
        page.get_by_role("button", name="Next").click()
    expect(page.get_by_role("heading", name="Test report")).to_be_visible()
    assert 1 <= float(page.locator("#op").get_attribute("value")) <= 10
    expect(page.locator("tbody tr")).to_have_count(10)
    page.emulate_media(media="print")
    expect(page.locator("nav:visible, button:visible")).to_have_count(0)
    expect(page.locator("#op")).to_be_visible()
    assert not Take.objects.exists()


def test_interrupted_assessment_resumes_at_next_sentence(open_page, microphone, learner):
    page = open_page(learner)
    page.goto("/nl/test/")
    page.get_by_role("link", name="Start the test").click()
    for number, prompt in enumerate(get_library_prompts("nl", Kind.TEST)[:2], 1):
        expect(page.get_by_role("heading", level=1)).to_contain_text(f"Sentence {number} of 10")
        page.wait_for_load_state()
        microphone.set_samples(synthesize_pcm(prompt.text, "nl"))
        page.get_by_label("Upload a recording").set_input_files(microphone.path)
        page.get_by_role("button", name="Next").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Sentence 3 of 10")
    page.goto("/nl/test/")
    page.get_by_role("link", name="continue").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Sentence 3 of 10")


def test_practise_next_suggests_prompts_containing_weak_phone(open_page, learner, prompt):
    for _ in range(2):
        add_take(learner, prompt, build_result(prompt.text, substitutions={"œy": "ʌu"}))
    page = open_page(learner)
    page.goto("/progress/")
    page.get_by_role("link", name="For ui as in").first.click()
    first = Prompt.objects.get(text=page.locator(".script").inner_text())
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".script")).not_to_have_text(first.text)
    second = Prompt.objects.get(text=page.locator(".script").inner_text())
    assert all("œy" in suggested_prompt.phones.split() for suggested_prompt in (first, second))
