"""Periodic background tasks that delete expired, erased and orphaned data."""

import logging
from datetime import timedelta

from django.core.files.storage import default_storage
from django.tasks import task
from django.utils import timezone

from practice.accounts.models import School
from practice.background.models import EXPORT_DIRECTORY, Export
from practice.privacy.batches import delete_files
from practice.privacy.calibration_points import remove_deleted_points
from practice.privacy.erasure import execute_erasure
from practice.privacy.models import Erasure
from practice.privacy.orphaned_files import (
    delete_directory_if_empty,
    describe_database_mismatch,
    find_deleted_learner_ids,
    find_orphaned_files,
    find_orphaned_recordings,
)
from practice.privacy.retention import ROUND_GRACE_DAYS, get_expired_takes, get_expired_uploads
from practice.rating.models import Fit

logger = logging.getLogger(__name__)

# An unreferenced file younger than this is kept, because its row may not be inserted yet.
_MIN_ORPHAN_AGE = timedelta(days=1)
# Limits one run of `expire_recordings`, so that it does not delay queued exports for long.
MAX_EXPIRED_PER_RUN = 5000


@task
def delete_orphaned_files() -> None:
    """Delete the exports and recordings in the storage that no row refers to.

    An orphaned recording is deleted only if its account was deleted or it is past the retention
    period, and only if the database matches the storage.
    """
    cutoff = timezone.now() - _MIN_ORPHAN_AGE
    export_names = Export.objects.values_list("file", flat=True)
    for export in find_orphaned_files(EXPORT_DIRECTORY, export_names):
        if export.modified < cutoff:
            default_storage.delete(export.name)
    orphans = [orphan for orphan in find_orphaned_recordings() if orphan.modified < cutoff]
    if mismatch := describe_database_mismatch(orphans):
        logger.error(
            "Recordings such as %s are not in this database, and are not deleted: %s. "
            "Delete them, unless another database has them.",
            orphans[0].name,
            mismatch,
        )
        return
    days, deleted_ids = School.get_current().recording_days, find_deleted_learner_ids()
    expiry = timezone.now() - timedelta(days=days + ROUND_GRACE_DAYS) if days else None
    deleted_directories = set(map(str, deleted_ids))
    for name, modified in orphans:
        if name.partition("/")[0] in deleted_directories or (expiry and modified < expiry):
            default_storage.delete(name)
    for learner_id in deleted_ids:
        delete_directory_if_empty(learner_id)


@task
def expire_recordings() -> None:
    """Delete recordings past the retention period, and enqueue another run if more remain."""
    if not (days := School.get_current().recording_days):
        return
    creation_times = get_expired_takes(days).order_by("created").values_list("created", flat=True)
    batch_cutoff = creation_times[MAX_EXPIRED_PER_RUN : MAX_EXPIRED_PER_RUN + 1].first()
    takes = get_expired_takes(days)
    delete_files(takes.filter(created__lte=batch_cutoff) if batch_cutoff else takes, "recording")
    delete_files(get_expired_uploads(days), "upload")
    if batch_cutoff:
        expire_recordings.using(priority=-1).enqueue()


@task
def finish_erasures() -> None:
    """Execute every pending `Erasure`. One that fails does not stop the others."""
    errors = []
    for erasure in Erasure.objects.select_related("user").order_by("pk"):
        try:
            execute_erasure(erasure)
        except Exception as error:
            errors.append(error)
    # Also remove deleted speakers' points from calibration fits that were computed during an
    # erasure, or stored by an earlier release.
    remove_deleted_points(Fit.objects.all())
    if errors:
        raise ExceptionGroup("Some erasures failed, and will be retried by the next run", errors)
