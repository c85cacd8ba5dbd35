"""Verifies who sends a take.

A page sends the account ID that it was rendered for, because the browser's session may have ended
or may now belong to another user.
"""

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from practice.accounts.models import User
from practice.core.errors import SignedOutError
from practice.storage.sessions import SessionStore

ANONYMOUS_ACCOUNT_ID = "visitor"


def derive_account_id(user: User | AnonymousUser) -> str:
    """Return the opaque ID that the user's pages send in the `account` field."""
    return _compute_user_hmac("name", user)[:16] if isinstance(user, User) else ANONYMOUS_ACCOUNT_ID


def derive_encryption_key(user: User) -> str:
    """Return the key that encrypts the user's unsent takes in the browser's IndexedDB."""
    return _compute_user_hmac("key", user)


def load_session_user(request: HttpRequest) -> User | AnonymousUser:
    """Reload the session and its user from the database, to detect a sign-out on any server."""
    request.session = SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    return get_user(request)


def check_sender(request: HttpRequest, user: User | AnonymousUser, account: str | None) -> None:
    """Raise SignedOutError if `account` is neither the ID of `user` nor the anonymous ID.

    Without `account`, raise it if the request has a session cookie that is no longer valid.
    """
    if account:
        is_valid = account in (ANONYMOUS_ACCOUNT_ID, derive_account_id(user))
    else:
        is_valid = user.is_authenticated or not request.COOKIES.get(settings.SESSION_COOKIE_NAME)
    if not is_valid:
        raise SignedOutError


def _compute_user_hmac(purpose: str, user: User) -> str:
    # The HMAC covers `date_joined`, because restoring a backup can give a user's ID to someone
    # else.
    account = f"{user.pk} {user.date_joined.timestamp():.0f}"
    return salted_hmac(f"hardop.takes.{purpose}", account, algorithm="sha256").hexdigest()
