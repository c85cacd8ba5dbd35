"""`RequestError`, the single error format, and the mapping of other exceptions to it."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.db import DatabaseError, InterfaceError, OperationalError
from django.http import Http404, JsonResponse
from django.urls import reverse
from django.utils.log import log_response
from django.utils.translation import gettext as _
from rest_framework.exceptions import APIException, ValidationError

RETRY_AFTER_SECONDS = 5


class RequestError(Exception):
    """A rejected request, in the format shared by the WebSocket, posted takes and the REST API.

    `details` become extra JSON keys. docs/websocket.md and docs/api.md list the values of `code`.
    """

    def __init__(self, code: str, message: str, status: int = 400, **details: Any) -> None:
        super().__init__(message)
        self.code, self.status, self._details = code, status, details
        self.headers = {"Retry-After": details["retry_after"]} if "retry_after" in details else {}

    def to_dict(self) -> dict[str, Any]:
        return {"type": "error", "code": self.code, "message": str(self), **self._details}

    def to_response(self) -> JsonResponse:
        response = JsonResponse(self.to_dict(), status=self.status, headers=self.headers)
        if self.code == "busy":
            # Log the "busy" response at INFO level. Django logs each response only once, so it will
            # not log this HTTP 503 as an error.
            log_response("Busy", response=response, level="info")
        return response


class BusyError(Exception):
    """The server is at capacity. The take was not stored, and the client should retry later."""


class SenderLimitError(BusyError):
    """The account or client address has reached its limit of concurrent takes."""


class SignedOutError(Exception):
    """The take belongs to a user who is not authenticated on this connection."""


def is_api_path(path: str) -> bool:
    """Return whether errors for `path` are sent as JSON instead of an HTML page."""
    return path.startswith("/api/") or path == reverse("takes:post")


def to_request_error(error: BaseException | None) -> RequestError:
    """Map an exception to the error that the client receives. The default code is `internal`."""
    match error:
        case RequestError():
            return error
        case SenderLimitError():
            message = _("Too many of your recordings are being sent at once.")
            return _build_retryable_error("busy", message)
        case BusyError():
            return _build_retryable_error("busy", _("The server is busy. Please wait a moment."))
        case SignedOutError():
            return RequestError("signed_out", _("You are no longer signed in."), 403)
        case Http404():
            return RequestError("not_found", "This does not exist, or is not yours to see.", 404)
        case RequestDataTooBig():
            return RequestError("too_large", "The request is too large.", 413)
        case SuspiciousOperation():
            return RequestError("parse_error", "The request has too many parts.")
        case ValidationError():
            fields = dict(_flatten_field_errors(error.detail))
            message = " ".join(f"{name}: {' '.join(texts)}" for name, texts in fields.items())
            return RequestError("invalid", message, fields=fields)
        case APIException():
            request_error = RequestError(error.default_code, str(error.detail), error.status_code)
            if challenge := getattr(error, "auth_header", None):
                request_error.headers["WWW-Authenticate"] = challenge
            return request_error
        case _ if _is_storage_failure(error):
            message = _("The server’s disk is full or its database cannot be reached.")
            return _build_retryable_error("not_stored", message)
    return RequestError("internal", _("Something went wrong on the server."), 500)


def _is_storage_failure(error: BaseException | None) -> bool:
    # SQLite raises the base class `DatabaseError` for a corrupt database file.
    return (
        isinstance(error, OSError | OperationalError | InterfaceError)
        or type(error) is DatabaseError
    )


def _build_retryable_error(code: str, message: str) -> RequestError:
    return RequestError(code, message, 503, retry_after=RETRY_AFTER_SECONDS)


def _flatten_field_errors(detail: Any, *path: object) -> Iterator[tuple[str, list[str]]]:
    """Yield DRF's nested validation messages by dotted field path, such as `learners.2.name`."""
    if isinstance(detail, Mapping):
        for name, nested_detail in detail.items():
            is_object_error = name in ("non_field_errors", "__all__")
            nested_path = path if is_object_error else (*path, name)
            yield from _flatten_field_errors(nested_detail, *nested_path)
    elif isinstance(detail, str):
        yield from _flatten_field_errors([detail], *path)
    elif all(isinstance(item, str) for item in detail):
        yield ".".join(map(str, path)) or "request", detail
    else:
        yield from _flatten_field_errors(dict(enumerate(detail)), *path)
