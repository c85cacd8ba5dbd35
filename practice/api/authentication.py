"""Bearer token authentication. The API ignores cookies, so it needs no CSRF protection."""

from contextlib import suppress
from datetime import timedelta

from django.db import DatabaseError
from django.utils import timezone
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from practice.accounts.models import User
from practice.api.models import Token, hash_secret
from practice.throttling.failed_attempts import record_invalid_token

_LAST_USED_UPDATE_INTERVAL = timedelta(minutes=1)


class BearerTokenAuthentication(TokenAuthentication):
    """Looks a token up by its hash, and rate-limits clients that send invalid tokens."""

    keyword = "Bearer"

    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        try:
            return super().authenticate(request)
        except AuthenticationFailed:
            record_invalid_token(request)
            raise

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        token = Token.objects.select_related("user").filter(digest=hash_secret(key)).first()
        if not (token and token.is_valid):
            raise AuthenticationFailed("This token is wrong, or no longer works.")
        now = timezone.now()
        if not token.last_used or now - token.last_used > _LAST_USED_UPDATE_INTERVAL:
            # Ignore a failure to record `last_used`, so that reads still succeed on a full disk.
            with suppress(DatabaseError):
                Token.objects.filter(pk=token.pk).update(last_used=now)
        return token.user, token
