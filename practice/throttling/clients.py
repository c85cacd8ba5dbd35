"""Client identifiers for rate limiting: IP address, browser, account and device cookie."""

from ipaddress import IPv6Address, ip_address, ip_network

from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.exceptions import ObjectDoesNotExist
from django.http import HttpRequest, HttpResponseBase
from django.utils.crypto import salted_hmac

DEVICE_COOKIE_NAME = "hardop_known"
_DEVICE_COOKIE_MAX_AGE_SECONDS = 365 * 24 * 3600
# The device cookie lists several accounts, because learners share school computers.
_MAX_ACCOUNTS_PER_DEVICE = 30


def get_client_address(request: HttpRequest) -> str:
    """Return the client's IP address, or "" if `REMOTE_ADDR` is invalid.

    An IPv6 address is reduced to its /64 network, because one device can use any address in it.
    """
    try:
        address = ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return ""
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or ip_network((int(address), 64), strict=False))
    return str(address)


def get_browser_id(request: HttpRequest) -> str | None:
    """Return the CSRF cookie as a browser identifier. It is stable, but a script can forge it."""
    return request.COOKIES.get(settings.CSRF_COOKIE_NAME)


def get_canonical_username(username: str) -> str:
    """Return the stored username that `username` matches, or else `username` in lowercase.

    The lookup uses the database, because case-insensitive matching differs between backends.
    """
    try:
        return get_user_model().objects.get_by_natural_key(username).get_username()
    except ObjectDoesNotExist:
        return username.lower()


def is_known_device(request: HttpRequest, username: str) -> bool:
    """Return whether the device cookie records an earlier login of `username`."""
    return _hash_username(username) in _parse_device_cookie(request)


def set_device_cookie(request: HttpRequest, response: HttpResponseBase, username: str) -> None:
    """Add `username` to the device cookie, evicting the oldest entry if the cookie is full."""
    if not is_known_device(request, username):
        digests = [_hash_username(username), *_parse_device_cookie(request)]
        response.set_cookie(
            DEVICE_COOKIE_NAME,
            ".".join(digests[:_MAX_ACCOUNTS_PER_DEVICE]),
            max_age=_DEVICE_COOKIE_MAX_AGE_SECONDS,
            secure=settings.SESSION_COOKIE_SECURE,
            httponly=True,
            samesite="Lax",
        )


def _hash_username(username: str) -> str:
    return salted_hmac("hardop.known", username, algorithm="sha256").hexdigest()[:20]


def _parse_device_cookie(request: HttpRequest) -> list[str]:
    digests = request.COOKIES.get(DEVICE_COOKIE_NAME, "").split(".")
    return [digest for digest in digests if digest.isascii() and digest.isalnum()]
