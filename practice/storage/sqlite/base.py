"""SQLite backend that detects a moved or deleted database file, which SQLite itself does not.

An open connection would keep writing to the unlinked file. A new connection would create an empty
database and delete the write-ahead log (WAL) that holds the latest writes.
"""

from pathlib import Path
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        path = Path(self.settings_dict["NAME"])
        wal_path = Path(f"{path}-wal")
        # Test for the WAL's existence and not its size, because each checkpoint truncates it.
        if not path.exists() and wal_path.exists():
            raise OperationalError(
                f"{path.name} has gone (put it back, or delete {wal_path.name} to do without it)"
            )
        new_connection = super().get_new_connection(conn_params)
        self._opened_inode = self._get_current_inode()
        return new_connection

    def is_usable(self) -> bool:
        return self._get_current_inode() == self._opened_inode

    def _get_current_inode(self) -> int | None:
        try:
            return Path(self.settings_dict["NAME"]).stat().st_ino
        except OSError:
            return None
