"""The WebSocket endpoint that receives one take and sends its result. See docs/websocket.md.

This is a plain ASGI application instead of a Channels consumer, because a consumer switches to a
single thread shared by all connections for every message.
"""

import asyncio
import io
import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from itertools import count
from typing import Any

from django import db
from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.core.handlers.asgi import ASGIRequest
from django.utils import translation
from django.utils.translation import gettext as _

from practice.accounts.models import User
from practice.core.error_handlers import convert_errors
from practice.core.errors import RequestError, SignedOutError
from practice.core.timeouts import IdleTimeout
from practice.takes.admission import Reservation, admit_take, check_capacity
from practice.takes.executors import run_in_io_thread
from practice.takes.feedback import build_result_message
from practice.takes.live import LiveAudio
from practice.takes.models import Take
from practice.takes.protocol import (
    AudioMessage,
    StartMessage,
    StopMessage,
    build_take,
    parse_message,
    recheck_access,
)
from practice.takes.senders import check_sender, load_session_user
from practice.takes.services import score_and_save_take, store_take
from practice.throttling.clients import get_client_address
from practice.throttling.request_limiter import RequestLimiter

# Each second of received audio extends the idle timeout by this many seconds, so a client that
# keeps sending too slowly times out.
_MAX_SECONDS_PER_AUDIO_SECOND = 4
# The message limit per second of audio. It allows an AudioWorklet to send every 128-sample block at
# 48 kHz separately, which is 375 messages per second.
_MAX_MESSAGES_PER_AUDIO_SECOND = 400
_INITIAL_MESSAGE_ALLOWANCE = 1000
_OUT_OF_ORDER_MESSAGE = "Send one start, then audio, then stop."
_request_limiter = RequestLimiter()


async def handle_take_socket(scope: dict[str, Any], receive: Any, send: Any) -> None:
    """The ASGI application for `/ws/take/`."""
    await receive()
    request = ASGIRequest(scope | {"method": "GET"}, io.BytesIO())
    # Read the interface language from `?interface=`, because some browsers omit Accept-Language
    # from the WebSocket handshake.
    language = request.GET.get("interface")
    is_supported = language in dict(settings.LANGUAGES)
    with translation.override(language if is_supported else settings.LANGUAGE_CODE):
        await TakeConnection(request, receive, send).handle_connection()


class TakeConnection:
    """One WebSocket connection. Its last message is always a `result` or an `error`."""

    _user: User | AnonymousUser

    def __init__(self, request: ASGIRequest, receive: Any, send: Any) -> None:
        self._request = request
        self._asgi_receive = receive
        self._asgi_send = send
        self._idle_timeout = IdleTimeout()

    async def handle_connection(self) -> None:
        # Accept the socket before any check, so that an error can be sent as a message: browsers
        # cannot read the body of a rejected handshake.
        await self._send_event("websocket.accept")
        try:
            with convert_errors():
                final_message = await self._process_take()
        except RequestError as error:
            final_message = error.to_dict()
        await self._send_message(final_message)
        await self._send_event("websocket.close")

    async def _process_take(self) -> Mapping[str, Any]:
        """Admit, receive, store, acknowledge and score the take. Returns the `result` message."""
        check_capacity()
        self._user = await run_in_io_thread(load_session_user, self._request)
        _request_limiter.count_request("sockets", self._request, self._user.pk)
        with admit_take(self._user.pk, get_client_address(self._request)) as reservation:
            anonymous = reservation.is_anonymous
            if not isinstance(start := await self._receive_message(), StartMessage):
                raise RequestError("bad_message", _OUT_OF_ORDER_MESSAGE)
            take, live_audio = await run_in_io_thread(
                self._start_take, start, reservation, anonymous=anonymous
            )
            await self._send_message({"type": "ready"})

            progress_task = asyncio.create_task(self._send_progress(live_audio))
            try:
                await self._receive_audio(live_audio)
            finally:
                progress_task.cancel()
                live_audio.stop_alignment()
            await run_in_io_thread(self._recheck_access, take)

            take, audio = await store_take(take, live_audio)
            await self._send_message({"type": "received", "stored": take.pk is not None})
            await score_and_save_take(take, audio)
            return await run_in_io_thread(build_result_message, take, anonymous=anonymous)

    def _start_take(self, start: StartMessage, reservation: Reservation) -> tuple[Take, LiveAudio]:
        self._check_session()
        check_sender(self._request, self._user, start.fields.get("account"))
        take = build_take(start.fields, self._user)
        return take, LiveAudio(take, start.sample_rate, reservation)

    def _recheck_access(self, take: Take) -> None:
        if isinstance(self._user, User):
            self._check_session()
            recheck_access(take, self._user)

    def _check_session(self) -> None:
        if load_session_user(self._request) != self._user:
            raise SignedOutError

    async def _receive_audio(self, live_audio: LiveAudio) -> None:
        """Append audio messages to `live_audio` until the stop message."""
        session_checked_at = time.monotonic()
        for message_count in count():
            match await self._receive_message():
                case StopMessage():
                    return
                case AudioMessage(pcm):
                    previous_seconds = live_audio.seconds
                    with convert_errors("too_long"):
                        live_audio.append_pcm(pcm)
                    added_seconds = live_audio.seconds - previous_seconds
                    self._idle_timeout.extend(_MAX_SECONDS_PER_AUDIO_SECOND * added_seconds)
                case _:
                    raise RequestError("bad_message", _OUT_OF_ORDER_MESSAGE)
            audio_allowance = _MAX_MESSAGES_PER_AUDIO_SECOND * live_audio.seconds
            if message_count > _INITIAL_MESSAGE_ALLOWANCE + audio_allowance:
                message = "Send audio in larger messages, such as 0.1 s each."
                raise RequestError("bad_message", message)
            if time.monotonic() - session_checked_at > settings.SOCKET_RECHECK_SECONDS:
                # Ignore a database error in this periodic session check, so that an outage does not
                # abort the recording. The session is checked again after the `stop` message.
                with suppress(db.Error):
                    await run_in_io_thread(self._check_session)
                session_checked_at = time.monotonic()

    async def _send_progress(self, live_audio: LiveAudio) -> None:
        """Send a `progress` message whenever one of its fields changes."""
        sent_fields: dict[str, Any] = {"words_read": 0, "finished": False, "seconds_heard": 0}
        async for progress in live_audio.stream_progress():
            fields = asdict(progress) | {"seconds_heard": int(progress.seconds_heard)}
            if fields != sent_fields:
                sent_fields = fields
                await self._send_message({"type": "progress", **fields})

    async def _receive_message(self) -> StartMessage | AudioMessage | StopMessage:
        with suppress(TimeoutError):
            event = await self._idle_timeout.wait_for(self._asgi_receive())
            if event["type"] == "websocket.receive":
                return parse_message(event.get("text"), event.get("bytes"))
        # The client timed out or disconnected. After a disconnect, this error is never delivered.
        raise RequestError("idle", _("No sound arrived for too long. Please try again."))

    async def _send_message(self, message: Mapping[str, Any]) -> None:
        await self._send_event("websocket.send", text=json.dumps(message))

    async def _send_event(self, event_type: str, **fields: str) -> None:
        # Send errors are ignored, so that a stored take is scored even if the client disconnects
        # or stops reading. Uvicorn raises RuntimeError after it has closed the socket itself.
        with suppress(OSError, RuntimeError):
            async with asyncio.timeout(settings.CLIENT_IDLE_SECONDS):
                await self._asgi_send({"type": event_type, **fields})
