"""Cache headers for authenticated responses."""

from django.http import HttpRequest, HttpResponseBase
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin


class PrivatePagesMiddleware(MiddlewareMixin):
    """Disables caching of responses to authenticated users.

    On a shared computer, the browser history must not reveal the previous user's pages.
    """

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        if request.user.is_authenticated:
            add_never_cache_headers(response)
        return response
