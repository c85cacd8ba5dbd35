"""Tests of the open-file limit, whose soft value is 256 on macOS."""

import socket
import ssl
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from practice.server import sockets
from tests.serving.client import send_request
from tools.support.processes import HARDOP_EXECUTABLE, TIMEOUT_SECONDS, run_site

resource = pytest.importorskip("resource")

PHONE_COUNT = 50
CONNECTIONS_PER_PHONE = 7


def test_server_accepts_350_connections_under_soft_limit_of_256(tmp_path):
    command = tmp_path / "hardop"
    command.write_text(f'#!/bin/sh\nulimit -Sn 256\nexec "{HARDOP_EXECUTABLE}" "$@"\n')
    command.chmod(0o700)
    options = ["--lan", "--host", "127.0.0.1"]
    with run_site(tmp_path / "data", command, options=options) as site, ExitStack() as stack:
        ssl_context = ssl.create_default_context(
            cafile=site.data_dir / "certificates/127.0.0.1.crt"
        )
        address = ("127.0.0.1", urlsplit(site.url).port)
        for _ in range(PHONE_COUNT * CONNECTIONS_PER_PHONE):
            tcp = stack.enter_context(socket.create_connection(address, TIMEOUT_SECONDS))
            stack.enter_context(ssl_context.wrap_socket(tcp, server_hostname=address[0]))
        assert send_request(site.url + "/", ssl_context=ssl_context).status == 200
    assert site.errors == ""


@pytest.mark.parametrize(
    ("soft", "hard", "expected"),
    [
        (256, resource.RLIM_INFINITY, [10_240]),
        (256, 4096, [4096]),
        (65_536, 65_536, []),
        (resource.RLIM_INFINITY, resource.RLIM_INFINITY, []),
    ],
)
def test_raise_open_file_limit_never_lowers_soft_limit_or_exceeds_hard_limit(
    monkeypatch, soft, hard, expected
):
    calls = []
    monkeypatch.setattr(resource, "getrlimit", lambda _: (soft, hard))
    monkeypatch.setattr(resource, "setrlimit", lambda _, limits: calls.append(limits))
    sockets.raise_open_file_limit()
    assert calls == [(limit, hard) for limit in expected]
