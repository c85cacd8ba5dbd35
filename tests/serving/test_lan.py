"""Tests of `hardop serve --lan` on the loopback interface."""

import io
import shutil
import socket
import ssl
from urllib.parse import urlsplit

import pytest
import segno
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus

from tests.serving.client import (
    create_administrator,
    run_deployment_check,
    send_request,
    stream_take,
)
from tools.support import chromium
from tools.support.processes import run_site
from tools.synthesize_test_recordings import synthesize_pcm


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    data_dir = tmp_path_factory.mktemp("classroom") / "data"
    with run_site(data_dir, options=["--lan", "--host", "127.0.0.1"]) as site:
        yield site
    assert site.process.returncode == 130
    assert "Traceback" not in site.errors


@pytest.fixture
def ssl_context(site):
    context = ssl.create_default_context(cafile=site.data_dir / "certificates/127.0.0.1.crt")
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    return context


def test_lan_server_prints_url_as_qr_code(site):
    assert site.url.startswith("https://127.0.0.1:")
    segno.make_qr(f"{site.url}/").terminal(qr_code := io.StringIO(), compact=True, border=2)
    assert qr_code.getvalue() in site.output


def test_sign_in_sets_only_secure_cookies(site, ssl_context):
    response = create_administrator(site.administrator_link, ssl_context)
    assert response.status == 302
    assert "hardop_session" in response.cookies
    assert [name for name, cookie in response.cookies.items() if not cookie["secure"]] == []
    assert response.headers["Strict-Transport-Security"].startswith("max-age=60;")


def test_plain_http_redirects_to_https_and_plain_websocket_is_rejected(site):
    http_url = site.url.replace("https", "http")
    response = send_request(f"{http_url}/join/A%20B/?x=1", {"X-Forwarded-Proto": "https"})
    assert (response.status, response.headers["Location"]) == (307, f"{site.url}/join/A%20B/?x=1")
    with pytest.raises(InvalidStatus, match="403"):
        stream_take(http_url)


def test_unknown_host_and_origin_are_rejected(site, ssl_context):
    assert (
        send_request(f"{site.url}/", {"Host": "other.test"}, ssl_context=ssl_context).status == 400
    )
    assert "'other.test'. If that is its name, set HARDOP_URL." in site.log
    with pytest.raises(InvalidStatus, match="403"):
        stream_take(site.url, ssl_context=ssl_context, origin="https://other.test")
    assert stream_take(site.url, ssl_context=ssl_context)["status"] == "scored"


def test_idle_connection_and_failed_handshake_do_not_block_other_clients(site, ssl_context):
    with socket.create_connection(("127.0.0.1", urlsplit(site.url).port)):
        with pytest.raises(ssl.SSLCertVerificationError):
            send_request(f"{site.url}/")
        assert send_request(f"{site.url}/healthz", ssl_context=ssl_context).status == 200


def test_deployment_check_reports_no_issues(site):
    process = run_deployment_check(site.data_dir, HARDOP_LAN="1", HARDOP_HOST="127.0.0.1")
    assert process.stdout == "System check identified no issues (0 silenced).\n", process.stderr


def test_browser_bypasses_certificate_warning_and_streams_take(site, tmp_path, skip_or_fail):
    if not chromium.CHROMIUM or not shutil.which("espeak-ng"):
        skip_or_fail("Chromium and espeak-ng must be on the path.")
    microphone = chromium.FakeMicrophone(tmp_path)
    with chromium.launch_browser(microphone) as browser:
        page = browser.new_context(permissions=["microphone"], locale="en-GB").new_page()
        sockets = []
        page.on("websocket", lambda websocket: sockets.append(websocket))
        with pytest.raises(Exception, match="ERR_CERT_AUTHORITY_INVALID"):
            page.goto(site.url.replace("https", "http"))
        page.locator("#details-button").click()
        page.locator("#proceed-link").click()
        page.get_by_role("link", name="Practise Dutch").click()
        text = page.locator(".script").inner_text()
        microphone.set_samples(synthesize_pcm(text, "nl"))
        page.wait_for_load_state()
        page.get_by_role("button", name="Record", exact=True).click()
        # The test never presses Stop, so a result proves that the WebSocket detected the end of
        # speech.
        expect(page.locator(".scored-text .word")).to_have_text(text.split())
        assert sockets[0].url.startswith("wss://")
