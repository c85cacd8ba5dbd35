"""The load benchmark's client: sends takes as the browser does, with minimal CPU use."""

import asyncio
import json
import random
import time
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, count, repeat
from typing import Any, Self
from urllib.parse import urlsplit
from uuid import uuid4

from django.conf import settings
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.frames import Frame, Opcode
from websockets.protocol import State
from websockets.typing import Origin

SAMPLE_RATE = 48_000
# The audio chunk length and the upload retry delays equal the browser's, which are defined in
# static/js/pcm-worklet.js and static/js/upload.js.
MESSAGE_SECONDS = 0.1
_RETRY_DELAYS_SECONDS = (1, 2, 4, 8, 15)
_CONNECTION_ERROR = {"type": "error", "code": "connection"}
_CSRF_TOKEN = "a" * 32
_MAX_TRAILING_SILENCE_SECONDS = 10


@dataclass(frozen=True)
class TakePayload:
    """The form fields and audio of one take, encoded both for the socket and for an upload."""

    fields: dict[str, int]
    frames: list[bytes]
    """The audio as serialized WebSocket frames, one system call each. The last frame is silence."""
    wav: bytes

    @classmethod
    def from_pcm(cls, fields: dict[str, int], pcm: bytes, wav: bytes) -> Self:
        message_bytes = 2 * round(SAMPLE_RATE * MESSAGE_SECONDS)
        messages = [
            pcm[start : start + message_bytes] for start in range(0, len(pcm), message_bytes)
        ]
        frames = [Frame(Opcode.BINARY, message).serialize(mask=True) for message in messages]
        return cls(fields, frames, wav)


@dataclass
class TakeOutcome:
    """The timestamps (from `time.monotonic`), error codes and result of one take."""

    started_at: float
    id: str = field(default_factory=lambda: str(uuid4()))
    stopped_at: float = 0
    answered_at: float = 0
    acknowledged: bool = False
    auto_stopped: bool = False
    error_codes: list[str] = field(default_factory=list)
    result: dict[str, Any] | None = None


@dataclass(frozen=True)
class SimulatedLearner:
    url: str
    cookie: str

    async def submit_take(
        self, payload: TakePayload, outcome: TakeOutcome, *, manual_stop: bool
    ) -> None:
        """Stream the take. If that fails, upload it once its audio has ended, until it succeeds."""
        outcome.stopped_at = outcome.started_at + len(payload.frames) * MESSAGE_SECONDS
        await sleep_until(outcome.started_at)
        response = await self._stream_take(payload, outcome, manual_stop)
        for failure_count in count():
            if response["type"] == "result":
                break
            outcome.error_codes.append(response["code"])
            base_delay = _RETRY_DELAYS_SECONDS[min(failure_count, len(_RETRY_DELAYS_SECONDS) - 1)]
            delay = max(base_delay, response.get("retry_after", 0)) * (1 + random.random())
            await sleep_until(max(time.monotonic() + delay, outcome.stopped_at))
            response = await self._upload_take(payload, outcome)
        outcome.answered_at, outcome.acknowledged = time.monotonic(), True
        outcome.result = response["result"]

    async def _stream_take(
        self, payload: TakePayload, outcome: TakeOutcome, manual_stop: bool
    ) -> Any:
        socket_url = self.url.replace("http", "ws") + "/ws/take/"
        start = {"type": "start", "id": outcome.id, "sample_rate": SAMPLE_RATE} | payload.fields
        try:
            async with connect(
                socket_url,
                origin=Origin(self.url),
                additional_headers={"Cookie": self.cookie},
                compression=None,
                proxy=None,
                ping_interval=None,
            ) as socket:
                # Ignore a closed connection here: a server at capacity sends an error and closes
                # the socket before it reads the start message.
                with suppress(ConnectionClosed):
                    await socket.send(json.dumps(start))
                if (response := json.loads(await socket.recv()))["type"] != "ready":
                    return response
                sender_task = asyncio.create_task(
                    _send_audio(socket, payload, outcome, manual_stop)
                )
                try:
                    return await _receive_response(socket, outcome)
                finally:
                    sender_task.cancel()
        except OSError, WebSocketException:
            return _CONNECTION_ERROR

    async def _upload_take(self, payload: TakePayload, outcome: TakeOutcome) -> Any:
        part = f'--{outcome.id}\r\nContent-Disposition: form-data; name="%s\r\n\r\n'
        fields = {"id": outcome.id} | payload.fields
        form = "".join(part % f'{name}"' + f"{value}\r\n" for name, value in fields.items())
        form += part % 'audio"; filename="take"'
        body = [form.encode(), payload.wav, f"\r\n--{outcome.id}--\r\n".encode()]
        site = urlsplit(self.url)
        head = (
            f"POST /takes/ HTTP/1.1\r\nHost: {site.netloc}\r\nX-CSRFToken: {_CSRF_TOKEN}\r\n"
            f"Cookie: {self.cookie}; {settings.CSRF_COOKIE_NAME}={_CSRF_TOKEN}\r\n"
            f"Content-Type: multipart/form-data; boundary={outcome.id}\r\n"
            f"Content-Length: {sum(map(len, body))}\r\n\r\n"
        )
        try:
            reader, writer = await asyncio.open_connection(site.hostname, site.port)
            try:
                writer.writelines([head.encode(), *body])
                headers = (await reader.readuntil(b"\r\n\r\n")).lower()
                length = int(headers.partition(b"content-length:")[2].split()[0])
                return json.loads(await reader.readexactly(length))
            finally:
                writer.close()
        except OSError, EOFError:
            return _CONNECTION_ERROR


async def _send_audio(
    socket: ClientConnection, payload: TakePayload, outcome: TakeOutcome, manual_stop: bool
) -> None:
    silent_frame_count = (
        0 if manual_stop else round(_MAX_TRAILING_SILENCE_SECONDS / MESSAGE_SECONDS)
    )
    frames = chain(payload.frames, repeat(payload.frames[-1], silent_frame_count))
    for frame_number, frame in enumerate(frames, 1):
        due_at = outcome.started_at + frame_number * MESSAGE_SECONDS
        await sleep_until(due_at)
        if socket.state is not State.OPEN:
            return
        socket.transport.write(frame)
        if outcome.auto_stopped and not manual_stop:
            break
    # Record the scheduled stop time, not the actual one, so that latency includes any backlog.
    outcome.stopped_at = due_at
    await socket.send('{"type": "stop"}')


async def _receive_response(socket: ClientConnection, outcome: TakeOutcome) -> Any:
    async for text in socket:
        message = json.loads(text)
        if message["type"] in ("result", "error"):
            return message
        outcome.acknowledged |= message["type"] == "received"
        outcome.auto_stopped |= message.get("finished", False)
    return _CONNECTION_ERROR


async def sleep_until(deadline: float) -> None:
    if (seconds := deadline - time.monotonic()) > 0:
        await asyncio.sleep(seconds)
