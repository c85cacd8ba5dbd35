"""Tests pages whose server-side state changes while they are open in the browser."""

import re
from uuid import uuid4

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from practice.core.wav import build_wav_file
from practice.prompts.models import Kind
from practice.prompts.queries import get_library_prompts
from practice.takes.models import Review
from tools.support.takes import add_submission, add_take, build_result


def test_grid_shows_polling_error_while_offline_and_recovers(open_page, school, prompt):
    page = open_page(school.teacher)
    page.goto(school.url)
    error, auto_update_note = (
        page.get_by_text("not up to date"),
        page.get_by_text("updates by itself"),
    )
    expect(error).to_be_hidden()
    page.context.set_offline(True)
    expect(error).to_be_visible()
    expect(auto_update_note).to_be_hidden()
    add_submission(school.learner, school.assignment, build_result(prompt.text))
    page.context.set_offline(False)
    expect(page.locator("#grid")).to_contain_text("7.6")
    expect(error).to_be_hidden()
    expect(auto_update_note).to_be_visible()
    school.classroom.teachers.clear()
    expect(page.locator("#grid")).to_have_count(0)


@pytest.mark.parametrize("page_name", ["grid", "attempt"])
def test_polling_page_redirects_to_sign_in_when_session_ends(
    open_page, school, waiting_take, page_name
):
    user, url = {
        "grid": (school.teacher, school.url),
        "attempt": (school.learner, waiting_take.get_absolute_url()),
    }[page_name]
    page = open_page(user)
    page.goto(url)
    Session.objects.all().delete()
    expect(page).to_have_url(re.compile(rf"/sign-in/\?next={url}$"))


def test_concurrent_review_shows_conflict_then_merges_comments(open_page, school, handed_in):
    school.classroom.teachers.add(school.other_teacher)
    first, second = pages = [open_page(user) for user in (school.teacher, school.other_teacher)]
    for page, score, comment in zip(pages, "68", ("Let op de ui", "Goed tempo"), strict=True):
        page.goto(f"{school.url}review/{handed_in.pk}/")
        page.get_by_label("Your mark").fill(score)
        page.get_by_label("Comment for the learner").fill(comment)
    first.get_by_role("button", name="Save and go on").click()
    expect(first.get_by_text("Saved for")).to_be_visible()
    second.get_by_role("button", name="Save and go on").click()
    expect(second.get_by_text("Its mark is 6.0")).to_be_visible()
    second.get_by_role("button", name="Save and go on").click()
    expect(second.get_by_text("Saved for")).to_be_visible()
    review = Review.objects.get()
    assert (review.op, review.comment.splitlines()) == (8, ["Let op de ui", "", "Goed tempo"])


def test_assessment_report_with_skipped_sentence_reopens_from_list(open_page, learner):
    sitting, (*scored_prompts, skipped_prompt) = uuid4(), get_library_prompts("nl", Kind.TEST)
    for prompt in scored_prompts:
        add_take(learner, prompt, build_result(prompt.text), sitting=sitting)
    page = open_page(learner)
    page.goto(f"/nl/test/{sitting}/")
    silence = build_wav_file(bytes(32_000), 16_000).open().read()
    page.set_input_files(
        "[type=file]", {"name": "a.wav", "mimeType": "audio/wav", "buffer": silence}
    )
    page.get_by_role("button", name="Skip this sentence").click()
    expect(page.get_by_role("heading", name="Test report")).to_be_visible()
    page.goto("/nl/test/")
    page.get_by_role("link", name="report").click()
    expect(page.get_by_text("One sentence was skipped")).to_be_visible()
    page.get_by_role("link", name=skipped_prompt.text).click()
    expect(page.locator("#step")).to_contain_text("10 of 10")
