"""Background tasks that build exports and delete expired records."""

import errno
import shutil
import tempfile
from datetime import timedelta
from typing import IO, Any

from django.core.files import File
from django.core.management import call_command
from django.tasks import task
from django.utils import timezone, translation
from django.utils.module_loading import import_string
from django_tasks_db.models import DBTaskResult

from practice.accounts.models import School
from practice.background.models import Export
from practice.background.services import delete_exports

TASK_RETENTION = timedelta(days=7)
MIN_FREE_BYTES = 500_000_000


@task
def delete_expired_records() -> None:
    """Delete expired or never completed exports, old task results and expired sessions."""
    delete_exports(Export.objects.expired())
    delete_exports(Export.objects.filter(made=None, asked__lt=timezone.now() - timedelta(days=1)))
    DBTaskResult.objects.filter(finished_at__lt=timezone.now() - TASK_RETENTION).delete()
    call_command("clearsessions")


@task
def build_export(export_id: str, writer_path: str, arguments: list[Any], language: str) -> None:
    """Call the `ExportWriter` at `writer_path` with `arguments`, and store its output."""
    pending = Export.objects.filter(pk=export_id, made=None)
    if not (export := pending.first()):
        return
    with tempfile.TemporaryFile() as file:
        with translation.override(language), timezone.override(School.get_current().zone):
            import_string(writer_path)(file, *arguments)
        check_disk_space(file)
        export.file.save(export.filename, File(file), save=False)
    # Delete the built file if the `Export` row no longer exists, which happens when a learner
    # deletes data that the export contains while it is being built.
    if not pending.update(file=export.file.name, made=timezone.now()):
        export.file.delete(save=False)


def check_disk_space(file: IO[bytes]) -> None:
    """Raise OSError unless a copy of `file` leaves `MIN_FREE_BYTES` free for new recordings."""
    if shutil.disk_usage(tempfile.gettempdir()).free < file.tell() + MIN_FREE_BYTES:
        raise OSError(errno.ENOSPC, "The disk is too full for an export")
