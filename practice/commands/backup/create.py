"""`hardop backup`: a consistent snapshot of the site that does not block writers."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import Error, connection, transaction
from django.utils import timezone

from practice.commands.backup import archive
from practice.commands.backup.name_set import FileNameSet
from practice.commands.backup.tables import dump_chunks, iter_referenced_files
from practice.commands.backup.transfers import map_concurrently
from practice.config.bootstrap import SECRET_FILE
from practice.storage import schema
from practice.storage.disk import open_atomic
from practice.storage.locks import hold_shared_site_lock
from scoring.errors import InputError

# Tables omitted from a backup. Restoring sessions would sign users in again after they signed out;
# exports and queued tasks can be recreated.
_EXCLUDED_TABLES = {"django_session", "background_export", "django_tasks_database_dbtaskresult"}


def create_backup(path: Path, *, replace: bool = False) -> str:
    """Write a backup to `path`, and return the summary to print.

    Raises InputError on failure, and after writing if most recordings are missing from the storage.
    """
    try:
        _check_destination(path, replace)
        with hold_shared_site_lock():
            manifest = _build_manifest()
            with open_atomic(path) as file, archive.open_writer(file, manifest) as writer:
                saved_count, missing_count = _write_site(writer, manifest["migrations"])
    except OSError as error:
        raise InputError(f"No backup was made in {path}: {error.strerror or error}.") from error
    except Error as error:
        raise InputError(f"No backup was made: cannot read the database: {error}") from error
    megabytes = path.stat().st_size / 1e6
    summary = f"Saved the site in {path} ({megabytes:.1f} MB). Recordings: {saved_count}."
    summary += f" Already missing from the site: {missing_count}." if missing_count else ""
    if missing_count > saved_count:
        # Exit with an error, so that a scheduled backup with the wrong storage settings is noticed.
        raise InputError(
            f"{summary} That is most of them. "
            "Set HARDOP_DATA_DIR and any HARDOP_S3_ variables as for `hardop serve`."
        )
    return summary


def _check_destination(path: Path, replace: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'hardop.tar'}.")
    if not path.exists():
        return
    if not replace or not path.is_file():
        raise InputError(f"{path} exists. Choose another name, or add --replace.")
    # Overwrite only an earlier backup: `ArchiveReader` raises InputError for any other file, such
    # as one at a mistyped `path`.
    with path.open("rb") as file:
        archive.ArchiveReader(file, path)


def _build_manifest() -> dict[str, Any]:
    if not (migrations := schema.get_applied_migrations()):
        raise InputError(
            "There is no site to back up. Set HARDOP_DATA_DIR, and any other HARDOP_ variables, "
            f"as for `hardop serve`. The data directory is now {settings.DATA_DIR}."
        )
    if schema.has_unknown_migrations(migrations):
        raise InputError("A newer Hardop has used this site. Make the backup with that one.")
    created_at = timezone.now().isoformat(timespec="seconds")
    return {"hardop": version("hardop"), "made": created_at, "migrations": migrations}


def _write_site(
    writer: archive.ArchiveWriter, migrations: list[schema.MigrationKey]
) -> tuple[int, int]:
    """Write the secret key, files and tables. Returns (saved file count, missing file count)."""
    # Archive the secret key only if the site generated it. A key that is set through
    # HARDOP_SECRET_KEY must be backed up by the administrator.
    secret_path, secret = settings.DATA_DIR / SECRET_FILE, settings.SECRET_KEY.encode()
    if secret_path.exists() and secret_path.read_bytes().strip() == secret:
        writer.add_member(archive.SECRET_MEMBER, io.BytesIO(secret))
    all_tables = schema.get_historical_models(migrations)
    tables = {table: all_tables[table] for table in sorted(all_tables.keys() - _EXCLUDED_TABLES)}
    with FileNameSet() as saved, FileNameSet() as missed:
        while True:
            with _open_snapshot():
                if schema.get_applied_migrations() != migrations:
                    raise InputError("The site was upgraded meanwhile. Make the backup again.")
                previous_missed_count = len(missed)
                with FileNameSet(
                    name for name in iter_referenced_files(tables) if name not in saved
                ) as pending:
                    missing_count = _write_files(writer, pending, saved, missed)
                # A file that is missing for the first time may have been deleted after the snapshot
                # began, so retry with a new snapshot. A file that is missing twice is lost.
                if len(missed) == previous_missed_count:
                    _write_tables(writer, tables)
                    return len(saved), missing_count


@contextmanager
def _open_snapshot() -> Iterator[None]:
    """Run the block in a read-only snapshot transaction, which does not block writers."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                connection.rollback()


def _write_files(
    writer: archive.ArchiveWriter, pending: FileNameSet, saved: FileNameSet, missed: FileNameSet
) -> int:
    """Archive the `pending` files, and return the number that are missing from the storage.

    Each name is added to `saved` if its file was archived, or else to `missed`.
    """
    missing_count = 0
    for name, file in map_concurrently(_open_stored_file, pending):
        if file is None:
            missed.update([name])
            missing_count += 1
        else:
            with file:
                writer.add_member(archive.FILES_PREFIX + name, file)
            saved.update([name])
    return missing_count


def _open_stored_file(name: str) -> tuple[str, Any]:
    try:
        return name, default_storage.open(name)
    except FileNotFoundError:
        return name, None


def _write_tables(writer: archive.ArchiveWriter, tables: schema.ModelsByTable) -> None:
    for table, model in tables.items():
        for number, chunk in enumerate(dump_chunks(model), 1):
            writer.add_member(
                f"{archive.TABLES_PREFIX}{table}/{number}.jsonl.gz", io.BytesIO(chunk)
            )
