"""The backup file format: a tar archive that starts with a manifest and ends with checksums."""

import hashlib
import io
import json
import re
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from scoring.errors import InputError

FORMAT_VERSION = 1
"""Version of the backup file format.

Increment it only for a change that older releases cannot read. All older formats must still load.
"""
SECRET_MEMBER, FILES_PREFIX, TABLES_PREFIX = "secret-key", "files/", "tables/"
_MANIFEST_MEMBER, _CHECKSUMS_MEMBER = "hardop-backup.json", "SHA256SUMS"
_PATH_SEGMENT = r"[A-Za-z0-9_][A-Za-z0-9_.-]*"
_SAFE_NAME = re.compile(
    rf"{SECRET_MEMBER}|({FILES_PREFIX}|{TABLES_PREFIX}){_PATH_SEGMENT}(/{_PATH_SEGMENT})*"
)
_MAX_MANIFEST_BYTES = 2**20


class ArchiveWriter:
    """Appends members to a backup and records their SHA-256 checksums."""

    def __init__(self, tar: tarfile.TarFile, checksums: IO[bytes]) -> None:
        self._tar, self._checksums = tar, checksums

    def add_member(self, name: str, content: IO[bytes]) -> None:
        if name != _MANIFEST_MEMBER and not _SAFE_NAME.fullmatch(name):
            raise InputError(f"A backup cannot hold a file named {name!r}.")
        content.seek(0)
        self._checksums.write(_format_checksum_line(name, content))
        _append_member(self._tar, name, content)


@contextmanager
def open_writer(file: IO[bytes], manifest: dict[str, Any]) -> Iterator[ArchiveWriter]:
    """Write `manifest` to `file`, yield a writer, and append the checksums on success."""
    with (
        tarfile.TarFile(fileobj=file, mode="w", copybufsize=2**20) as tar,
        tempfile.SpooledTemporaryFile(2**20) as checksums,
    ):
        writer = ArchiveWriter(tar, checksums)
        writer.add_member(
            _MANIFEST_MEMBER, io.BytesIO(json.dumps({"format": FORMAT_VERSION} | manifest).encode())
        )
        yield writer
        _append_member(tar, _CHECKSUMS_MEMBER, checksums)


class ArchiveReader:
    """Streaming reader of a backup. Raises InputError for another file type or a newer format."""

    def __init__(self, file: IO[bytes], path: Path) -> None:
        self._file, self._path = file, path
        try:
            is_supported = self._read_manifest()
        except (tarfile.TarError, StopIteration, ValueError, LookupError, TypeError) as error:
            raise InputError(
                f"{path} is not a backup that `hardop backup` made, or its start is damaged. "
                "If it was compressed afterwards, decompress it first."
            ) from error
        if not is_supported:
            raise self.build_version_error()

    def iter_members(self, prefix: str) -> Iterator[tuple[str, IO[bytes]]]:
        """Yield (name without `prefix`, content) for each member whose name starts with `prefix`.

        Iterators share the file position, so only one may be active at a time.
        """
        self._file.seek(0)
        with tarfile.open(fileobj=self._file, mode="r:") as tar:
            while member := tar.next():
                _clear_member_cache(tar)
                if not member.isreg() or member.issparse():
                    raise tarfile.TarError(f"{member.name!r} is not a plain file")
                if member.name.startswith(prefix) and (content := tar.extractfile(member)):
                    yield member.name.removeprefix(prefix), content

    def verify_checksums(self) -> None:
        """Read the whole archive. Raises InputError for corruption or an unsafe member name."""
        # Compare the computed and the stored checksum lists by their digests, so that memory use is
        # independent of the number of members.
        actual_digest, expected_digest = hashlib.sha256(), None
        try:
            for index, (name, content) in enumerate(self.iter_members("")):
                if expected_digest is None and name == _CHECKSUMS_MEMBER:
                    expected_digest = compute_sha256(content)
                elif expected_digest is None and (index == 0 or _SAFE_NAME.fullmatch(name)):
                    actual_digest.update(_format_checksum_line(name, content))
                else:
                    raise tarfile.TarError(f"{name!r} does not belong in it")
        except (tarfile.TarError, ValueError) as error:
            raise self.build_corruption_error(str(error)) from error
        if expected_digest is None or self._file.seek(0, io.SEEK_END) % tarfile.RECORDSIZE:
            raise self.build_corruption_error("its end is missing")
        if expected_digest != actual_digest.hexdigest():
            raise self.build_corruption_error("its checksums do not match")

    def build_corruption_error(self, cause: str) -> InputError:
        return InputError(f"{self._path} is damaged: {cause}. Use another copy.")

    def build_version_error(self) -> InputError:
        return InputError(
            f"{self._path} was made by a newer Hardop ({self._release}). Upgrade this one first."
        )

    def _read_manifest(self) -> bool:
        """Load the manifest's fields, and return whether its format version is supported."""
        members = self.iter_members("")
        name, content = next(members)
        if name != _MANIFEST_MEMBER:
            raise LookupError(name)
        manifest = json.loads(content.read(_MAX_MANIFEST_BYTES))
        self._release = manifest["hardop"]
        if manifest["format"] > FORMAT_VERSION:
            return False
        self.created_at = manifest["made"]
        self.migrations = [(str(app), str(name)) for app, name in manifest["migrations"]]
        return True


def _append_member(tar: tarfile.TarFile, name: str, content: IO[bytes]) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mode, member.mtime = content.seek(0, io.SEEK_END), 0o600, int(time.time())
    content.seek(0)
    tar.addfile(member, content)
    _clear_member_cache(tar)


def _clear_member_cache(tar: tarfile.TarFile) -> None:
    """Clear the list in which tarfile caches every TarInfo, to keep memory use constant."""
    tar.members.clear()  # type: ignore[attr-defined]


def _format_checksum_line(name: str, content: IO[bytes]) -> bytes:
    return f"{compute_sha256(content)}  {name}\n".encode()


def compute_sha256(content: Any) -> str:
    return hashlib.file_digest(content, "sha256").hexdigest()
