"""Tests a take during a network outage, a microphone mute, a screen lock or a withdrawal."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.recording import SPEECH, record_and_stop

# Chromium's fake device cannot be muted, so `setMuted` disables the track, which also yields zeros.
MUTABLE_TRACK = """
const getUserMedia = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
navigator.mediaDevices.getUserMedia = async (constraints) => {
  const stream = await getUserMedia(constraints);
  const [track] = stream.getAudioTracks();
  window.setMuted = (muted) => {
    track.enabled = !muted;
    Object.defineProperty(track, "muted", { value: muted, configurable: true });
    track.dispatchEvent(new Event(muted ? "mute" : "unmute"));
  };
  return stream;
};
const createSource = AudioContext.prototype.createMediaStreamSource;
AudioContext.prototype.createMediaStreamSource = function (stream) {
  window.audioContext = this;
  return createSource.call(this, stream);
};
"""
# Replaces the Screen Wake Lock API, which needs a display, and records the locks in `locks`.
FAKE_WAKE_LOCK = """
window.locks = [];
navigator.wakeLock.request = async () => {
  const lock = { released: false, release: async () => { lock.released = true; } };
  locks.push(lock);
  return lock;
};
"""
HELD_LOCK_COUNT = "locks.filter((lock) => !lock.released).length"


class TcpProxy:
    """Simulates outages of the test site. Playwright's offline mode misses worklet requests."""

    def __init__(self, site_url):
        self.online = True
        self._upstream = ("127.0.0.1", urlsplit(site_url).port)
        self._connections = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept_connections, daemon=True).start()

    def disconnect(self):
        self.online = False
        for connection in self._connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._connections.append(self._listener)
        self.disconnect()
        for connection in self._connections:
            connection.close()

    def _accept_connections(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                if not self.online:
                    client.close()
                    continue
                server = socket.create_connection(self._upstream)
                self._connections += [client, server]
                for pair in [(client, server), (server, client)]:
                    threading.Thread(target=self._forward_bytes, args=pair, daemon=True).start()

    def _forward_bytes(self, source, destination):
        with suppress(OSError):
            while data := source.recv(65_536):
                destination.sendall(data)
            destination.shutdown(socket.SHUT_WR)


@pytest.fixture
def proxy(site_url):
    proxy = TcpProxy(site_url)
    yield proxy
    proxy.close()


@pytest.fixture
def page(open_page, learner, microphone):
    microphone.set_samples(SPEECH)
    return open_page(learner)


def test_takes_recorded_offline_show_separate_notices_and_upload_on_reconnect(
    open_page, proxy, learner, prompt, microphone
):
    microphone.set_samples(SPEECH)
    page = open_page(learner, base_url=proxy.url)
    page.goto(prompt.get_absolute_url(), wait_until="networkidle")
    proxy.disconnect()
    record_and_stop(page)
    expect(page.get_by_role("alert")).to_contain_text("The connection was lost")
    page.locator(".record").click()
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    expect(page.get_by_text("has not been sent yet")).to_be_visible()
    expect(page.locator(".clock")).to_have_text("0:01")
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("alert")).to_contain_text("The connection was lost")
    downloads = set()
    for link in page.get_by_role("link", name="Save the recording").all():
        with page.expect_download() as download:
            link.click()
        downloads.add(download.value.path().read_bytes())
    assert len(downloads) == 2

    proxy.online = True
    page.evaluate("dispatchEvent(new Event('online'))")
    expect(page.get_by_text("has now been sent")).to_be_visible()
    expect(page.locator(".feedback")).to_be_visible()
    assert {take.recording.read() for take in learner.takes.all()} == downloads


def test_worklet_load_failure_shows_network_error_and_is_retried(page, prompt):
    page.add_init_script("""
        const addModule = Worklet.prototype.addModule;
        Worklet.prototype.addModule = function (url) {
          return addModule.call(this, window.isOnline ? url : "/static/js/missing.js");
        };""")
    page.goto(prompt.get_absolute_url())
    page.locator(".record").click()
    expect(page.get_by_role("alert")).to_contain_text("There is no connection")
    page.evaluate("window.isOnline = true")
    page.locator(".record").click()
    expect(page.locator("#op")).to_be_visible()


def test_microphone_error_preserves_unsent_take_notice(page, prompt):
    page.route_web_socket("**/ws/take/*", lambda route: route.close())
    page.route("**/takes/", lambda route: route.abort())
    page.goto(prompt.get_absolute_url())
    record_and_stop(page)
    expect(page.get_by_role("alert")).to_contain_text("The connection was lost")
    page.context.clear_permissions()
    page.locator(".record").click()
    expect(page.get_by_role("alert")).to_contain_text("The microphone is blocked")
    expect(page.get_by_role("link", name="Save the recording")).to_be_visible()
    expect(page.get_by_text("The microphone is blocked")).to_be_visible()
    page.unroute("**/takes/")
    expect(page.locator("#op")).to_be_visible()
    expect(page.get_by_text("An earlier recording")).to_have_count(0)


def test_muted_interval_is_excluded_from_recording(page, prompt, learner, microphone):
    noise = np.random.default_rng(0).normal(0, 300, 30 * 16_000)
    microphone.set_samples(noise)
    page.add_init_script(MUTABLE_TRACK)
    page.goto(prompt.get_absolute_url())
    page.locator(".record").click()
    expect(page.locator(".clock")).to_have_text("0:01")
    muted_at = page.evaluate("setMuted(true), audioContext.currentTime")
    expect(page.get_by_text("The microphone is switched off")).to_be_visible()
    page.wait_for_function("start => audioContext.currentTime > start + 2", arg=muted_at)
    page.evaluate("setMuted(false)")
    expect(page.get_by_text("The microphone is switched off")).to_be_hidden()
    page.wait_for_function("() => document.querySelector('.clock').textContent >= '0:03'")
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("alert")).to_contain_text("The recording was interrupted")

    samples = np.frombuffer(learner.takes.get().recording.read()[44:], "<i2")
    sample_rate = page.evaluate("audioContext.sampleRate")
    assert len(samples) >= 3 * sample_rate
    assert np.count_nonzero(samples == 0) < sample_rate


def test_stop_button_appears_only_after_the_first_signal(page, prompt, microphone):
    noise = np.random.default_rng(0).normal(0, 300, 30 * 16_000)
    microphone.set_samples(np.pad(noise, (16_000, 0)))
    page.goto(prompt.get_absolute_url())
    page.locator("take-recorder").first.evaluate("""(recorder) => new MutationObserver(() => {
      if (recorder.state !== "recording") return;
      window.hadSignal ??= recorder.recording.chunks.some((chunk) => chunk.some(Boolean));
    }).observe(recorder, { attributeFilter: ["data-state"] })""")
    page.locator(".record").first.click()
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    assert page.evaluate("hadSignal") is True


def test_wake_lock_is_held_only_while_recording(page, prompt, microphone):
    microphone.set_samples(np.zeros(16_000))
    page.add_init_script(FAKE_WAKE_LOCK)
    page.goto(prompt.get_absolute_url())
    page.locator(".record").click()
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    assert page.evaluate(HELD_LOCK_COUNT) == 1
    # The browser releases the lock when the page is hidden.
    page.evaluate("locks[0].release(), document.dispatchEvent(new Event('visibilitychange'))")
    assert page.evaluate(HELD_LOCK_COUNT) == 1
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".feedback")).to_be_visible()
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    assert page.evaluate(HELD_LOCK_COUNT) == 0


def test_take_for_withdrawn_assignment_is_reported_as_not_submitted(page, school):
    page.goto(f"/assignments/{school.assignment.pk}/1/")
    page.locator(".record").click()
    expect(page.locator("#op")).to_be_visible()
    expect(page.get_by_text("Your teacher can hear")).to_be_visible()
    expect(page.get_by_text("no longer open")).to_be_hidden()

    school.classroom.assignments.update(withdrawn=True)
    page.locator(".record").click()
    expect(page.get_by_text("no longer open")).to_be_visible()
    expect(page.get_by_text("Your teacher can hear")).to_be_hidden()
    assert school.learner.takes.filter(assignment=None).count() == 1
    page.locator(".next:visible").click()
    expect(page).to_have_url("/assignments/")
