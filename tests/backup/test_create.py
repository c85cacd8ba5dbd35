"""Tests of `hardop backup`."""

import errno
import hashlib
import os
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from django.db import connection

from practice.commands.backup import archive
from practice.commands.backup.create import create_backup
from practice.commands.backup.restore import restore_backup
from practice.core.wav import build_wav_file
from practice.takes.models import Take
from practice.takes.services import delete_take
from scoring.errors import InputError
from tests.backup.contents import read_files
from tests.support.aggregates import assert_aggregates_match_takes
from tools.support.takes import add_submission, build_result

pytestmark = pytest.mark.django_db(transaction=True)


def test_create_backup_writes_private_tar_with_checksums_and_no_sessions(backup, handed_in, school):
    with tarfile.open(backup) as tar:
        members = {member.name: tar.extractfile(member).read() for member in tar}
    checksum_lines = members.pop("SHA256SUMS").decode().splitlines()
    assert checksum_lines == [
        f"{hashlib.sha256(data).hexdigest()}  {name}" for name, data in members.items()
    ]
    assert members[f"files/{handed_in.recording}"] == Path(handed_in.recording.path).read_bytes()
    assert school.client.session.exists(school.client.session.session_key)
    assert not [name for name in members if "session" in name]
    assert os.name != "posix" or backup.stat().st_mode & 0o777 == 0o600


def test_create_backup_omits_secret_key_from_environment(settings, tmp_path):
    settings.SECRET_KEY = "set by the administrator"
    create_backup(path := tmp_path / "backup.tar")
    with tarfile.open(path) as tar:
        assert "secret-key" not in tar.getnames()


def test_create_backup_is_consistent_under_concurrent_writes(
    school, prompt, use_empty_site, tmp_path, monkeypatch
):
    def add_take():
        audio = build_wav_file(os.urandom(100), 16000)
        add_submission(
            school.learner, school.assignment, build_result(prompt.text), recording=audio
        )

    def replace_take():
        # Files are archived in name order, so this take's file is not in the archive yet.
        delete_take(Take.objects.latest("recording"))
        add_take()
        connection.close()

    def add_member_after_concurrent_write(writer, name, content):
        if name.startswith(("files/", "tables/")) and next(changes[name[0]], False):
            with ThreadPoolExecutor() as executor:
                executor.submit(replace_take).result()
        add_member(writer, name, content)

    for _ in range(20):
        add_take()
    add_member, changes = (
        archive.ArchiveWriter.add_member,
        {"f": iter([True] * 14), "t": iter([True] * 3)},
    )
    monkeypatch.setattr(archive.ArchiveWriter, "add_member", add_member_after_concurrent_write)
    path = tmp_path / "busy.tar"
    assert "missing" not in create_backup(path)
    with use_empty_site() as directory:
        restore_backup(path)
        referenced_names = list(Take.objects.values_list("recording", flat=True))
        assert len(referenced_names) == 20
        assert sorted(read_files(directory / "recordings")) == sorted(referenced_names)
        assert_aggregates_match_takes()


def test_create_backup_reports_missing_recordings_and_still_writes_file(
    handed_in, waiting_take, tmp_path
):
    Path(handed_in.recording.path).unlink()
    assert "missing from the site: 1" in create_backup(tmp_path / "one.tar")
    Path(waiting_take.recording.path).unlink()
    with pytest.raises(InputError, match="most of them"):
        create_backup(tmp_path / "both.tar")
    assert tarfile.is_tarfile(tmp_path / "both.tar")


def test_create_backup_overwrites_only_a_backup_and_only_with_replace(backup, tmp_path):
    (other_file := tmp_path / "thesis.docx").write_text("two years of work")
    for path, replace, expected_error in [
        (backup, False, "add --replace"),
        (other_file, True, "not a backup"),
        (tmp_path, True, "is a folder"),
        (tmp_path / "nowhere" / "backup.tar", False, "No such file or directory"),
    ]:
        with pytest.raises(InputError, match=expected_error):
            create_backup(path, replace=replace)
    assert other_file.read_text() == "two years of work"
    assert "Saved" in create_backup(backup, replace=True)


def test_create_backup_on_full_disk_keeps_previous_backup_and_no_partial_file(backup, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = read_files(backup.parent)
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(InputError, match="No space left"):
        create_backup(backup, replace=True)
    assert read_files(backup.parent) == before


def test_create_backup_rejects_empty_data_directory(use_empty_site, tmp_path):
    with use_empty_site(), pytest.raises(InputError, match="no site to back up"):
        create_backup(tmp_path / "backup.tar")
