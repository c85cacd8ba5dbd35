"""Tests of the files in deploy/, with the site behind a real Caddy on the loopback interface."""

import shutil
import socket
import sqlite3
import ssl
import subprocess
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest

from tests.serving.client import (
    CHECKOUT,
    PASSWORD,
    create_administrator,
    run_deployment_check,
    send_request,
    stream_take,
    to_cookie_header,
)
from tools.support.processes import (
    HARDOP_EXECUTABLE,
    assert_one_line_error,
    run_hardop,
    run_site,
    wait_until,
)

DEPLOY = CHECKOUT / "deploy"
CADDY_LOOPBACK_OPTIONS = """admin off
local_certs
skip_install_trust
default_bind 127.0.0.1
http_port {http}
https_port {https}
"""


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    data_dir = tmp_path_factory.mktemp("homework") / "data"
    url = f"https://localhost:{find_free_port()}"
    with run_site(data_dir, env={"HARDOP_URL": url}) as site:
        yield site


@pytest.fixture
def caddy(site, tmp_path, skip_or_fail):
    if not (executable := shutil.which("caddy")):
        skip_or_fail("Caddy must be on the path.")
    ports = {"http": find_free_port(), "https": site.url.rpartition(":")[2]}
    caddyfile = (DEPLOY / "Caddyfile").read_text()
    assert caddyfile.count("admin off\n") == caddyfile.count("hardop.school.example") == 1
    (tmp_path / "Caddyfile").write_text(
        caddyfile.replace("admin off\n", CADDY_LOOPBACK_OPTIONS.format(**ports))
        .replace("hardop.school.example", "localhost")
        .replace("127.0.0.1:8000", site.upstream_url.removeprefix("http://"))
        .replace("30s", "1ms")
    )
    env = dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(tmp_path))
    log = tmp_path / "caddy.log"

    def connect_to_proxy():
        with suppress(OSError):
            ssl_context = ssl.create_default_context(
                cafile=tmp_path / "caddy/pki/authorities/local/root.crt"
            )
            return (
                send_request(f"{site.url}/healthz", ssl_context=ssl_context).status == 200
                and ssl_context
            )
        assert process.poll() is None, log.read_text()

    with (
        log.open("w") as errors,
        subprocess.Popen([executable, "run"], cwd=tmp_path, env=env, stderr=errors) as process,
    ):
        try:
            yield SimpleNamespace(ssl_context=wait_until(connect_to_proxy), log=log)
        finally:
            process.kill()


def test_forwarded_headers_are_trusted_only_from_proxy(site):
    headers = {"Host": site.url.removeprefix("https://"), "X-Forwarded-Proto": "https"}
    assert send_request(f"{site.upstream_url}/", headers).status == 200
    untrusted_response = send_request(f"{site.upstream_url}/", headers, source="127.0.0.2")
    assert (untrusted_response.status, untrusted_response.headers["Location"]) == (
        307,
        f"{site.url}/",
    )
    assert send_request(f"{site.upstream_url}/", headers | {"Host": "other.test"}).status == 400


def test_healthz_responds_to_plain_http_by_ip_address(site):
    response = send_request(f"{site.upstream_url}/healthz", source="127.0.0.2")
    assert (response.status, response.text) == (200, "ok\n")


def test_deployment_check_reports_no_issues(site):
    process = run_deployment_check(site.data_dir, HARDOP_URL=site.url)
    assert process.stdout == "System check identified no issues (0 silenced).\n", process.stderr


def test_systemd_analyze_accepts_unit_file(tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd is not installed.")
    unit = (
        (DEPLOY / "hardop.service")
        .read_text()
        .replace("/opt/hardop/bin/hardop", str(HARDOP_EXECUTABLE))
    )
    (path := tmp_path / "hardop.service").write_text(unit)
    process = subprocess.run(["systemd-analyze", "verify", path], capture_output=True, text=True)
    assert process.returncode == 0
    assert "hardop.service" not in process.stderr


# This test stops the module-scoped site, so it must be the last in the file.
def test_setup_and_take_succeed_through_caddy_without_logging_secrets(site, caddy):
    env = {"HARDOP_DATA_DIR": str(site.data_dir), "HARDOP_URL": site.url}
    link = run_hardop("administrator", env=env).stdout.strip()
    assert link.startswith(f"{site.url}/set-up/")
    sign_in_response = create_administrator(link, caddy.ssl_context)
    assert "max-age=15552000" in sign_in_response.headers["Strict-Transport-Security"]
    assert_one_line_error(run_hardop("administrator", env=env), "administrator already")

    result = stream_take(
        site.url, to_cookie_header(sign_in_response), ssl_context=caddy.ssl_context
    )
    assert result["status"] == "scored"
    with closing(sqlite3.connect(site.data_dir / "hardop.sqlite3")) as database:
        assert database.execute("SELECT status FROM takes_take").fetchall() == [("scored",)]
        database.execute("ALTER TABLE accounts_user RENAME TO lost")
    assert (
        send_request(link, to_cookie_header(sign_in_response), ssl_context=caddy.ssl_context).status
        >= 500
    )
    assert "/set-up/[hidden]/" in site.log

    site.process.terminate()
    assert site.process.wait() == 0
    assert (
        send_request(link, to_cookie_header(sign_in_response), ssl_context=caddy.ssl_context).status
        == 502
    )
    wait_until(lambda: "connection refused" in caddy.log.read_text())
    logs = site.output + site.process.stdout.read() + site.log + caddy.log.read_text()
    assert "hardop administrator" in logs
    for secret in ("/set-up/bnVsbA", link.split("/")[-2], PASSWORD):
        assert secret not in logs
    assert sign_in_response.cookies["hardop_session"].value not in logs
