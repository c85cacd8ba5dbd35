"""Token bucket arithmetic, and the errors for an exceeded rate limit."""

from dataclasses import dataclass
from math import ceil

from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from practice.core.errors import RequestError


@dataclass(frozen=True)
class RateLimit:
    """A token bucket that holds `burst_size` tokens and gains one every `refill_seconds`.

    The caller stores its only state, `full_at`: the time in seconds at which it is full again.
    """

    burst_size: int
    refill_seconds: float

    def consume_token(self, full_at: float, now: float) -> float:
        """Return the value of `full_at` after one token is consumed at time `now`."""
        return max(full_at, now) + self.refill_seconds

    def compute_retry_delay(self, full_at: float, now: float) -> float:
        """Return the seconds until a token is available, or 0 if one is available at `now`."""
        # Round to milliseconds, so that floating-point error cannot reject the last token.
        return max(0, round(full_at - now - (self.burst_size - 1) * self.refill_seconds, 3))


class TooManyRequests(RequestError):
    """A rate limit is exceeded. ThrottlingMiddleware converts this error to HTTP 429."""

    cause = _("There were too many requests in a short time.")

    def __init__(self, retry_delay: float) -> None:
        seconds = ceil(retry_delay)
        retry_hint = ngettext(
            "Try again in %(number)s second.", "Try again in %(number)s seconds.", seconds
        )
        message = f"{self.cause} {retry_hint % {'number': seconds}}"
        super().__init__("too_many_requests", message, 429, retry_after=seconds)


class TooManyFailedAttempts(TooManyRequests):
    cause = _("There were too many wrong tries.")
