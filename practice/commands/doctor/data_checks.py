"""Checks of the database, the file storage and the data in them."""

from datetime import timedelta
from itertools import islice
from math import ceil

from django.apps import apps
from django.conf import settings
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import connection
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from practice.accounts.models import School
from practice.accounts.services import build_setup_path
from practice.commands.backup.tables import iter_referenced_files
from practice.commands.backup.transfers import map_concurrently
from practice.commands.doctor.findings import (
    Check,
    Findings,
    report_ok,
    report_problem,
    report_warning,
)
from practice.privacy.orphaned_files import describe_database_mismatch, find_orphaned_recordings
from practice.privacy.retention import ROUND_GRACE_DAYS
from practice.server.health.probes import get_missing_sqlite_path, probe_database, probe_storage
from practice.server.upgrade import count_pending_migrations
from practice.takes.models import Take

# The maximum number of stored files to check, on disk and in an S3 bucket. A site with more files
# is checked on an evenly spaced sample.
MAX_DISK_SAMPLE_SIZE = 50_000
MAX_BUCKET_SAMPLE_SIZE = 500
OVERDUE_AFTER = timedelta(minutes=10)
_RESTORE_HINT = "put a backup back with `hardop restore`"
_RESTART_HINT = "Start the site, or restart it and read its log."


def _uses_disk_storage() -> bool:
    return isinstance(default_storage, FileSystemStorage)


def _check_storage() -> Findings:
    if _uses_disk_storage() and not settings.MEDIA_ROOT.exists():
        yield report_ok(f"{settings.MEDIA_ROOT} will be made for the first recording.")
    else:
        probe_storage()
        location = settings.MEDIA_ROOT if _uses_disk_storage() else "the bucket"
        yield report_ok(f"A file was written, read and deleted in {location}.")


def _check_database() -> Findings:
    if path := get_missing_sqlite_path():
        yield report_problem(
            f"There is no {path}.", f"Run `hardop serve` for a new site, or {_RESTORE_HINT}."
        )
    elif corruption := _find_corruption():
        yield report_problem(f"It is damaged: {corruption}", f"Stop the site, and {_RESTORE_HINT}.")
    elif pending_count := count_pending_migrations():
        yield report_problem(
            f"Migrations pending: {pending_count}.", "Start the site, which applies them."
        )
    else:
        probe_database()
        yield report_ok(f"{connection.display_name} is up to date, and can be written.")


def _find_corruption() -> str:
    """Return the first error of SQLite's `quick_check`, or "" if it passes or is not applicable."""
    if connection.vendor != "sqlite":
        return ""
    with connection.cursor() as cursor:
        status = cursor.execute("PRAGMA quick_check(1)").fetchone()[0]
    return "" if status == "ok" else status.splitlines()[-1]


def _check_recordings() -> Findings:
    tables = {model._meta.db_table: model for model in apps.get_models()}
    total = sum(1 for _ in iter_referenced_files(tables))
    max_sample_size = MAX_DISK_SAMPLE_SIZE if _uses_disk_storage() else MAX_BUCKET_SAMPLE_SIZE
    step = ceil(total / max_sample_size) or 1
    sample = list(islice(iter_referenced_files(tables), 0, None, step))
    map_function = map if _uses_disk_storage() else map_concurrently
    exists_flags = map_function(default_storage.exists, sample)
    missing = {name for name, exists in zip(sample, exists_flags, strict=True) if not exists}
    # Query again, to exclude files whose rows a running site deleted during the check.
    missing = missing and missing.intersection(iter_referenced_files(tables))
    scope = f"{total} files" if step == 1 else f"a sample of {len(sample)} out of {total} files"
    if missing:
        text = f"Of {scope}, missing: {len(missing)}, such as {min(missing)}."
        yield report_problem(text, RECORDINGS.remedy)
    else:
        yield report_ok(f"Of {scope}, none is missing.")


def _check_orphaned_recordings() -> Findings:
    orphans = set(find_orphaned_recordings())
    # Scan again, to exclude files whose rows a running site inserted during the first scan.
    if not (orphans := orphans and orphans.intersection(find_orphaned_recordings())):
        yield report_ok("The database refers to every recording.")
        return
    text = f"Recordings that no row refers to: {len(orphans)}, such as {min(orphans).name}."
    if mismatch := describe_database_mismatch(list(orphans)):
        remedy = "Check that this is the site's database. If it is, delete those files."
        yield report_warning(f"{text} They are not deleted, because {mismatch}.", remedy)
    else:
        remedy = (
            "A crash leaves these, and you may delete them. Hardop deletes them with their "
            f"account, or {ROUND_GRACE_DAYS} days after the period for recordings."
        )
        yield report_warning(text, remedy)


def _check_retention() -> Findings:
    if days := School.get_current().recording_days:
        yield report_ok(f"Days that a recording is kept: {days}.")
    else:
        yield report_warning("No period has been chosen, so no recording expires.", EXPIRY.remedy)


def _check_administrator() -> Findings:
    if build_setup_path():
        yield report_warning("There is none.", "Run `hardop administrator`, and open the link.")
    else:
        yield report_ok("There is one.")


def _check_backlog() -> Findings:
    cutoff = timezone.now() - OVERDUE_AFTER
    take_count = Take.objects.filter(status=Take.WAITING, created__lt=cutoff).count()
    task_count = DBTaskResult.objects.ready().filter(enqueued_at__lt=cutoff).count()
    recent_failures = DBTaskResult.objects.failed().filter(
        finished_at__gt=cutoff - timedelta(days=1)
    )
    failed_paths = sorted(set(recent_failures.values_list("task_path", flat=True)))
    duration = f"over {OVERDUE_AFTER.seconds // 60} minutes"
    if take_count:
        yield report_warning(
            f"Takes that have waited {duration} for a score: {take_count}.", _RESTART_HINT
        )
    if task_count:
        yield report_warning(f"Tasks that have waited {duration}: {task_count}.", _RESTART_HINT)
    if failed_paths:
        text = f"Failed in the last day: {', '.join(failed_paths)}."
        yield report_warning(
            text, "The site's log has the cause. Periodic tasks run again by themselves."
        )
    if not (take_count or task_count or failed_paths):
        yield report_ok("No take or task is overdue.")


STORAGE = Check(
    "Storage",
    _check_storage,
    "Check the folder's permissions and room, or the HARDOP_S3_ settings.",
)
DATABASE = Check(
    "Database",
    _check_database,
    f"Check that it runs and can be written, and HARDOP_DATABASE_URL if set; or {_RESTORE_HINT}.",
)
RECORDINGS = Check(
    "Recordings",
    _check_recordings,
    f"Check the storage. Copy missing files back, or {_RESTORE_HINT}. Their scores are not lost.",
)
ORPHANED_RECORDINGS = Check("Orphaned recordings", _check_orphaned_recordings, STORAGE.remedy)
EXPIRY = Check("Expiry", _check_retention, "Choose a period under Manage, Privacy.")
ADMINISTRATOR = Check(
    "Administrator", _check_administrator, "Start the site, which makes its secret."
)
BACKLOG = Check("Backlog", _check_backlog, _RESTART_HINT)
