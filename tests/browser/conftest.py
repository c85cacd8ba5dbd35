"""Fixtures that drive Chromium, with a fake microphone, against a live test server."""

import shutil

import pytest
from django.conf import settings

from tools.support import chromium
from tools.synthesize_test_recordings import synthesize_pcm

PHONE_VIEWPORT = {"width": 360, "height": 740}


@pytest.fixture(scope="package")
def microphone(tmp_path_factory):
    return chromium.FakeMicrophone(tmp_path_factory.mktemp("microphone"))


@pytest.fixture(scope="package")
def browser(microphone, skip_or_fail):
    if not chromium.CHROMIUM or not shutil.which("espeak-ng"):
        skip_or_fail("Chromium and espeak-ng must be on the path.")
    # school.test resolves to loopback but, unlike localhost, is not a secure context over HTTP.
    resolver_flag = "--host-resolver-rules=MAP school.test 127.0.0.1"
    with (
        pytest.MonkeyPatch.context() as patch,
        chromium.launch_browser(microphone, resolver_flag) as browser,
    ):
        # Playwright runs an event loop in this thread, which triggers Django's async safety check.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield browser


@pytest.fixture
def open_page(browser, isolated_settings, site_url, content, make_client, caplog):
    """A function that opens a phone-sized page, signed in as `user` if one is given.

    A script error, CSP violation, cross-origin request or logged error fails the test.
    """
    errors, contexts = [], []

    def create_page(user=None, **options):
        defaults = {"base_url": site_url, "viewport": PHONE_VIEWPORT, "permissions": ["microphone"]}
        options = defaults | {"locale": "en-GB"} | options
        contexts.append(context := browser.new_context(**options))
        context.set_default_timeout(chromium.TIMEOUT_MS)
        if user:
            session_key = make_client(user).session.session_key
            cookie = {"name": settings.SESSION_COOKIE_NAME, "value": session_key, "url": site_url}
            context.add_cookies([cookie])
        page = context.new_page()
        allowed_prefixes = (options["base_url"], "blob:", "data:")
        page.on("pageerror", errors.append)
        page.on("console", lambda m: "Content Security Policy" in m.text and errors.append(m.text))
        page.on("request", lambda r: r.url.startswith(allowed_prefixes) or errors.append(r.url))
        return page

    yield create_page
    for context in contexts:
        context.close()
    assert errors == []
    assert [r.getMessage() for r in caplog.get_records("call") if r.levelname == "ERROR"] == []


@pytest.fixture
def record_speech(microphone):
    """A function that loads synthesized `text` into the microphone and starts a recording."""

    def record_text(recorder, text, language="nl"):
        microphone.set_samples(synthesize_pcm(text, language))
        recorder.locator(".record").click()

    return record_text
