"""Tests the privacy pages, including polling for a queued data export and a queued erasure."""

import zipfile

from playwright.sync_api import expect

from practice.background.supervisor import run_supervisor
from practice.privacy import archive, services
from practice.privacy.services import delete_recording
from practice.privacy.tasks import finish_erasures
from tests.browser.inspector import PageInspector
from tests.privacy.takes import add_recorded_take
from tools.support.chromium import TIMEOUT_MS


def test_privacy_pages_are_accessible_and_fit_phone_width(open_page, school, administrator):
    old_take, take_without_audio, inspector = (
        add_recorded_take(school, days_ago=20),
        add_recorded_take(school),
        PageInspector(),
    )
    delete_recording(take_without_audio)
    learner_paths = {
        "privacy": "/privacy/",
        "data": "/my-data/",
        "delete-attempts": "/my-data/delete/attempts/",
        "delete-account": "/my-data/delete/account/",
        "attempt-silent": take_without_audio.get_absolute_url(),
    }
    inspector.inspect_paths(open_page(school.learner, locale="nl"), learner_paths)
    teacher_paths = {
        "needed": learner_paths["delete-account"],
        "review-silent": f"{school.url}review/{take_without_audio.pk}/",
    }
    inspector.inspect_paths(page := open_page(school.teacher), teacher_paths)
    page.keyboard.press("m")
    expect(page.locator("#id_op")).to_be_focused()
    admin_paths = {
        "delete-teacher": f"/manage/learners/{school.teacher.pk}/delete/",
        "deactivate": f"/manage/learners/{old_take.learner_id}/active/",
        "retention": "/manage/privacy/",
    }
    inspector.inspect_paths(page := open_page(administrator, locale="nl"), admin_paths)
    with page.expect_navigation():
        page.fill("#id_recording_days", "10")
        page.keyboard.press("Enter")
    inspector.inspect_page(page, "shorten")
    assert inspector.findings == []


def test_queued_download_and_erasure_update_page_when_finished(open_page, school, monkeypatch):
    monkeypatch.setattr(archive, "_MAX_INLINE_TAKES", 0)
    monkeypatch.setattr(services, "BATCH_SIZE", 0)
    take, page = add_recorded_take(school), open_page(school.learner)
    page.goto("/my-data/")
    download = page.get_by_role("link", name="Download", exact=True)
    download.click()
    expect(page.get_by_text("is being made")).to_be_visible(timeout=TIMEOUT_MS)
    with run_supervisor(), page.expect_download() as download_event:
        download.click()
    assert (
        f"recordings/{take.day}-{take.pk}.wav"
        in zipfile.ZipFile(download_event.value.path()).namelist()
    )

    page.goto("/my-data/delete/attempts/")
    page.get_by_label("Your password").fill("first secret phrase")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Hardop is deleting")).to_be_visible(timeout=TIMEOUT_MS)
    finish_erasures.call()
    expect(page.get_by_text("You have 0 attempts")).to_be_visible(timeout=TIMEOUT_MS)
