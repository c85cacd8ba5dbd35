"""Database storage of token buckets."""

from django.db import models


class Spent(models.Model):
    """A token bucket that rate-limits failed attempts, such as incorrect passwords.

    A full bucket has no row. `practice.throttling.token_buckets` reads and writes these rows.
    """

    # The bucket's key is stored as an HMAC, because it may contain an IP address or a password that
    # was entered as a username.
    key = models.CharField(max_length=64, unique=True)
    # Unix time, in seconds, at which the bucket is full again.
    full_at = models.FloatField(default=0, db_index=True)

    def __str__(self) -> str:
        return self.key
