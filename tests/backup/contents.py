"""Snapshots of a site's rows and files. Rows come from `dumpdata`, not from the backup code."""

import io
import json
from pathlib import Path

from django.core.management import call_command

from tools.support.processes import HARDOP_EXECUTABLE, run_hardop

FORMAT_1_BACKUP = Path(__file__).with_name("format-1.tar")
"""A format 1 backup at each app's first migration. Never regenerate it: it must always load."""
_EXCLUDED_APPS = ("sessions", "background", "django_tasks_database")


def dump_site_rows(settings):
    """Dump, in a subprocess, the site that the environment variables in `settings` select."""
    process = run_hardop(
        "dumpdata",
        "--settings=practice.config.settings",
        *(f"--exclude={app}" for app in _EXCLUDED_APPS),
        command=HARDOP_EXECUTABLE.with_name("django-admin"),
        env=settings,
    )
    assert process.returncode == 0, process.stderr
    return _parse_dump(process.stdout)


def dump_local_rows():
    """Dump the database of this process, as {(model, pk): fields}."""
    call_command("dumpdata", exclude=_EXCLUDED_APPS, stdout=(dump := io.StringIO()))
    return _parse_dump(dump.getvalue())


def read_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def _parse_dump(dump):
    rows = json.loads(dump)
    for fields in (row["fields"] for row in rows):
        # The order of many-to-many ids depends on the database, so sort them.
        fields |= {name: sorted(ids) for name, ids in fields.items() if isinstance(ids, list)}
    return {(row["model"], row["pk"]): row["fields"] for row in rows}
