"""Local file storage with durable writes."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage


class DiskStorage(FileSystemStorage):
    """File storage whose `save` either fsyncs the complete file or leaves no file."""

    def _save(self, name: str, content: File) -> str:
        path = Path(self.path(name))
        new_directories = [directory for directory in path.parents if not directory.exists()]
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        file = open(path, "xb", opener=_open_owner_only)  # noqa: SIM115
        try:
            with file:
                file.writelines(content.chunks())
                _fsync_file(file)
            for entry in (path, *new_directories):
                fsync_directory(entry.parent)
        except BaseException:
            path.unlink()
            raise
        return name

    def open_range(self, name: str, start: int, stop: int) -> IO[Any]:
        """Return the file, positioned at offset `start`. The caller stops reading at `stop`."""
        file = Path(self.path(name)).open("rb")  # noqa: SIM115
        file.seek(start)
        return file


@contextmanager
def open_atomic(path: Path) -> Iterator[IO[bytes]]:
    """Yield an owner-only temporary file; on success, fsync it and rename it to `path`."""
    descriptor, temporary_path = tempfile.mkstemp(".partial", f"{path.name}.", path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            _fsync_file(file)
        Path(temporary_path).replace(path)
        fsync_directory(path.parent)
    finally:
        Path(temporary_path).unlink(missing_ok=True)


def fsync_directory(directory: Path) -> None:
    """Flush the entries of `directory`, so that a new file name survives a power failure."""
    # Skip the fsync on Windows, which cannot open a directory as a file descriptor.
    if os.name == "posix":
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _fsync_file(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file.fileno())


def _open_owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
