"""Export downloads: a small file is the response itself, and a large one is built by a task."""

import io
from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import translation

from practice.accounts.access import get_authenticated_user
from practice.background.models import Export
from practice.background.services import delete_exports
from practice.background.tasks import build_export
from practice.classes.models import Classroom
from practice.core.http import build_download_response

ExportWriter = Callable[..., None]
"""A module-level function that takes an open binary file and JSON-serializable arguments.

Queued tasks store its dotted path and its arguments, so changing either needs a data migration.
"""

_CONTENT_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "jsonl": "application/jsonl",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "zip": "application/zip",
}


def create_export_response(
    request: HttpRequest,
    filename: str,
    writer: ExportWriter,
    *arguments: Any,
    is_small: bool,
    classroom: Classroom | None = None,
) -> HttpResponse:
    """Return the file if `is_small`; otherwise enqueue it and redirect to its status page.

    With `classroom`, the user can download the file only while they teach that classroom.
    """
    if is_small:
        writer(content := io.BytesIO(), *arguments)
        return build_download_response(content.getvalue(), filename, get_content_type(filename))
    user = get_authenticated_user(request)
    writer_path = f"{writer.__module__}.{writer.__name__}"
    language = translation.get_language() or ""
    with transaction.atomic():
        # Keep one export per user and URL path, so that repeated requests cannot fill the disk.
        delete_exports(user.exports.filter(source=request.path))
        export = Export(user=user, classroom=classroom, source=request.path, filename=filename)
        task_result = build_export.enqueue(str(export.pk), writer_path, list(arguments), language)
        export.task_id = task_result.id
        export.save()
    return redirect(export)


def get_content_type(filename: str) -> str:
    return _CONTENT_TYPES[filename.rpartition(".")[2]]
