"""Probes of the models, disk space, database and file storage. Each raises on failure."""

import shutil
from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection

from practice.takes.models import Take
from scoring.language import list_language_codes
from scoring.models.registry import DEFAULT_MODEL, get_model_directory, load_model, load_regression


def probe_models() -> None:
    for language in list_language_codes():
        model = load_model(get_model_directory(), language, DEFAULT_MODEL)
        load_regression(get_model_directory(), language, DEFAULT_MODEL).check_model(model.version)


def probe_disk() -> None:
    if (free_bytes := shutil.disk_usage(settings.DATA_DIR).free) < settings.UPLOAD_MAX_BYTES:
        raise OSError(f"{free_bytes // 1_000_000} MB is free, less than UPLOAD_MAX_BYTES")


def get_missing_sqlite_path() -> Path | None:
    """Return the SQLite path if no file is there. It does not connect, which would create one."""
    if connection.vendor != "sqlite":
        return None
    return None if (path := Path(connection.settings_dict["NAME"])).exists() else path


def probe_database() -> None:
    if path := get_missing_sqlite_path():
        raise OSError(f"there is no {path}")
    # Test write access with an UPDATE that matches no row: it still fails if the database is
    # read-only.
    Take.objects.filter(pk=0).update(status=Take.WAITING)


def probe_storage() -> None:
    content = uuid4().hex.encode()
    name = default_storage.save(f"probe-{content.decode()}", ContentFile(content))
    try:
        with default_storage.open(name) as file:
            if file.read() != content:
                raise OSError(f"the content read from {name} differs from what was written")
    finally:
        default_storage.delete(name)
