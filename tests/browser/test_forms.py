"""Tests form submission in the browser: confirmation pages, double clicks and assignment edits."""

from threading import Event

import pytest
from playwright.sync_api import expect

from practice.accounts import idempotency
from practice.accounts.models import User
from practice.api.models import Token
from practice.assignments.services import update_assignment
from practice.classes import services as class_services
from practice.classes.models import Classroom
from practice.core.wav import build_wav_file
from practice.prompts.models import Kind, Prompt
from practice.prompts.services import set_model_recording
from practice.regressions.models import StoredRegression
from practice.regressions.services import store_regression
from tests.browser.inspector import PageInspector
from tools.support.processes import TIMEOUT_SECONDS
from tools.support.rounds import build_calibrated_regression, create_draft_round


def test_destructive_actions_show_subject_and_require_confirmation(
    open_page, school, handed_in, recording, administrator
):
    classroom, url, inspector = school.classroom, school.url, PageInspector()
    classroom.teachers.add(administrator)
    fields = {"language": "nl", "text": "Wij blarfen.", "corrections": {"blarfen": "b l ɑ f"}}
    text = classroom.texts.create(kind=Kind.CLASS, **fields)
    set_model_recording(text, build_wav_file(recording.pcm, recording.sample_rate))
    own_text = administrator.own_texts.create(kind=Kind.OWN, language="nl", text="Mijn <b>.")
    sentence = Prompt.objects.create(language="nl", topic="Home", text="Zij blurft.")
    Token(user=administrator, name="Moodle").issue_secret()
    store_regression(build_calibrated_regression(), "nl")
    round = create_draft_round(classroom)
    native = round.items.create(speaker="n1", native=True, scores=round.items.get().scores)
    native.clips.create(text="Het regent.")
    texts, text_url = classroom.texts, f"/manage/texts/{text.pk}"
    # Each case is (page path, link name, expected subject, QuerySet that the action must empty).
    cases = {
        "correction": (
            f"{text_url}/pronunciation/?word=1",
            "Use Hardop’s pronunciation",
            "blarfen: b l ɑ f",
            texts.filter(corrections__has_key="blarfen"),
        ),
        "model": (f"{text_url}/recording/", "Remove", text.text, texts.exclude(model_recording="")),
        "text": (f"{url}texts/", "Remove", text.text, texts.filter(removed=False)),
        "sentence": (
            "/manage/texts/?search=blurft",
            "Remove",
            sentence.text,
            Prompt.objects.listed().filter(pk=sentence.pk),
        ),
        "own-text": ("/nl/own-text/", "Delete", own_text.text, administrator.own_texts),
        "token": ("/tokens/", "Revoke", "Moodle", Token.objects),
        "regression": ("/manage/calibration/", "Remove", "school-1", StoredRegression.objects),
        "native": (
            round.get_absolute_url(),
            "Remove",
            "Native speaker 1: Het regent.",
            round.items.filter(native=True),
        ),
        "assignment": (
            f"{url}assignments/{school.assignment.pk}/",
            "Withdraw",
            "At home",
            classroom.assignments.filter(withdrawn=False),
        ),
        "code": (
            f"{url}learners/",
            "Make a new code",
            classroom.spaced_code,
            Classroom.objects.filter(code=classroom.code),
        ),
        "self": (f"{url}settings/", "Remove", "administrator", administrator.classes_taught),
    }
    page = open_page(administrator)
    for name, (path, link_name, subject, rows) in cases.items():
        page.goto(path)
        link = page.get_by_role("link", name=link_name, exact=True).first
        link.click()
        expect(page.locator(".narrow .prompt-text")).to_have_text(subject)
        page.get_by_role("link", name="Cancel").click()
        link.click()
        page.wait_for_selector("button.danger")
        inspector.inspect_page(page, f"confirm-{name}")
        assert rows.exists(), name
        with page.expect_navigation() as navigation:
            page.click("button.danger")
        assert navigation.value.ok, name
        assert not rows.exists(), name
    assert inspector.findings == []


@pytest.mark.parametrize("service_name", ["create_classroom", "add_learner"])
def test_double_click_on_submit_creates_one_row(service_name, open_page, school, monkeypatch):
    duplicate_is_waiting, service = Event(), getattr(class_services, service_name)

    def call_when_duplicate_waits(*args):
        assert duplicate_is_waiting.wait(TIMEOUT_SECONDS)
        return service(*args)

    monkeypatch.setattr(class_services, service_name, call_when_duplicate_waits)
    monkeypatch.setattr(idempotency, "release_connection", duplicate_is_waiting.set)
    if service_name == "create_classroom":
        page, rows = open_page(school.teacher), Classroom.objects.filter(name="New")
        page.goto("/classes/")
        expected_text = "Or let learners join"
    else:
        page, rows = open_page(), User.objects.filter(name="New")
        page.goto(f"/join/{school.classroom.code}/")
        page.fill("#id_username", "new")
        for field in ("#id_password1", "#id_password2"):
            page.fill(field, "another-one-1")
        expected_text = "At home"
    page.fill("#id_name", "New")
    click_twice = "button => { button.click(); setTimeout(() => button.click(), 300); }"
    page.locator("button.primary").evaluate(click_twice)
    page.get_by_text(expected_text).wait_for()
    assert rows.count() == 1


def test_editing_assignment_without_learners_assigns_class_only_if_requested(open_page, school):
    update_assignment(school.assignment, [school.learner], everyone=False)
    school.learner.memberships.all().delete()
    page, inspector = open_page(school.teacher), PageInspector()
    for everyone in (False, True):
        page.goto(f"{school.url}assignments/{school.assignment.pk}/")
        expect(page.get_by_text("are no longer in the class")).to_be_visible()
        inspector.inspect_page(page, "assignment-without-learners")
        page.get_by_label("Give it to the whole class").set_checked(everyone)
        with page.expect_navigation():
            page.get_by_role("button", name="Save").click()
        assert school.classroom.assignments.assigned_to(school.classmate).exists() == everyone
    assert inspector.findings == []


def test_saving_stale_assignment_form_shows_conflict_and_keeps_both_changes(open_page, school):
    page, inspector = open_page(school.teacher), PageInspector()
    page.goto(f"{school.url}assignments/{school.assignment.pk}/")
    school.assignment.target = 7
    update_assignment(school.assignment, [school.classmate], everyone=False)
    page.get_by_label("Title").fill("Renamed")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Zeynep Öztürk")
    inspector.inspect_page(page, "assignment-conflict")
    with page.expect_navigation():
        page.get_by_role("button", name="Save").click()
    stored = school.classroom.assignments.values_list("title", "target", "learners")
    assert stored.get() == ("Renamed", 7, school.classmate.pk)
    assert inspector.findings == []
