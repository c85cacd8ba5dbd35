"""A client for the take socket."""

import json
from contextlib import suppress
from uuid import uuid4

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tools.support.processes import TIMEOUT_SECONDS

STOP_MESSAGE = json.dumps({"type": "stop"})


def build_cookie_header(client):
    return "; ".join(f"{c.key}={c.value}" for c in client.cookies.values()) if client else ""


def open_socket(site_url, client=None, *, origin="same", path="/ws/take/", **options):
    return connect(
        site_url.replace("http", "ws") + path,
        origin=site_url if origin == "same" else origin,
        additional_headers={"Cookie": build_cookie_header(client)},
        proxy=None,
        max_queue=None,
        **options,
    )


def build_start_message(prompt_id, sample_rate=16000, take_id=None, **fields):
    take_id = str(take_id or uuid4())
    return json.dumps(
        {"type": "start", "id": take_id, "prompt": prompt_id, "sample_rate": sample_rate} | fields
    )


def stream_audio(socket, pcm, chunk_bytes=3200):
    for offset in range(0, len(pcm), chunk_bytes):
        socket.send(pcm[offset : offset + chunk_bytes])


def receive_message(socket, skipped_type="progress"):
    while (message := json.loads(socket.recv(TIMEOUT_SECONDS)))["type"] == skipped_type:
        pass
    return message


def receive_final_message(socket):
    while (message := receive_message(socket))["type"] not in ("result", "error"):
        pass
    return message


def send_take(site_url, prompt_id, pcm, client=None, take_id=None, chunk_bytes=3200, **fields):
    with open_socket(site_url, client) as socket:
        # Sending fails if the server has reported an error and closed the socket. Ignore that
        # failure, because the error message can still be received.
        with suppress(ConnectionClosed):
            socket.send(build_start_message(prompt_id, take_id=take_id, **fields))
            stream_audio(socket, pcm, chunk_bytes)
            socket.send(STOP_MESSAGE)
        return receive_final_message(socket)
