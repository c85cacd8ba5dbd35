"""Request rate limits per account or IP address."""

from threading import Lock
from time import monotonic
from uuid import uuid4

from django.conf import settings
from django.core.cache.backends.locmem import LocMemCache
from django.http import HttpRequest

from practice.throttling.clients import get_client_address
from practice.throttling.rate_limit import RateLimit, TooManyRequests

_WINDOW_SECONDS = 60
_MAX_CLIENTS = 100_000


class RequestLimiter:
    """Enforces `settings.REQUESTS_PER_MINUTE` with in-memory token buckets, per process."""

    def __init__(self) -> None:
        options = {"TIMEOUT": _WINDOW_SECONDS, "OPTIONS": {"MAX_ENTRIES": _MAX_CLIENTS}}
        self._full_at = LocMemCache(uuid4().hex, options)
        self._lock = Lock()

    def count_request(self, category: str, request: HttpRequest, user_id: int | None) -> None:
        """Consume a token for the account `user_id`, or for the IP address if `user_id` is None.

        Authenticated requests do not count against the address, which a whole school may share.
        """
        if user_id is None:
            self.consume_token(category, "address", get_client_address(request))
        else:
            self.consume_token(category, "account", user_id)

    def consume_token(self, category: str, scope: str, client_id: object) -> None:
        """Consume a token of `client_id`, or raise TooManyRequests without consuming one.

        `scope` is "account" or "address". The burst size equals the limit per minute.
        """
        per_minute = settings.REQUESTS_PER_MINUTE[category][scope]
        limit = RateLimit(per_minute, _WINDOW_SECONDS / per_minute)
        key = f"{category}:{scope}:{client_id}"
        with self._lock:
            now = monotonic()
            full_at = self._full_at.get(key, now)
            if retry_delay := limit.compute_retry_delay(full_at, now):
                raise TooManyRequests(retry_delay)
            self._full_at.set(key, limit.consume_token(full_at, now))
