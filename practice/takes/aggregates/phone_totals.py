"""Maintains the weekly per-phone totals, `SoundTotal` and `ClassSoundTotal`."""

from datetime import date, timedelta
from typing import Any

from django.db import transaction

from practice.storage.locks import acquire_advisory_lock
from practice.takes.models import ClassSoundTotal, SoundTotal, Take
from practice.takes.results import PhoneCounts


def get_week_start(day: date) -> date:
    return day - timedelta(days=day.weekday())


def lock_learner(learner_id: int) -> None:
    """Serialize changes to a learner's takes and aggregates. Call it first in the transaction."""
    acquire_advisory_lock("learner", learner_id)


@transaction.atomic
def update_phone_totals(take: Take, counts: PhoneCounts) -> None:
    """Replace the take's contribution to the totals with `counts`. Pass {} to remove it."""
    lock_learner(take.learner_id)
    old_counts = Take.objects.values_list("sounds", flat=True).get(pk=take.pk)
    key = {"learner_id": take.learner_id, "week": get_week_start(take.day)}
    _apply_count_changes(SoundTotal, key | {"language": take.language}, old_counts, counts)
    if take.classroom_id:
        _apply_count_changes(
            ClassSoundTotal, key | {"classroom_id": take.classroom_id}, old_counts, counts
        )
    take.sounds, take.flagged = counts, sum(flagged for _, flagged in counts.values())
    take.save(update_fields=["sounds", "flagged"])


def _apply_count_changes(
    model: Any, key: dict[str, Any], old_counts: PhoneCounts, counts: PhoneCounts
) -> None:
    phones = sorted({*old_counts, *counts})
    existing_totals = {
        total.phone: total for total in model.objects.filter(phone__in=phones, **key)
    }
    totals = [existing_totals.get(phone) or model(phone=phone, **key) for phone in phones]
    for total in totals:
        (judged, flagged), (old_judged, old_flagged) = (
            source.get(total.phone, (0, 0)) for source in (counts, old_counts)
        )
        total.judged += judged - old_judged
        total.flagged += flagged - old_flagged
    # Save the totals with an upsert, which is about ten times faster than `bulk_update`.
    model.objects.bulk_create(
        totals, update_conflicts=True, unique_fields=["id"], update_fields=["judged", "flagged"]
    )
    model.objects.filter(judged=0, **key).delete()
