"""Converts exceptions to error responses, for pages, the REST API and the WebSocket.

Nothing here uses the database or writes to disk, because either may be the cause of the error.
"""

import logging
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.http import Http404, HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views import defaults
from rest_framework.exceptions import APIException

from practice.core.errors import (
    BusyError,
    RequestError,
    SignedOutError,
    is_api_path,
    to_request_error,
)
from practice.core.input_errors import translate_input_error
from scoring.errors import InputError

logger = logging.getLogger(__name__)


def build_error_response(request: HttpRequest, error: RequestError) -> HttpResponse:
    """Return `error` as JSON for an API path, and as an HTML page for any other."""
    if is_api_path(request.path):
        return error.to_response()
    if error.code == "internal":
        return defaults.server_error(request)
    html = render_to_string("request_error.html", {"error": error})
    return HttpResponse(html, status=error.status, headers=error.headers)


def handle_server_error(request: HttpRequest) -> HttpResponse:
    """Django's `handler500`. Django logs the exception after this returns."""
    return build_error_response(request, to_request_error(sys.exception()))


def handle_api_exception(error: Exception, context: Mapping[str, Any]) -> HttpResponse | None:
    """DRF's `EXCEPTION_HANDLER`. Returns None to re-raise an error that Django should log."""
    if isinstance(error, RecursionError):
        # The JSON parser raises RecursionError for a request body that is nested too deeply, so
        # treat that as a bad request instead of a server error.
        error = SuspiciousOperation()
    if not isinstance(error, RequestError | APIException | Http404 | SuspiciousOperation):
        return None
    return build_error_response(context["request"], to_request_error(error))


@contextmanager
def convert_errors(input_error_code: str = "cannot_score") -> Iterator[None]:
    """Re-raise any exception from processing a take as `RequestError`, and log unexpected ones.

    An `InputError` gets `input_error_code` and a translated message.
    """
    try:
        yield
    except RequestError:
        raise
    except InputError as error:
        raise RequestError(input_error_code, translate_input_error(error)) from error
    except Exception as error:
        if not isinstance(error, BusyError | SignedOutError):
            logger.exception("A take failed")
        raise to_request_error(error) from error
