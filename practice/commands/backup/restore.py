"""`hardop restore`: verify a backup, build a new database from it, and switch atomically."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import Error, connection

from practice.accounts.models import School, User
from practice.commands.backup import archive
from practice.commands.backup.name_set import FileNameSet
from practice.commands.backup.replacement import replace_database
from practice.commands.backup.tables import iter_referenced_files, load_chunk
from practice.commands.backup.transfers import map_concurrently
from practice.config.bootstrap import SECRET_FILE
from practice.privacy.retention import count_expired_recordings
from practice.storage import schema
from practice.storage.disk import open_atomic
from practice.storage.locks import hold_exclusive_site_lock
from scoring.errors import InputError

_REPLACE_HINT = "To replace all of it with the backup, add --replace."


def restore_backup(path: Path, *, replace: bool = False) -> str:
    """Restore the backup at `path`, and return the summary to print.

    Raises InputError on failure, or if the site contains data and `replace` is false.
    """
    with ExitStack() as stack:
        with _convert_errors("Nothing was restored"):
            backup = archive.ArchiveReader(stack.enter_context(path.open("rb")), path)
            stack.enter_context(hold_exclusive_site_lock())
            if not replace:
                _check_site_is_empty()
            backup.verify_checksums()
            if schema.has_unknown_migrations(backup.migrations):
                raise backup.build_version_error()
            secret = b"".join(file.read() for _, file in backup.iter_members(archive.SECRET_MEMBER))
            old_files = stack.enter_context(_list_current_files())
            new_files = stack.enter_context(FileNameSet())
            # The commit is outside `_delete_files_on_failure`: a commit that raises may still have
            # been applied, and then its rows need the files.
            with replace_database(), _delete_files_on_failure() as written_files:
                _load_tables(backup)
                tables = schema.get_historical_models(backup.migrations)
                new_files.update(iter_referenced_files(tables))
                file_count = _load_files(backup, new_files, written_files, replace)
                schema.apply_migrations()
                if not replace:
                    # Write the secret key before the commit. The site is empty, so no account
                    # depends on the old key. If the write failed after the commit, the site would
                    # have data and a retry without --replace would be rejected.
                    _write_secret(secret)
        with _convert_errors("The backup was restored, but tidying up failed"):
            if replace:
                _write_secret(secret)
            _delete_files(name for name in old_files if name not in new_files)
    summary = f"Restored the site as it was at {backup.created_at}. Recordings: {file_count}."
    return summary + _describe_expired_recordings()


def _write_secret(secret: bytes) -> None:
    if secret:
        with open_atomic(settings.DATA_DIR / SECRET_FILE) as file:
            file.write(secret)


def _describe_expired_recordings() -> str:
    days = School.get_current().recording_days
    if days and (expired_count := count_expired_recordings(days)):
        return (
            f" Past the site's {days} days by now: {expired_count}. "
            "The next start deletes those, and they stay in the backup."
        )
    return ""


@contextmanager
def _convert_errors(message_prefix: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        location = f" ({error.filename})" if error.filename else ""
        raise InputError(f"{message_prefix}: {error.strerror or error}{location}.") from error
    except Error as error:
        raise InputError(f"{message_prefix}. The database says: {error}") from error


def _check_site_is_empty() -> None:
    """Raise InputError if the database is unreadable, or has accounts or unknown tables.

    A site without accounts contains only the prompt library, which every startup recreates.
    """
    try:
        tables = set(connection.introspection.table_names())
        has_accounts = User._meta.db_table in tables and User.objects.exists()
    except Error as error:
        raise InputError(f"There is a database here, but: {error}. {_REPLACE_HINT}") from error
    if has_accounts:
        raise InputError(f"There is a site here already, with accounts. {_REPLACE_HINT}")
    known_tables = {*connection.introspection.django_table_names(), "django_migrations"}
    if unknown_tables := sorted(tables - known_tables):
        raise InputError(
            f"The database holds other tables, such as {unknown_tables[0]}. {_REPLACE_HINT}"
        )


def _list_current_files() -> FileNameSet:
    """Return the names of the stored files that the current database references.

    Unreferenced files in the storage are excluded, because they may belong to another program.
    """
    try:
        tables = schema.get_historical_models(schema.get_applied_migrations())
        return FileNameSet(iter_referenced_files(tables))
    except Error:
        return FileNameSet()


@contextmanager
def _delete_files_on_failure() -> Iterator[FileNameSet]:
    """Yield a set for the names of newly written files, and delete those if the block raises."""
    with FileNameSet() as written_files:
        try:
            yield written_files
        except BaseException:
            with suppress(OSError):
                _delete_files(written_files)
            raise


def _load_tables(backup: archive.ArchiveReader) -> None:
    schema.apply_migrations(backup.migrations)
    tables = schema.get_historical_models(backup.migrations)
    # Delete the rows that data migrations inserted, because the backup contains them too.
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), list(tables)))
    for name, chunk in backup.iter_members(archive.TABLES_PREFIX):
        try:
            load_chunk(tables[name.partition("/")[0]], chunk.read())
        except (LookupError, ValueError, EOFError) as error:
            raise backup.build_corruption_error(f"{name} does not fit its table") from error
    connection.check_constraints()
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)


def _load_files(
    backup: archive.ArchiveReader,
    referenced_files: FileNameSet,
    written_files: FileNameSet,
    replace: bool,
) -> int:
    """Copy the archived files that the restored rows reference to the storage; return their count.

    The archive's other files were deleted from the site while the backup was running.
    """

    def spool_members() -> Iterator[tuple[str, IO[bytes]]]:
        for name, content in backup.iter_members(archive.FILES_PREFIX):
            if name in referenced_files:
                spooled_file = tempfile.SpooledTemporaryFile(8 * 2**20)  # noqa: SIM115
                shutil.copyfileobj(content, spooled_file)
                yield name, spooled_file

    return sum(
        1 for _ in map_concurrently(partial(_store_file, written_files, replace), spool_members())
    )


def _store_file(written_files: FileNameSet, replace: bool, file: tuple[str, Any]) -> None:
    name, content = file
    with content:
        if not default_storage.exists(name):
            written_files.update([name])
        elif _matches_stored_file(name, content):
            return
        elif replace or _is_partial_copy(name, content):
            # The stored file has this name but other content. Names are random and unique, so it is
            # a corrupt copy: delete it and store the archived file.
            default_storage.delete(name)
        else:
            raise InputError(f"The recording {name} is here, but differs. {_REPLACE_HINT}")
        content.seek(0)
        default_storage.save(name, content)


def _matches_stored_file(name: str, content: Any) -> bool:
    content.seek(0)
    with default_storage.open(name) as stored:
        return archive.compute_sha256(stored) == archive.compute_sha256(content)


def _is_partial_copy(name: str, content: Any) -> bool:
    """Whether the stored file is a prefix of `content`, as an interrupted restore leaves it."""
    with default_storage.open(name) as stored:
        # Ignore trailing zeros: after a power failure, unwritten blocks can read as zeros.
        prefix = stored.read().rstrip(b"\0")
    content.seek(0)
    return content.read(len(prefix)) == prefix


def _delete_files(names: Iterable[str]) -> None:
    for _ in map_concurrently(default_storage.delete, names):
        pass
