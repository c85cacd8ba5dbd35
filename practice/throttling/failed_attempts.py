"""Rate limits on incorrect passwords, class codes and tokens.

Each function raises TooManyFailedAttempts when a limit is exceeded. The per-browser limits are
stricter than the per-address ones, so a person who guesses blocks only their own browser, and a
script blocks only its own IP address.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils.translation import gettext as _

from practice.throttling import token_buckets
from practice.throttling.clients import (
    get_browser_id,
    get_canonical_username,
    get_client_address,
    is_known_device,
)
from practice.throttling.rate_limit import RateLimit

ACCOUNT_IN_BROWSER = RateLimit(8, 60)
ACCOUNT_AT_ADDRESS = RateLimit(30, 30)
ACCOUNT_ANYWHERE = RateLimit(60, 20)
PASSWORDS_IN_BROWSER = RateLimit(40, 10)
PASSWORDS_AT_ADDRESS = RateLimit(600, 1)
OWN_PASSWORD = RateLimit(8, 60)
CODES_IN_BROWSER = RateLimit(10, 30)
CODES_AT_ADDRESS = RateLimit(200, 1)
TOKENS_AT_ADDRESS = RateLimit(30, 2)


def throttle_login(request: HttpRequest, username: str) -> AbstractContextManager[None]:
    """Return a context manager that counts an exception as a failed login of `username`."""
    account = get_canonical_username(username)
    address, browser = get_client_address(request), get_browser_id(request)
    limits: token_buckets.BucketLimits = {}
    if browser:
        limits["account in browser", account, browser] = ACCOUNT_IN_BROWSER
        limits["passwords in browser", browser] = PASSWORDS_IN_BROWSER
    if is_known_device(request, account):
        # Browsers in which this account has logged in before share a separate token bucket, so that
        # failed logins from other clients cannot lock the user out.
        limits["account in known browsers", account] = ACCOUNT_AT_ADDRESS
    else:
        limits["account at address", account, address] = ACCOUNT_AT_ADDRESS
        limits["account anywhere", account] = ACCOUNT_ANYWHERE
        limits["passwords at address", address] = PASSWORDS_AT_ADDRESS
    return _throttle_attempt(limits)


def confirm_password(request: HttpRequest, password: str) -> None:
    """Raise ValidationError unless `password` is that of `request.user`. Failures are limited."""
    with _throttle_attempt({("own password", request.user.pk): OWN_PASSWORD}):
        if not request.user.check_password(password):
            raise ValidationError(_("This is not your password."), code="password_incorrect")


def throttle_class_code(request: HttpRequest) -> AbstractContextManager[None]:
    """Return a context manager that counts an exception as an incorrect class code."""
    limits: token_buckets.BucketLimits = {
        ("codes at address", get_client_address(request)): CODES_AT_ADDRESS
    }
    if browser := get_browser_id(request):
        limits["codes in browser", browser] = CODES_IN_BROWSER
    return _throttle_attempt(limits)


def record_invalid_token(request: HttpRequest) -> None:
    """Count an invalid link token or API token against the client's IP address.

    Valid tokens are never throttled, because tokens are too long to brute-force.
    """
    token_buckets.consume_tokens(
        {("keys at address", get_client_address(request)): TOKENS_AT_ADDRESS}
    )


@contextmanager
def _throttle_attempt(limits: token_buckets.BucketLimits) -> Iterator[None]:
    """Consume a token from each bucket before the block, and refund it unless the block raises.

    Consuming first prevents concurrent attempts from exceeding the limit.
    """
    token_buckets.consume_tokens(limits)
    yield
    token_buckets.refund_tokens(limits)
