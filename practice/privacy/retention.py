"""Queries for the recordings that are past the school's retention period."""

from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from practice.rating.models import Clip, Round
from practice.takes.models import Take

ROUND_GRACE_DAYS = 30
"""Days beyond the retention period for which an open rating round keeps its recordings."""


def get_expired_takes(days: int) -> QuerySet[Take]:
    """Return the takes whose recording is older than `days` and may be deleted.

    Excludes takes that await scoring. Takes in an open rating round are kept for up to
    `ROUND_GRACE_DAYS` longer.
    """
    expired = Take.objects.exclude(recording="").filter(created__lt=_compute_cutoff(days))
    open_clips = Clip.objects.filter(_build_open_round_condition(), take__isnull=False)
    in_grace_period = Q(
        pk__in=open_clips.values("take"), created__gte=_compute_cutoff(days + ROUND_GRACE_DAYS)
    )
    return expired.exclude(in_grace_period).exclude(status=Take.WAITING)


def get_expired_uploads(days: int) -> QuerySet[Clip]:
    """Return the native speakers' clips whose upload is older than `days` and may be deleted."""
    expired = Clip.objects.exclude(upload="").filter(created__lt=_compute_cutoff(days))
    return expired.exclude(
        _build_open_round_condition(), created__gte=_compute_cutoff(days + ROUND_GRACE_DAYS)
    )


def count_expired_recordings(days: int) -> int:
    return get_expired_takes(days).count() + get_expired_uploads(days).count()


def _build_open_round_condition() -> Q:
    return Q(item__round__state=Round.State.OPEN, item__round__classroom__archived=False)


def _compute_cutoff(days: int) -> datetime:
    return timezone.now() - timedelta(days=days)
