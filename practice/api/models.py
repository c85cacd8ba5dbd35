from hashlib import sha256
from secrets import token_urlsafe

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext_lazy as _

from practice.accounts.models import User


def hash_secret(secret: str) -> str:
    """Return the SHA-256 of a token's secret. 256 random bits need no slow password hash."""
    return sha256(secret.encode()).hexdigest()


class TokenQuerySet(models.QuerySet["Token"]):
    def valid_for(self, user: User) -> TokenQuerySet:
        """Filter to the tokens of `user` that were issued under their current password."""
        return self.filter(user=user, password_stamp=user.password_stamp)


class Token(models.Model):
    """An API token. Only the hash of its secret is stored."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(_("name"), max_length=80)
    digest = models.CharField(max_length=64, unique=True)
    # The value of `User.password_stamp` when the token was issued. A password change invalidates
    # the token, because anyone who knew the old password could have created it.
    password_stamp = models.CharField(max_length=64)
    created = models.DateTimeField(default=timezone.now)
    last_used = models.DateTimeField(null=True)

    objects = TokenQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    @property
    def is_valid(self) -> bool:
        return self.user.is_active and self.password_stamp == self.user.password_stamp

    def derive_secret(self, seed: str) -> str:
        """Derive the secret from `seed` and `created`, so a revoked secret is never reissued."""
        message = f"{seed} {self.created.isoformat()}"
        digest = salted_hmac("hardop.api-token", message, algorithm="sha256").digest()
        return f"hardop_{urlsafe_base64_encode(digest)}"

    def issue_secret(self, seed: str | None = None) -> str:
        """Save the token and return its secret. Neither the secret nor `seed` is stored."""
        secret = self.derive_secret(seed or token_urlsafe(32))
        self.digest, self.password_stamp = hash_secret(secret), self.user.password_stamp
        self.user.api_tokens.exclude(password_stamp=self.password_stamp).delete()
        self.save()
        return secret
