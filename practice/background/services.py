"""Deletion of exports together with their stored files."""

from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.signals import post_delete
from django.dispatch import receiver

from practice.background.models import Export
from practice.classes.models import Membership


def delete_learner_exports(learner_id: int, *classroom_ids: int | None) -> None:
    """Delete the learner's personal exports and all exports of `classroom_ids`.

    Call it when a learner's data is deleted, with the classrooms that it was submitted to.
    """
    is_personal = Q(user=learner_id, classroom=None)
    delete_exports(Export.objects.filter(is_personal | Q(classroom__in=classroom_ids)))


@receiver(post_delete, sender=Membership)
def _delete_classroom_exports(instance: Membership, **kwargs: Any) -> None:
    """Delete a classroom's exports when a learner leaves, since they hold that learner's data."""
    delete_exports(Export.objects.filter(classroom=instance.classroom_id))


@transaction.atomic
def delete_exports(exports: QuerySet[Export]) -> None:
    for export in exports.select_for_update():
        _delete_export(export)


def _delete_export(export: Export) -> None:
    export.delete()
    # Delete the file with `robust=True`, so that a storage error does not abort the caller. The
    # periodic cleanup of orphaned files then removes the file later.
    transaction.on_commit(lambda: export.file.delete(save=False), robust=True)
