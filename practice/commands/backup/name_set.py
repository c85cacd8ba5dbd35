"""A disk-backed set of file names, which keeps memory use independent of the number of files."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator
from typing import Self


class FileNameSet:
    def __init__(self, names: Iterable[str] = ()) -> None:
        # An empty file name makes SQLite use a temporary file that it deletes on close.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._write_lock = threading.Lock()
        self._database.execute("CREATE TABLE names (name TEXT PRIMARY KEY) WITHOUT ROWID")
        self.update(names)

    def update(self, names: Iterable[str]) -> None:
        with self._write_lock:
            self._database.executemany("INSERT OR IGNORE INTO names VALUES (?)", zip(names))

    def __contains__(self, name: str) -> bool:
        cursor = self._database.execute("SELECT 1 FROM names WHERE name = ?", [name])
        return cursor.fetchone() is not None

    def __iter__(self) -> Iterator[str]:
        return (name for (name,) in self._database.execute("SELECT name FROM names"))

    def __len__(self) -> int:
        return self._database.execute("SELECT count(*) FROM names").fetchone()[0]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._database.close()
