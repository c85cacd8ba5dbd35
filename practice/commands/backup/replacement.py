"""Atomic replacement of the site's database."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from django.db import connection, transaction

from practice.storage.disk import fsync_directory
from practice.storage.schema import drop_tables


def replace_database() -> AbstractContextManager[None]:
    """Run the block on an empty database, which replaces the current one only on success."""
    return (
        _replace_postgresql_tables()
        if connection.vendor == "postgresql"
        else _replace_sqlite_file()
    )


@contextmanager
def _replace_postgresql_tables() -> Iterator[None]:
    with transaction.atomic():
        drop_tables()
        yield


@contextmanager
def _replace_sqlite_file() -> Iterator[None]:
    """Run the block on a new SQLite file, then rename that over the current database file.

    This also works if the current file is corrupt.
    """
    current_path = Path(connection.settings_dict["NAME"])
    new_path = current_path.with_suffix(".restoring")
    _delete_with_suffixes(new_path, "", "-journal", "-wal", "-shm")
    try:
        with _switch_database(new_path), connection.constraint_checks_disabled():
            with connection.cursor() as cursor:
                # Use a rollback journal: WAL mode would write the whole restore to disk twice.
                cursor.execute("PRAGMA journal_mode=DELETE")
            with transaction.atomic():
                yield
        # Closing an intact database checkpoints its WAL. A corrupt database leaves its WAL behind,
        # and SQLite would apply that to the new file.
        _delete_with_suffixes(current_path, "-wal", "-shm")
        new_path.replace(current_path)
    finally:
        _delete_with_suffixes(new_path, "", "-journal")
    fsync_directory(current_path.parent)


@contextmanager
def _switch_database(path: Path) -> Iterator[None]:
    original_name = connection.settings_dict["NAME"]
    connection.close()
    connection.settings_dict["NAME"] = path
    try:
        yield
    finally:
        connection.close()
        connection.settings_dict["NAME"] = original_name


def _delete_with_suffixes(path: Path, *suffixes: str) -> None:
    for suffix in suffixes:
        Path(f"{path}{suffix}").unlink(missing_ok=True)
