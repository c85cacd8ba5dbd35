"""Middleware that applies the request rate limits."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from practice.core.errors import is_api_path
from practice.throttling.clients import set_device_cookie
from practice.throttling.rate_limit import TooManyRequests
from practice.throttling.request_limiter import RequestLimiter


class ThrottlingMiddleware(MiddlewareMixin):
    """Counts each request, converts TooManyRequests to HTTP 429, and sets the device cookie."""

    def __init__(self, get_response: Callable[..., Any]) -> None:
        super().__init__(get_response)
        self._limiter = RequestLimiter()

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        try:
            self._limiter.count_request(_get_request_category(request), request, request.user.pk)
        except TooManyRequests as error:
            return self.process_exception(request, error)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, TooManyRequests):
            return None
        if is_api_path(request.path):
            return error.to_response()
        html = render_to_string("429.html", {"error": error}, request)
        return HttpResponse(html, status=error.status, headers=error.headers)

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        # Every login view responds with a redirect, so only redirects set the device cookie.
        if response.status_code == 302 and request.user.is_authenticated:
            set_device_cookie(request, response, request.user.get_username())
        return response


def _get_request_category(request: HttpRequest) -> str:
    if request.path.startswith("/api/"):
        return "api"
    return "takes" if is_api_path(request.path) else "pages"
