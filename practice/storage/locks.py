"""Locks between processes: PostgreSQL advisory locks, and file locks in the data directory.

The operating system or the database releases each of them when the process that holds it dies.
"""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import locks
from django.db import connection

from practice.storage.periodic import run_periodically
from scoring.errors import InputError
from scoring.paths import get_data_directory

# Servers of different releases exclude each other only if these advisory lock keys stay the same.
_SITE_LOCK_KEY, _MIGRATION_LOCK_KEY = 1, 2
_RENEWAL_SECONDS = 5


def acquire_advisory_lock(subject: str, key: object = "") -> None:
    """Block until the lock on (`subject`, `key`) is free, and hold it until the transaction ends.

    Call it first in a transaction whose writes depend on its reads. It does nothing on SQLite,
    which already serializes write transactions.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            _request_advisory_lock(cursor, f"{subject} {key}", transaction_scoped=True)


def hold_startup_lock() -> AbstractContextManager[None]:
    """Serialize the initialization of a data directory between the servers that share it."""
    return _hold_file_lock(get_data_directory() / "start.lock")


def hold_migration_lock() -> AbstractContextManager[None]:
    """Serialize database upgrades between servers that start at the same time."""
    if connection.vendor == "postgresql":
        return _hold_session_lock(_MIGRATION_LOCK_KEY)
    return hold_startup_lock()


def hold_shared_site_lock() -> AbstractContextManager[None]:
    """Hold the lock that excludes a restore, for a server or a backup.

    Raises InputError if a restore is running.
    """
    message = "A backup is being restored. Wait until that has finished."
    return _hold_site_lock(shared=True, conflict_message=message)


def hold_exclusive_site_lock() -> AbstractContextManager[None]:
    """Hold the lock that excludes servers and backups, for a restore.

    Raises InputError if a server or a backup is running.
    """
    message = "Hardop is using this site's data. Stop it on every server, and try again."
    return _hold_site_lock(shared=False, conflict_message=message)


@contextmanager
def _hold_site_lock(*, shared: bool, conflict_message: str) -> Iterator[None]:
    with ExitStack() as stack:
        path = settings.DATA_DIR / "site.lock"
        stack.enter_context(_hold_file_lock(path, shared, conflict_message))
        if connection.vendor == "postgresql":
            stack.enter_context(_hold_session_lock(_SITE_LOCK_KEY, shared, conflict_message))
        yield


@contextmanager
def _hold_file_lock(path: Path, shared: bool = False, conflict_message: str = "") -> Iterator[None]:
    """Hold a file lock on `path`.

    On a conflict, raise InputError with `conflict_message`, or block if that message is empty.
    """
    mode = locks.LOCK_SH if shared else locks.LOCK_EX
    with path.open("ab") as file:
        if not conflict_message:
            locks.lock(file, mode)
        elif not locks.lock(file, mode | locks.LOCK_NB):
            raise InputError(conflict_message)
        yield


@contextmanager
def _hold_session_lock(
    key: int, shared: bool = False, conflict_message: str = ""
) -> Iterator[None]:
    """Hold the PostgreSQL advisory lock `key` on a dedicated connection.

    On a conflict, raise InputError with `conflict_message`, or block if that message is empty.
    """
    session, stop_event = _open_session(), threading.Event()

    def renew_lock() -> None:
        """Reconnect and lock again if a database restart has released the lock."""
        nonlocal session
        with suppress(InputError, connection.Database.Error):  # type: ignore[attr-defined]
            session = _open_session() if session.closed else session
            _request_advisory_lock(session.cursor(), key, shared=shared, blocking=False)

    with ExitStack() as stack:
        stack.callback(lambda: session.close())
        blocking = not conflict_message
        if not _request_advisory_lock(session.cursor(), key, shared=shared, blocking=blocking):
            raise InputError(conflict_message)
        thread = run_periodically(
            renew_lock, stop_event, name="Lock renewal", interval_seconds=_RENEWAL_SECONDS
        )
        stack.callback(thread.join)
        stack.callback(stop_event.set)
        yield


def _request_advisory_lock(
    cursor: Any,
    key: int | str,
    *,
    shared: bool = False,
    blocking: bool = True,
    transaction_scoped: bool = False,
) -> bool:
    """Return whether the PostgreSQL advisory lock was granted. A text `key` is hashed to bigint."""
    function = "pg_{}advisory_{}lock{}".format(
        "" if blocking else "try_",
        "xact_" if transaction_scoped else "",
        "_shared" if shared else "",
    )
    argument = "hashtextextended(%s, 0)" if isinstance(key, str) else "%s"
    cursor.execute(f"SELECT {function}({argument})", [key])
    return blocking or cursor.fetchone()[0]


def _open_session() -> Any:
    """Open a psycopg connection that Django does not manage, and so never closes."""
    driver = connection.Database  # type: ignore[attr-defined]
    try:
        return driver.connect(**connection.get_connection_params(), autocommit=True)
    except driver.Error as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"Cannot use the database of HARDOP_DATABASE_URL: {cause}") from error
