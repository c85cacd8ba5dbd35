"""HTTP and WebSocket client helpers for a running site."""

import json
import re
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection, HTTPSConnection
from http.cookies import SimpleCookie
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit

from websockets.sync.client import connect

from tests.support.sockets import (
    STOP_MESSAGE,
    build_start_message,
    receive_final_message,
    stream_audio,
)
from tools.support.processes import TIMEOUT_SECONDS, run_hardop
from tools.support.recordings import RECORDINGS

CHECKOUT = Path(__file__).parents[2]
PASSWORD = "a long phrase of horses"


def send_request(url, headers=None, *, ssl_context=None, form=None, body=None, source="127.0.0.1"):
    """Send one request from the IP address `source`, without following redirects."""
    parts = urlsplit(url)
    options = {"timeout": TIMEOUT_SECONDS, "source_address": (source, 0)}
    if parts.scheme == "https":
        connection = HTTPSConnection(parts.netloc, context=ssl_context, **options)
    else:
        connection = HTTPConnection(parts.netloc, **options)
    headers = {"Content-Type": "application/x-www-form-urlencoded", **(headers or {})}
    body = urlencode(form) if form else body
    with closing(connection):
        target = url.removeprefix(f"{parts.scheme}://{parts.netloc}")
        connection.request("GET" if body is None else "POST", target, body, headers)
        response = connection.getresponse()
        cookies = SimpleCookie()
        for cookie in response.headers.get_all("Set-Cookie", []):
            cookies.load(cookie)
        text = response.read().decode()
    return SimpleNamespace(
        status=response.status, headers=response.headers, text=text, cookies=cookies
    )


def to_cookie_header(response):
    return {
        "Cookie": "; ".join(f"{name}={cookie.value}" for name, cookie in response.cookies.items())
    }


def create_administrator(link, ssl_context):
    page = send_request(link, ssl_context=ssl_context)
    form = {"username": "head", "password1": PASSWORD, "password2": PASSWORD}
    form["csrfmiddlewaretoken"] = re.search(r'csrfmiddlewaretoken" value="(\w+)', page.text)[1]
    origin = f"https://{urlsplit(link).netloc}"
    return send_request(
        link, {"Origin": origin, **to_cookie_header(page)}, ssl_context=ssl_context, form=form
    )


def stream_take(url, headers=None, *, ssl_context=None, origin=None):
    recording = RECORDINGS["nl-huis"]
    websocket_url = f"ws{url.removeprefix('http')}/ws/take/"
    options = {
        "origin": origin or url,
        "additional_headers": headers,
        "ssl": ssl_context,
        "proxy": None,
    }
    with connect(websocket_url, **options) as socket:
        start = json.loads(build_start_message(None, language="nl", text=recording.text))
        socket.send(json.dumps({name: value for name, value in start.items() if value}))
        stream_audio(socket, recording.pcm)
        socket.send(STOP_MESSAGE)
        return receive_final_message(socket)["result"]


def run_deployment_check(data_dir, **env) -> subprocess.CompletedProcess:
    arguments = [CHECKOUT / "manage.py", "check", "--deploy", "--fail-level", "DEBUG"]
    env["HARDOP_DATA_DIR"] = str(data_dir)
    return run_hardop(*arguments, command=Path(sys.executable), env=env)
