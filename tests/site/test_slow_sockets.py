"""Tests that a late pong does not close a WebSocket, and that the idle timeout does.

On a slow connection, the client's pong is queued behind its unsent audio.
"""

import json
import socket
from functools import partial
from urllib.parse import urlsplit

import pytest
import uvicorn
from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

from tests.support.sockets import STOP_MESSAGE, build_start_message
from tools.support.processes import TIMEOUT_SECONDS


@pytest.fixture
def _short_ping_defaults(monkeypatch):
    """Scale down uvicorn's defaults of 20 s. Arguments that the site passes override these."""
    config = partial(uvicorn.Config, ws_ping_interval=0.05, ws_ping_timeout=0.05)
    monkeypatch.setattr(uvicorn, "Config", config)


@pytest.fixture
def connection(_short_ping_defaults, site_url, prompt):
    """A started take, on a TCP connection that sends no pong and no close frame."""
    url = urlsplit(site_url)
    protocol = ClientProtocol(parse_uri(f"ws://{url.netloc}/ws/take/"), origin=site_url)
    protocol.send_request(protocol.connect())
    with socket.create_connection((url.hostname, url.port), TIMEOUT_SECONDS) as tcp:
        tcp.sendall(b"".join(protocol.data_to_send()))

        def receive_events():
            while data := tcp.recv(65_536):
                protocol.receive_data(data)
                yield from protocol.events_received()

        def send_message(opcode, data):
            tcp.sendall(Frame(opcode, data).serialize(mask=True))

        events = receive_events()
        assert next(events).status_code == 101
        send_message(Opcode.TEXT, build_start_message(prompt.pk).encode())
        yield events, send_message


def parse_messages(frames):
    return (json.loads(bytes(frame.data)) for frame in frames if frame.opcode is Opcode.TEXT)


def test_take_with_delayed_pongs_is_scored(connection, recording):
    frames, send_message = connection
    pings = (frame for frame in frames if frame.opcode is Opcode.PING)
    for offset in range(0, len(recording.pcm), 16_000):
        assert next(pings, None), "The server closed the connection."
        send_message(Opcode.BINARY, recording.pcm[offset : offset + 16_000])
    send_message(Opcode.TEXT, STOP_MESSAGE.encode())
    result_message = next(
        message for message in parse_messages(frames) if message["type"] == "result"
    )
    assert result_message["result"]["status"] == "scored"


@pytest.fixture
def _short_idle_timeout(settings):
    settings.CLIENT_IDLE_SECONDS = 1


def test_unresponsive_connection_receives_idle_error(_short_idle_timeout, connection):
    frames, _ = connection
    *_, last_message = parse_messages(frames)
    assert last_message["code"] == "idle"
