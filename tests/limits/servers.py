"""Runs `hardop serve` on the test database, with resource limits on memory and CPU time."""

import json
import resource
import shutil
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import psutil
import pytest
from django.conf import settings
from django.core.files.base import ContentFile
from django.db import connection
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from tests.serving.client import send_request
from tests.support.sockets import build_cookie_header
from tools.support.processes import run_site

MEMORY_HEADROOM_BYTES = 700_000_000
CPU_LIMIT_SECONDS = 120
_CSRF_TOKEN = "a" * 32


@contextmanager
def run_limited_site(data_dir, **env):
    if not hasattr(resource, "prlimit") or connection.vendor != "sqlite":
        pytest.skip("Requires Linux's prlimit and an SQLite database.")
    if not data_dir.exists():
        data_dir.mkdir()
        (data_dir / "hardop.sqlite3").symlink_to(connection.settings_dict["NAME"])
        shutil.copy(settings.DATA_DIR / "secret-key", data_dir)
    with run_site(data_dir, env=env) as site:
        process = psutil.Process(site.process.pid)
        process.rlimit(
            resource.RLIMIT_DATA, (process.memory_info().data + MEMORY_HEADROOM_BYTES,) * 2
        )
        used_seconds = round(sum(process.cpu_times()[:2]))
        process.rlimit(resource.RLIMIT_CPU, (used_seconds + CPU_LIMIT_SECONDS,) * 2)
        yield site


@contextmanager
def assert_peak_memory_growth_below(site, megabytes):
    """Assert that the server's peak RSS grows by less than `megabytes` during the block.

    RLIMIT_DATA is not enough: a decoder that runs out of memory also returns a 400 error.
    """

    def read_peak_megabytes():
        status = Path(f"/proc/{site.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1000

    initial_peak = read_peak_megabytes()
    yield
    assert read_peak_megabytes() - initial_peak < megabytes


def request_path(site_url, path, body=None, headers=None, client=None):
    """Return `(status, headers, text)` for a request with a CSRF token and `client`'s session."""
    cookies = f"{build_cookie_header(client)}; {settings.CSRF_COOKIE_NAME}={_CSRF_TOKEN}"
    session_headers = {"Cookie": cookies, "X-CSRFToken": _CSRF_TOKEN}
    response = send_request(site_url + path, session_headers | (headers or {}), body=body)
    return response.status, response.headers, response.text


def upload_take(site_url, content, client=None, **fields):
    """Post `content` as a take's audio, and return the HTTP status and the JSON body."""
    body = encode_multipart(BOUNDARY, {"id": uuid4(), "audio": ContentFile(content, "a"), **fields})
    headers = {"Content-Type": MULTIPART_CONTENT}
    status, _, text = request_path(site_url, "/takes/", body, headers, client)
    return status, json.loads(text)
