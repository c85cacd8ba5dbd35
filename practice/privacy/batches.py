"""Deletes files and rows in small batches, so that concurrent takes are not blocked for long."""

import time
from collections.abc import Iterator
from typing import Any

from django.core.files.storage import default_storage
from django.db.models import QuerySet

BATCH_SIZE = 50
# The pause between deletion batches. Other SQLite writers poll for the write lock, and could never
# acquire it if the batches ran back to back.
PAUSE_SECONDS = 0.05


def delete_files_in_batches(rows: QuerySet[Any], field: str) -> Iterator[QuerySet[Any]]:
    """Delete the files in `field`, and yield their rows in batches for the caller to change.

    Files are deleted before rows: after a crash a remaining row identifies the unfinished work,
    whereas a file without a row is an orphan. If deleting a file fails, its row is not yielded, the
    other files are still deleted, and the OSError is raised at the end.
    """
    last_error, row_ids = None, list(rows.values_list("pk", flat=True))
    for start in range(0, len(row_ids), BATCH_SIZE):
        if start:
            time.sleep(PAUSE_SECONDS)
        cleared_ids, batch = [], rows.filter(pk__in=row_ids[start : start + BATCH_SIZE])
        for pk, file_name in batch.values_list("pk", field):
            try:
                if file_name:
                    default_storage.delete(file_name)
            except OSError as error:
                last_error = error
            else:
                cleared_ids.append(pk)
        yield rows.model.objects.filter(pk__in=cleared_ids)
    if last_error:
        raise last_error


def delete_files(rows: QuerySet[Any], field: str) -> None:
    """Delete the files in `field` and clear that field, keeping the rows."""
    for batch in delete_files_in_batches(rows.exclude(**{field: ""}), field):
        batch.update(**{field: ""})
