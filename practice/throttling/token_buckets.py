"""Token buckets in the database, which are shared between servers and survive a restart."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from time import time

from django.db import transaction
from django.utils.crypto import salted_hmac

from practice.throttling.models import Spent
from practice.throttling.rate_limit import RateLimit, TooManyFailedAttempts

BucketLimits = dict[tuple[object, ...], RateLimit]
"""Rate limits by bucket key: a tuple of the limit's name and the client's identifiers."""


def consume_tokens(limits: BucketLimits) -> None:
    """Consume one token from every bucket, or raise TooManyFailedAttempts and consume none."""
    hashed_limits = _hash_bucket_keys(limits)
    # Check the limits without a lock first, so that rejected attempts do not block database
    # writers.
    _raise_if_exhausted(hashed_limits, list(Spent.objects.filter(key__in=hashed_limits)))
    with _lock_buckets(hashed_limits) as rows:
        _raise_if_exhausted(hashed_limits, rows)
        for row in rows:
            row.full_at = hashed_limits[row.key].consume_token(row.full_at, time())


def refund_tokens(limits: BucketLimits) -> None:
    hashed_limits = _hash_bucket_keys(limits)
    with _lock_buckets(hashed_limits) as rows:
        for row in rows:
            row.full_at -= hashed_limits[row.key].refill_seconds


def _hash_bucket_keys(limits: BucketLimits) -> dict[str, RateLimit]:
    return {
        salted_hmac("hardop.guesses", ascii(bucket_key), algorithm="sha256").hexdigest(): limit
        for bucket_key, limit in limits.items()
    }


def _raise_if_exhausted(hashed_limits: Mapping[str, RateLimit], rows: list[Spent]) -> None:
    delays = (hashed_limits[row.key].compute_retry_delay(row.full_at, time()) for row in rows)
    if retry_delay := max(delays, default=0):
        raise TooManyFailedAttempts(retry_delay)


@contextmanager
def _lock_buckets(hashed_limits: Mapping[str, RateLimit]) -> Iterator[list[Spent]]:
    """Yield the locked bucket rows. On exit, save them and delete the rows of all full buckets."""
    with transaction.atomic():
        # The upsert locks both new and existing rows. Sorting the keys prevents deadlocks.
        Spent.objects.bulk_create(
            [Spent(key=key) for key in sorted(hashed_limits)],
            update_conflicts=True,
            unique_fields=["key"],
            update_fields=["key"],
        )
        rows = list(Spent.objects.filter(key__in=hashed_limits))
        yield rows
        Spent.objects.bulk_update(rows, ["full_at"])
        full_buckets = Spent.objects.select_for_update(skip_locked=True).filter(full_at__lte=time())
        Spent.objects.filter(pk__in=full_buckets.values("pk")).delete()
