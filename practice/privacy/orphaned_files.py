"""Finds orphans: stored files that no row refers to, as left by a crash before the insert.

With an empty or replaced database, valid recordings look like orphans too. Callers that delete must
therefore first check that the database matches the storage.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from django.core.files.storage import default_storage
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Max, Min, QuerySet
from django.utils import timezone

from practice.accounts.models import User
from practice.prompts.models import Prompt
from practice.rating.models import Clip
from practice.takes.models import Take

_FILE_NAME = re.compile(r"[0-9a-f]{32}(\.wav)?")
_LEARNER_DIRECTORY = re.compile(r"[1-9][0-9]{0,17}")
_SAMPLE_SIZE = 20
# S3 and FAT round file modification times down, by up to this duration.
_TIMESTAMP_RESOLUTION = timedelta(seconds=2)
# An upper bound on the time between storing a recording and inserting its row. It is longer than
# the database's timeouts.
_INSERT_TIMEOUT = timedelta(minutes=1)


class OrphanedFile(NamedTuple):
    """The storage name and modification time of a file that no row refers to."""

    name: str
    modified: datetime

    def is_older_than(self, timestamp: datetime) -> bool:
        return self.modified + _TIMESTAMP_RESOLUTION < timestamp


def find_orphaned_files(directory: str, referenced: Iterable[str]) -> Iterator[OrphanedFile]:
    """Yield the files in `directory` that have a Hardop-generated name not in `referenced`.

    A queryset in `referenced` is evaluated after the listing, and only if there are files.
    """
    names = {
        f"{directory}/{name}"
        for name in _list_directory(directory)[1]
        if _FILE_NAME.fullmatch(name)
    }
    for name in names and names.difference(referenced):
        try:
            modified = default_storage.get_modified_time(name)
        except FileNotFoundError:
            continue
        yield OrphanedFile(name, modified)


def find_orphaned_recordings() -> Iterator[OrphanedFile]:
    """Yield the unreferenced audio files: prompts' examples, natives' uploads and takes."""
    yield from find_orphaned_files(
        "models", _get_file_names(Prompt.objects.all(), "model_recording")
    )
    yield from find_orphaned_files("natives", _get_file_names(Clip.objects.all(), "upload"))
    for learner_id in list_learner_directories():
        yield from _find_orphans_of_learner(learner_id)


def list_learner_directories() -> list[int]:
    """Return the user IDs that have a directory in the storage."""
    return [int(name) for name in _list_directory("")[0] if _LEARNER_DIRECTORY.fullmatch(name)]


def sample_referenced_recordings(takes: QuerySet[Take]) -> tuple[int, int]:
    """Return how many of the oldest recordings of `takes` are (present, missing) in the storage.

    Missing files indicate that the database does not belong to this storage. The oldest takes are
    sampled, because the files of takes recorded after a database was replaced do exist.
    """
    names = _get_file_names(takes.exclude(recording="").order_by("created"), "recording")
    exists = [default_storage.exists(name) for name in names[:_SAMPLE_SIZE]]
    return exists.count(True), exists.count(False)


def delete_orphans_of_user(user: User) -> None:
    """Delete the files in the user's storage directory that no database row refers to.

    Keeps files that are older than the account, and all files if the database does not match the
    storage, because such files may belong to a user with the same ID in another database.
    """
    # An active user may be storing a take whose row is not inserted yet, so keep their newest
    # files.
    cutoff = timezone.now() - _INSERT_TIMEOUT
    names = [
        orphan.name
        for orphan in _find_orphans_of_learner(user.pk)
        if not orphan.is_older_than(user.date_joined)
        and (not user.is_active or orphan.modified < cutoff)
    ]
    if names:
        present_count, missing_count = sample_referenced_recordings(
            Take.objects.exclude(learner=user)
        )
        if missing_count <= present_count:
            for name in names:
                default_storage.delete(name)


def delete_directory_if_empty(learner_id: int) -> None:
    with suppress(FileNotFoundError):
        if not any(default_storage.listdir(str(learner_id))):
            default_storage.delete(str(learner_id))


def _find_orphans_of_learner(learner_id: int) -> Iterator[OrphanedFile]:
    referenced = _get_file_names(Take.objects.filter(learner=learner_id), "recording")
    return find_orphaned_files(str(learner_id), referenced)


def _get_file_names(rows: QuerySet, field: str) -> QuerySet:
    return rows.values_list(field, flat=True)


def _list_directory(directory: str) -> tuple[list[str], list[str]]:
    try:
        return default_storage.listdir(directory)
    except FileNotFoundError:
        return [], []


def describe_database_mismatch(orphans: Sequence[OrphanedFile]) -> str | None:
    """Return why the unreferenced files `orphans` seem to belong to another database, or None."""
    if not orphans:
        return None
    # Estimate when the database was created from its first migration or its first user, whichever
    # is earlier: restoring a backup reapplies the migrations, but preserves `date_joined`.
    first_migrated = MigrationRecorder.Migration.objects.earliest("applied").applied
    first_joined = User.objects.aggregate(first=Min("date_joined"))["first"] or first_migrated
    if any(orphan.is_older_than(min(first_migrated, first_joined)) for orphan in orphans):
        return "some are older than the database"
    if len(orphans) > Take.objects.count():
        return "they outnumber the database's attempts"
    present_count, missing_count = sample_referenced_recordings(Take.objects.all())
    return "the database's own recordings are missing" if missing_count > present_count else None


def find_deleted_learner_ids() -> set[int]:
    """Return the IDs that have a storage directory and whose user this database has deleted."""
    # Ignore directories with an ID above the highest user ID: if this database is an older copy,
    # they may belong to accounts that were created later.
    highest_id = User.objects.aggregate(highest=Max("pk"))["highest"] or 0
    issued_ids = {pk for pk in list_learner_directories() if pk < highest_id}
    deleted_ids = issued_ids.difference(User.objects.values_list("pk", flat=True))
    # The files of deleted users are removed regardless of the retention period, so first require
    # that most sampled recordings exist, as evidence that the storage matches the database.
    present_count, missing_count = (
        sample_referenced_recordings(Take.objects.all()) if deleted_ids else (0, 0)
    )
    return deleted_ids if present_count > missing_count else set()
