"""Connection management, WAL checkpoints and lookups for both SQLite and PostgreSQL."""

from contextlib import suppress
from typing import Any

from django.db import DatabaseError, connection
from django.db.models.functions import Lower
from django.db.models.lookups import Exact


def close_unusable_connection() -> None:
    """Close this thread's connection if it is broken, so that the next query reconnects."""
    if connection.connection is not None and not connection.is_usable():
        connection.close()


def release_connection() -> None:
    """Close this thread's connection, or return it to the pool, unless a transaction is open.

    Call it before a long wait in a request that needs no further queries.
    """
    if not connection.in_atomic_block:
        connection.close()


def checkpoint_wal(timeout_ms: int = 1000) -> None:
    """Copy SQLite's write-ahead log (WAL) into the database file, and truncate the WAL.

    Deleted rows stay in both files until a checkpoint. The call waits up to `timeout_ms` for
    readers such as a backup, and blocks writers meanwhile. After a timeout it returns without an
    error; the server's periodic checkpoint retries.
    """
    if connection.vendor == "sqlite":
        with suppress(DatabaseError), connection.cursor() as cursor:
            (previous_timeout_ms,) = cursor.execute("PRAGMA busy_timeout").fetchone()
            cursor.execute(f"PRAGMA busy_timeout={timeout_ms}")
            try:
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                cursor.execute(f"PRAGMA busy_timeout={previous_timeout_ms}")


class LowerExact(Exact):
    """A case-insensitive exact lookup that matches, and can use, a unique index on `Lower`.

    Django's `iexact` compares with UPPER on PostgreSQL, which maps "ı" and "i" to the same letter.
    """

    def __init__(self, lhs: Any, rhs: Any) -> None:
        super().__init__(Lower(lhs), rhs)

    def process_rhs(self, compiler: Any, connection: Any) -> Any:
        sql, params = super().process_rhs(compiler, connection)
        return f"LOWER({sql})", params
