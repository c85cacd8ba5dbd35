"""Tests the recorder's handling of connection failures, server overload and microphone errors."""

import time

import numpy as np
import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from tests.browser.recording import SPEECH, record_and_stop
from tools.support.chromium import SAMPLE_RATE
from tools.support.processes import wait_until

NOISE = np.random.default_rng(0).normal(0, 3000, len(SPEECH))
# Resolves to the first 999 ciphertext bytes of each pending take in IndexedDB, in hexadecimal.
READ_PENDING_TAKES = """() => new Promise((resolve) => {
  const request = indexedDB.open("hardop");
  request.onupgradeneeded = () => request.result.createObjectStore("takes");
  request.onsuccess = () => {
    const all = request.result.transaction("takes").objectStore("takes").getAll();
    const toHex = (byte) => byte.toString(16).padStart(2, "0");
    const getPrefix = (take) => Array.from(new Uint8Array(take.sealed, 0, 999), toHex).join("");
    all.onsuccess = () => resolve(all.result.map(getPrefix));
  };
})"""


@pytest.fixture
def page(open_page, learner, prompt, microphone):
    microphone.set_samples(SPEECH)
    return open_page(learner)


def assert_complete_take_stored_once(page, learner, settings):
    expect(page.locator("#op")).to_be_visible()
    assert len(list(settings.MEDIA_ROOT.rglob("*.wav"))) == 1
    assert "omitted" not in {word["status"] for word in learner.takes.get().result["words"]}


@pytest.mark.parametrize("drop_at", ["progress", "received"])
def test_take_is_stored_once_after_socket_disconnect(page, prompt, learner, settings, drop_at):
    dropped = []

    def proxy_socket(route):
        def forward_message(message):
            if drop_at in message and not dropped:
                dropped.append(message)
                route.close()
            else:
                route.send(message)

        route.connect_to_server().on_message(forward_message)

    page.route_web_socket("**/ws/take/*", proxy_socket)
    page.goto(prompt.get_absolute_url())
    page.locator(".record").click()
    assert_complete_take_stored_once(page, learner, settings)
    assert dropped


def test_take_is_uploaded_after_outage_when_socket_is_unavailable(page, prompt, learner, settings):
    page.route_web_socket("**/ws/take/*", lambda route: route.close())
    page.route("**/takes/", lambda route: route.abort())
    page.goto(prompt.get_absolute_url())
    record_and_stop(page)
    expect(page.get_by_role("alert")).to_contain_text("The connection was lost")
    with page.expect_download() as download_event:
        page.get_by_role("link", name="Save the recording").click()
    assert not learner.takes.exists()

    page.unroute("**/takes/")
    assert_complete_take_stored_once(page, learner, settings)
    assert learner.takes.get().recording.read() == download_event.value.path().read_bytes()


def test_busy_server_shows_wait_notice_and_accepts_retry(
    page, prompt, learner, settings, monkeypatch
):
    monkeypatch.setattr("practice.core.errors.RETRY_AFTER_SECONDS", 1)
    original_limit, settings.MAX_CONCURRENT_TAKES = settings.MAX_CONCURRENT_TAKES, 0
    sent_frames, post_times = [], []
    page.on(
        "websocket", lambda socket: socket.on("framesent", lambda frame: sent_frames.append(frame))
    )
    page.on("request", lambda r: r.method == "POST" and post_times.append(time.monotonic()))
    page.goto(prompt.get_absolute_url())
    record_and_stop(page)
    with page.expect_response(lambda response: response.status == 503):
        expect(page.get_by_role("alert")).to_contain_text("The server is busy")
    settings.MAX_CONCURRENT_TAKES = original_limit
    assert_complete_take_stored_once(page, learner, settings)
    assert not any(isinstance(frame, bytes) for frame in sent_frames)
    assert len(post_times) <= 3
    wait_until(lambda: page.evaluate(READ_PENDING_TAKES) == [])


def test_pending_take_survives_tab_close_and_uploads_only_for_its_owner(
    page, prompt, learner, outsider, make_client, site_url, settings
):
    def open_tab_as(user):
        session = {"value": make_client(user).session.session_key, "url": site_url}
        page.context.add_cookies([{"name": settings.SESSION_COOKIE_NAME, **session}])
        tab = page.context.new_page()
        tab.on("request", lambda r: r.method == "POST" and posted_by.append(user))
        tab.goto("/progress/", wait_until="networkidle")
        return tab

    posted_by = []
    page.goto(prompt.get_absolute_url())
    Session.objects.all().delete()
    record_and_stop(page)
    expect(page.get_by_role("alert")).to_contain_text("You are no longer signed in")
    expect(page.get_by_text("This browser keeps your recording")).to_be_visible()
    with page.expect_download() as download_event:
        page.get_by_role("link", name="Save the recording").click()
    recording_bytes = download_event.value.path().read_bytes()
    page.close()

    (ciphertext_hex,) = open_tab_as(outsider).evaluate(READ_PENDING_TAKES)
    assert recording_bytes[:16].hex() not in ciphertext_hex
    tab = open_tab_as(learner)
    expect(tab.get_by_text("has now been sent")).to_be_visible()
    assert (posted_by, tab.evaluate(READ_PENDING_TAKES)) == ([learner], [])
    assert learner.takes.get().recording.read() == recording_bytes


@pytest.mark.parametrize(("signed_in", "expected_count"), [(True, 1), (False, 0)])
def test_pending_take_is_stored_only_when_signed_in_and_expires_after_one_day(
    open_page, learner, prompt, microphone, signed_in, expected_count
):
    microphone.set_samples(SPEECH)
    page = open_page(learner if signed_in else None)
    page.route_web_socket("**/ws/take/*", lambda route: route.close())
    page.route("**/takes/", lambda route: route.abort())
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(prompt.get_absolute_url())
    record_and_stop(page, "0:01")
    expect(page.get_by_role("alert")).to_contain_text("The connection was lost")
    wait_until(lambda: len(page.evaluate(READ_PENDING_TAKES)) == expected_count)
    page.reload()
    expect(page.get_by_text("has not been sent yet")).to_have_count(expected_count)

    page.context.clear_cookies()
    page.clock.set_fixed_time(time.time() + 24 * 3600 + 60)
    page.reload()
    wait_until(lambda: page.evaluate(READ_PENDING_TAKES) == [])


def test_insecure_origin_shows_notice_and_allows_upload(
    open_page, site_url, prompt, recording, settings
):
    settings.ALLOWED_HOSTS = ["school.test"]
    settings.UPLOAD_MAX_BYTES = 1_000_000
    page = open_page(base_url=site_url.replace("127.0.0.1", "school.test"), permissions=[])
    page.goto(prompt.get_absolute_url())
    page.locator(".record").click()
    expect(page.get_by_role("alert")).to_contain_text("This address cannot use the microphone")

    upload = page.get_by_label("Upload a recording")
    for content, expected_error in [
        (bytes(1_000_001), "at most 1 MB"),
        (b"text", "not a recording"),
    ]:
        upload.set_input_files({"name": "a.wav", "mimeType": "audio/wav", "buffer": content})
        expect(page.get_by_role("alert")).to_contain_text(expected_error)
    upload.set_input_files(recording.path)
    expect(page.locator("#op")).to_be_visible()


def test_recording_stops_at_max_duration(page, prompt):
    page.goto(prompt.get_absolute_url())
    page.locator("take-recorder").evaluate("recorder => { recorder.dataset.maxSeconds = 0.1 }")
    page.locator(".record").click()
    expect(page.get_by_text("No speech was heard")).to_be_visible()
    page.wait_for_function("() => document.querySelector('audio').duration")
    assert page.locator("audio").evaluate("a => a.duration") == pytest.approx(0.1, abs=0.001)


def test_denied_and_missing_microphone_show_distinct_notices(open_page, prompt):
    page = open_page(permissions=[])
    page.goto(prompt.get_absolute_url())
    button = page.get_by_role("button", name="Record", exact=True)
    button.click()
    expect(page.get_by_role("alert")).to_contain_text("The microphone is blocked")

    # Chromium has no flag that removes the microphone, so stub getUserMedia to reject.
    page.evaluate(
        "() => { navigator.mediaDevices.getUserMedia = "
        "() => Promise.reject(new DOMException('', 'NotFoundError')) }"
    )
    button.click()
    expect(page.get_by_role("alert")).to_contain_text("No microphone was found")


def test_microphone_check_reports_silence_clipping_and_noise(page, microphone):
    page.goto("/microphone/")
    page.locator("microphone-check").evaluate("check => { check.dataset.maxSeconds = 1.5 }")
    quiet_start = np.pad(SPEECH, (SAMPLE_RATE // 4, 0))
    for samples, expected_text in [
        (quiet_start, "works well"),
        (quiet_start // 2000, "hears almost nothing"),
        (np.clip(quiet_start * 30.0, -32767, 32767), "too loud"),
        (SPEECH / 4 + NOISE, "too much noise"),
    ]:
        microphone.set_samples(samples)
        page.locator(".record").click()
        expect(page.get_by_role("alert")).to_contain_text(expected_text)
