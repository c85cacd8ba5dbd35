"""Tests of `hardop doctor` on healthy and misconfigured sites."""

import re
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from practice.commands.doctor import data_checks, scoring_checks
from practice.config.environment import VARIABLES
from practice.privacy.tasks import expire_recordings
from practice.regressions.models import StoredRegression
from practice.takes.models import Take
from tests.serving.client import CHECKOUT
from tests.support.data_directory import copy_site_data
from tools.support.processes import run_hardop


@pytest.fixture
def data_dir(isolated_settings, transactional_db, waiting_take, administrator, tmp_path):
    return copy_site_data(tmp_path / "data")


def run_doctor(directory, *options, **env):
    """Return the exit status, and {subject: text} of each subject's last warning or problem."""
    process = run_hardop("doctor", *options, env={"HARDOP_DATA_DIR": str(directory), **env})
    assert process.stderr == ""
    lines = re.findall(r"^(?:warning|problem) +(.+?): (.*)\n(.*)", process.stdout, re.MULTILINE)
    assert all(re.match(r" +Remedy: \w", next_line) for *_, next_line in lines)
    return process.returncode, {subject: text for subject, text, _ in lines if subject != "Disk"}


def read_directory(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


@pytest.fixture(autouse=True)
def _unset_test_variables(monkeypatch):
    for name in ("HARDOP_REQUIRE_BROWSER", "HARDOP_SCREENSHOTS"):
        monkeypatch.delenv(name, raising=False)


def test_doctor_passes_healthy_site_without_modifying_it(data_dir):
    before = read_directory(data_dir)
    assert run_doctor(data_dir, "--url", "https://school.test") == (0, {})
    assert read_directory(data_dir) == before


def test_doctor_reports_all_faults_in_one_run(data_dir, tmp_path):
    data_dir.chmod(0o755)
    next(data_dir.rglob("*.wav")).unlink()
    (data_dir / "secret-key").write_text("weak")
    with closing(sqlite3.connect(data_dir / "hardop.sqlite3")) as database, database:
        database.execute("UPDATE accounts_user SET is_superuser = false")
        database.execute("INSERT INTO accounts_school VALUES (1, false, 'UTC', NULL)")
        database.execute("UPDATE takes_take SET created = '2020-01-01'")
    options = ["--lan", "--host", "127.0.0.1", "--cert", data_dir / "secret-key"]
    status, findings = run_doctor(
        data_dir, *options, HARDOP_MODEL_DIR=str(tmp_path), HARDOP_ULR="x"
    )
    expected = {
        "Data directory": "Other users",
        "Settings": "HARDOP_ULR",
        "Certificate": "holds no certificate",
        "Scoring": "Cannot open",
        "Django": "security.W009",
        "Recordings": "missing: 1",
        "Expiry": "No period",
        "Administrator": "There is none",
        "Backlog": "for a score: 1",
    }
    assert (status, findings.keys()) == (1, expected.keys())
    assert all(expected[subject] in text for subject, text in findings.items()), findings


def test_doctor_reports_missing_site_without_creating_it(tmp_path):
    status, findings = run_doctor(tmp_path / "data")
    assert (status, list(findings)) == (1, ["Data directory", "Database"])
    assert list(tmp_path.iterdir()) == []


def test_doctor_reports_invalid_setting_as_finding(data_dir):
    status, findings = run_doctor(data_dir, HARDOP_PORT="many")
    assert (status, list(findings)) == (1, ["Settings"])


def run_check(check):
    return [(finding.level, finding.text) for finding in check.run()]


def test_database_check_counts_pending_migrations(db):
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM django_migrations WHERE app = 'sessions'")
    assert run_check(data_checks.DATABASE) == [("problem", "Migrations pending: 1.")]


def test_calibration_check_warns_about_incompatible_regression(db):
    StoredRegression.objects.create(language="nl", version="ours", activated=timezone.now())
    assert ("warning", "ours does not fit the present model, and is not used.") in run_check(
        scoring_checks.CALIBRATION
    )


def test_backlog_check_warns_about_overdue_task(db, monkeypatch):
    expire_recordings.enqueue()
    assert run_check(data_checks.BACKLOG)[0][0] == "ok"
    monkeypatch.setattr(data_checks, "OVERDUE_AFTER", timedelta(0))
    assert run_check(data_checks.BACKLOG) == [
        ("warning", "Tasks that have waited over 0 minutes: 1.")
    ]


def test_recordings_check_reports_missing_file_but_not_expired_recording(
    isolated_settings, waiting_take
):
    waiting_take.recording.delete(save=False)
    assert run_check(data_checks.RECORDINGS)[0][0] == "problem"
    Take.objects.update(recording="")
    assert run_check(data_checks.RECORDINGS)[0][0] == "ok"


def test_variables_list_matches_source_and_documentation():
    def find_variable_names(*paths):
        text = " ".join(path.read_text("utf-8") for path in paths)
        return set(re.findall(r"HARDOP_[A-Z0-9_]*[A-Z]\b", text))

    source = [*CHECKOUT.glob("practice/**/*.py"), *CHECKOUT.glob("scoring/**/*.py")]
    assert (
        find_variable_names(*source)
        <= set(VARIABLES)
        == find_variable_names(CHECKOUT / "docs/administration.md")
    )
