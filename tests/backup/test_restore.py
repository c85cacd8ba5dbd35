"""Tests of `hardop restore`."""

import gzip
import io
import json
import random
import sys
import tarfile
from dataclasses import replace

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from practice.accounts.models import School, User
from practice.commands.backup import archive
from practice.commands.backup.create import create_backup
from practice.commands.backup.restore import restore_backup
from practice.core.wav import build_wav_file
from practice.privacy.tasks import expire_recordings
from practice.prompts.services import set_model_recording
from practice.rating.models import Clip
from practice.regressions.models import StoredRegression, load_shipped_regression
from practice.regressions.services import activate_regression, store_regression
from practice.server.upgrade import upgrade_database
from practice.storage import schema
from practice.storage.locks import hold_exclusive_site_lock, hold_shared_site_lock
from practice.takes.models import Take
from scoring.errors import InputError
from tests.backup.contents import FORMAT_1_BACKUP, dump_local_rows, dump_site_rows, read_files
from tests.privacy.takes import get_time_days_ago
from tools.support.processes import run_hardop


def test_restore_command_restores_all_rows_files_and_secret_key(
    transactional_db, content, handed_in, prompt, settings, tmp_path
):
    activate_regression(
        store_regression(replace(load_shipped_regression("nl"), version="school-1"), "nl")
    )
    set_model_recording(prompt, build_wav_file(bytes(100), 16000))
    User.objects.create_user("odd", name="'\"\\ %s \n\r \u2028 🙂")
    create_backup(path := tmp_path / "backup.tar")
    env = {"HARDOP_DATA_DIR": str(directory := tmp_path / "new")}
    process = run_hardop("restore", path, env=env)
    assert "Restored" in process.stdout, process.stderr
    assert dump_site_rows(env) == dump_local_rows()
    assert len(files := read_files(directory / "recordings")) == 2
    assert files == read_files(settings.MEDIA_ROOT)
    # The secret key must be restored, because learners' initial passwords are derived from it.
    assert (directory / "secret-key").read_text() == settings.SECRET_KEY


def test_restore_format_1_over_existing_site_requires_replace_and_is_atomic(
    backup, use_empty_site, monkeypatch
):
    def fail_final_migration(migrations=None):
        apply_migrations(migrations) if migrations else connection.cursor().execute(
            "no such command"
        )

    with use_empty_site() as directory:
        restore_backup(backup)
        before = dump_local_rows(), read_files(directory / "recordings")
        with pytest.raises(InputError, match="add --replace"):
            restore_backup(FORMAT_1_BACKUP)
        with (
            monkeypatch.context() as patch,
            pytest.raises(InputError, match="Nothing was restored"),
        ):
            apply_migrations = schema.apply_migrations
            patch.setattr(schema, "apply_migrations", fail_final_migration)
            restore_backup(FORMAT_1_BACKUP, replace=True)
        assert (dump_local_rows(), read_files(directory / "recordings")) == before

        restore_backup(FORMAT_1_BACKUP, replace=True)
        executor = MigrationExecutor(connection)
        assert not executor.migration_plan(executor.loader.graph.leaf_nodes())
        take = Take.objects.get()
        assert (take.learner.name, take.review.comment) == ("Zeynep Öztürk", "Goed zo")
        assert take.result["words"][2]["text"].startswith("huis")
        assert School.get_current().time_zone == "Europe/Amsterdam"
        assert StoredRegression.objects.get().version == "school-1"
        files = read_files(directory / "recordings")
        assert set(files) == {take.recording.name, Clip.objects.get().upload.name}
        assert files[take.recording.name].endswith(bytes(range(200)))
        assert User.objects.create_user("next").pk == 3


def test_restore_backup_without_retention_period_expires_no_recordings(use_empty_site):
    with use_empty_site() as directory:
        assert "Past" not in restore_backup(FORMAT_1_BACKUP)
        for model in (Take, Clip):
            model.objects.update(created=get_time_days_ago(4000))
        expire_recordings.call()
        assert len(read_files(directory / "recordings")) == 2


@pytest.mark.parametrize(
    ("has_accounts", "configured_days", "expected_days"),
    [(False, None, 90), (True, None, None), (True, 30, 30)],
)
def test_migration_sets_default_retention_only_for_new_site(
    use_empty_site, has_accounts, configured_days, expected_days
):
    with use_empty_site():
        call_command("migrate", "accounts", "0002", verbosity=0)
        if has_accounts:
            User.objects.create_user("head")
        if configured_days:
            School.objects.create(recording_days=configured_days)
        call_command("migrate", "accounts", verbosity=0)
        assert School.get_current().recording_days == expected_days


def test_restore_reports_expired_recording_count(
    transactional_db, handed_in, use_empty_site, tmp_path
):
    Take.objects.update(created=get_time_days_ago(91))
    create_backup(path := tmp_path / "spring.tar")
    with use_empty_site():
        assert "Recordings: 1. Past the site's 90 days by now: 1." in restore_backup(path)


def test_restore_with_replace_repairs_corrupt_database_and_recording(
    backup, handed_in, use_empty_site, settings
):
    recordings = read_files(settings.MEDIA_ROOT)
    with use_empty_site() as directory:
        for name in ("hardop.sqlite3", "hardop.sqlite3-wal", f"recordings/{handed_in.recording}"):
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text("damaged " * 1000)
        with pytest.raises(InputError, match="add --replace"):
            restore_backup(backup)
        restore_backup(backup, replace=True)
        assert Take.objects.get().result == handed_in.result
        assert read_files(directory / "recordings") == recordings


KILLED_RESTORE_SCRIPT = """
import os, sys
from pathlib import Path
from practice.config.bootstrap import set_up_django
set_up_django()
from practice.commands.backup import replacement, restore
from practice.storage import disk

def exit_with_partial_file(file):
    if str(file.name).endswith(".wav"):
        file.truncate(100)
        os._exit(9)

if sys.argv[2] == "writing":
    disk._fsync_file = exit_with_partial_file
else:
    replacement.fsync_directory = lambda directory: os._exit(9)
restore.restore_backup(Path(sys.argv[1]))
"""


@pytest.mark.parametrize("stage", ["writing", "committed"])
def test_killed_restore_into_empty_directory_is_complete_or_retryable(
    backup, settings, tmp_path, stage
):
    env = {"HARDOP_DATA_DIR": str(data_directory := tmp_path / "new")}
    killed = run_hardop("-c", KILLED_RESTORE_SCRIPT, backup, stage, command=sys.executable, env=env)
    assert killed.returncode == 9, killed.stderr
    if stage == "writing":
        retry = run_hardop("restore", backup, env=env)
        assert retry.returncode == 0, retry.stderr
    assert dump_site_rows(env) == dump_local_rows()
    assert read_files(data_directory / "recordings") == read_files(settings.MEDIA_ROOT)
    assert (data_directory / "secret-key").read_text() == settings.SECRET_KEY
    assert not list(data_directory.glob("hardop.restoring*"))


def test_restore_without_replace_keeps_differing_file(backup, handed_in, use_empty_site):
    with use_empty_site() as data_directory:
        path = data_directory / "recordings" / handed_in.recording.name
        path.parent.mkdir(parents=True)
        path.write_bytes(b"different")
        with pytest.raises(InputError, match="differs"):
            restore_backup(backup)
        assert path.read_bytes() == b"different"


def test_missing_database_with_wal_blocks_startup_but_not_restore(backup, use_empty_site):
    with use_empty_site() as directory:
        (directory / "hardop.sqlite3-wal").write_text("the latest writes")
        with pytest.raises(InputError, match="put it back"):
            upgrade_database()
        assert (directory / "hardop.sqlite3-wal").read_text() == "the latest writes"
        restore_backup(backup, replace=True)
        assert Take.objects.count() == 1


def test_shared_and_exclusive_site_locks_conflict(backup, use_empty_site):
    with use_empty_site():
        with (
            hold_shared_site_lock(),
            hold_shared_site_lock(),
            pytest.raises(InputError, match="Stop it"),
        ):
            restore_backup(backup, replace=True)
        with (
            hold_exclusive_site_lock(),
            pytest.raises(InputError, match="being restored"),
            hold_shared_site_lock(),
        ):
            pass


def read_members(content):
    with tarfile.open(fileobj=io.BytesIO(content)) as tar:
        return [(member.name, tar.extractfile(member).read()) for member in tar]


def test_verify_checksums_rejects_any_corruption_of_members():
    rng, original, rejected_count = random.Random(0), FORMAT_1_BACKUP.read_bytes(), 0
    for _ in range(300):
        content, offset = bytearray(original), rng.randrange(len(original))
        match rng.choice(["flip", "flip", "cut", "drop"]):
            case "flip":
                content[offset] ^= 1 << rng.randrange(8)
            case "cut":
                del content[offset:]
            case "drop":
                del content[offset : offset + 512]
        try:
            archive.ArchiveReader(io.BytesIO(content), FORMAT_1_BACKUP).verify_checksums()
        except InputError:
            rejected_count += 1
        else:
            assert len(content) == len(original) and read_members(content) == read_members(original)
    assert rejected_count > 200


def build_archive(manifest=None, *extra_members):
    """Build a backup with valid checksums, overriding `manifest` keys and adding members."""
    (name, base_manifest), *_ = read_members(FORMAT_1_BACKUP.read_bytes())
    members = [
        (tarfile.TarInfo(name), json.dumps(json.loads(base_manifest) | (manifest or {})).encode())
    ]
    members += [(member, b"") for member in extra_members]
    lines = (
        f"{archive.compute_sha256(io.BytesIO(data))}  {member.name}\n" for member, data in members
    )
    members.append((tarfile.TarInfo("SHA256SUMS"), "".join(lines).encode()))
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w") as tar:
        for member, data in members:
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return content.getvalue()


def build_symlink_member():
    member = tarfile.TarInfo("files/link.wav")
    member.type, member.linkname = tarfile.SYMTYPE, "../secret-key"
    return member


def test_restore_rejects_invalid_archive_before_writing(use_empty_site, tmp_path):
    original, path = FORMAT_1_BACKUP.read_bytes(), tmp_path / "given"
    unsafe_names = (
        "files/../secret-key",
        "/files/a",
        "files//a",
        "files/a\\..\\b",
        "other",
        "files/a\n",
    )
    for content, expected_error in [
        (b"", "not a backup"),
        (random.Random(0).randbytes(20_000), "not a backup"),
        (gzip.compress(original), "decompress it first"),
        (original[: len(original) // 2], "is damaged"),
        (build_archive({"format": archive.FORMAT_VERSION + 1}), "newer Hardop"),
        (build_archive({"migrations": [["takes", "9999_later"]]}), "newer Hardop"),
        (build_archive({"migrations": None}), "not a backup"),
        (build_archive({}, build_symlink_member()), "not a plain file"),
        *((build_archive({}, tarfile.TarInfo(name)), "does not belong") for name in unsafe_names),
    ]:
        path.write_bytes(content)
        with use_empty_site() as directory:
            with pytest.raises(InputError, match=expected_error):
                restore_backup(path, replace=True)
            assert set(read_files(directory)) <= {"site.lock"}
    with use_empty_site(), pytest.raises(InputError, match="No such file"):
        restore_backup(tmp_path / "absent.tar")
