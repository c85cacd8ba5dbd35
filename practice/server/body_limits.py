"""ASGI middleware that limits the size, the duration and the total memory of request bodies.

Django reads the whole body before it calls a view, so a view cannot enforce these limits.
"""

import io
import logging
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.utils import translation
from django.utils.csp import CSP, build_policy
from django.utils.translation import gettext as _

from practice.core.error_handlers import build_error_response
from practice.core.errors import BusyError, RequestError, is_api_path, to_request_error
from practice.core.timeouts import IdleTimeout
from practice.takes.admission import check_capacity

logger = logging.getLogger(__name__)

# Bytes added to the upload size limit for the non-file fields of a multipart form.
_FORM_OVERHEAD_BYTES = 100_000
_MIN_BYTES_PER_SECOND = 4000


def limit_request_bodies(application: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap `application`, and send an error response as soon as a body exceeds a limit."""

    async def handle_request(scope: dict[str, Any], receive: Any, send: Any) -> None:
        body = _BodyReceiver(scope, receive)
        try:
            await application(scope, body.receive, send)
        except (BusyError, _TooLargeError, OSError) as error:
            if body.is_read:
                raise
            await _send_error(scope, send, error)
        finally:
            _BodyReceiver.total_buffered_bytes -= body.size

    return handle_request


class _TooLargeError(Exception):
    pass


class _BodyReceiver:
    """Wrapper of one request's ASGI `receive` that counts body bytes and enforces the limits."""

    total_buffered_bytes = 0

    def __init__(self, scope: dict[str, Any], receive: Any) -> None:
        self._scope = scope
        self._receive = receive
        self._idle_timeout = IdleTimeout()
        self._is_complete = False
        self.size = 0
        self.is_read = False

    async def receive(self) -> dict[str, Any]:
        if self._is_complete:
            # After storing the body, Django calls `receive` again to detect a client disconnect.
            self.is_read = True
            return await self._receive()
        if not self.size:
            self._check_headers()
        event = await self._idle_timeout.wait_for(self._receive())
        chunk_size = len(event.get("body", b""))
        self._idle_timeout.extend(chunk_size / _MIN_BYTES_PER_SECOND)
        self.size += chunk_size
        _BodyReceiver.total_buffered_bytes += chunk_size
        self._check_size(self.size)
        self._is_complete = not event.get("more_body")
        return event

    def _check_headers(self) -> None:
        headers = dict(self._scope["headers"])
        self._check_size(int(headers.get(b"content-length", 0)))
        is_multipart = headers.get(b"content-type", b"").startswith(b"multipart/")
        if is_multipart and is_api_path(self._scope["path"]):
            check_capacity()

    def _check_size(self, size: int) -> None:
        if size > settings.UPLOAD_MAX_BYTES + _FORM_OVERHEAD_BYTES:
            raise _TooLargeError
        # Limit the total size of the request bodies being received. Large uploads may use half of
        # that limit and plain forms are exempt, so that large uploads cannot starve smaller
        # requests.
        is_large = size > settings.FILE_UPLOAD_MAX_MEMORY_SIZE
        budget_bytes = settings.MAX_CONCURRENT_AUDIO_BYTES // (2 if is_large else 1)
        if size > _FORM_OVERHEAD_BYTES and _BodyReceiver.total_buffered_bytes > budget_bytes:
            raise BusyError


async def _send_error(scope: dict[str, Any], send: Any, error: Exception) -> None:
    request = ASGIRequest(scope, io.BytesIO())
    with translation.override(translation.get_language_from_request(request)):
        response = build_error_response(request, _build_upload_error(error))
    response[CSP.HEADER_ENFORCE] = build_policy(settings.SECURE_CSP)
    response["Content-Length"] = len(response.content)
    if isinstance(error, TimeoutError):
        response["Connection"] = "close"
    headers = [(name.encode(), value.encode()) for name, value in response.items()]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    await send({"type": "http.response.body", "body": response.content})


def _build_upload_error(error: Exception) -> RequestError:
    if isinstance(error, _TooLargeError):
        limit = {"megabytes": settings.UPLOAD_MAX_BYTES // 1_000_000}
        return RequestError(
            "too_large", _("An upload may be at most %(megabytes)s MB.") % limit, 413
        )
    if isinstance(error, TimeoutError):
        return RequestError("idle", _("The upload stalled for too long. Please try again."), 408)
    if isinstance(error, OSError):
        logger.error("Cannot write an upload to disk: %s", error)
    return to_request_error(error)
