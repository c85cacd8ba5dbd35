"""Tests of the task queue's supervisor, with real worker processes."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from urllib.request import Request, urlopen

import psutil
import pytest
from django.contrib.sessions.models import Session
from django.db import connection
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from practice.background import queue, supervisor
from practice.background.models import Export
from practice.background.tasks import delete_expired_records
from practice.dashboard.views import exports
from practice.storage.database import checkpoint_wal
from practice.takes.models import Take
from tests.privacy.takes import add_recorded_take, get_time_days_ago
from tests.privacy.tasks import do_nothing, hang_on_first_run
from tools.support.processes import wait_until

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses signals")


@pytest.fixture(autouse=True)
def _short_intervals(monkeypatch, transactional_db):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.setattr(supervisor, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(supervisor, "MAINTENANCE_SECONDS", 0.1)


def wait_for_hung_worker(marker):
    wait_until(marker.exists)
    return psutil.Process(int(marker.read_text()))


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_supervisor_builds_export_and_runs_periodic_tasks(
    school, site_url, monkeypatch, stored_files
):
    old_take = add_recorded_take(school, days_ago=91)
    monkeypatch.setitem(exports._MAX_INLINE_ROWS, "csv", 0)
    export_url = school.client.get(f"{school.url}export/attempts.csv").url
    with supervisor.run_supervisor():
        wait_until(lambda: DBTaskResult.objects.finished().count() == 5)
    assert not DBTaskResult.objects.failed()
    assert Take.objects.get(op=old_take.op).recording == ""
    assert stored_files() == {Export.objects.get().file.name}
    cookie = {"Cookie": f"hardop_session={school.client.session.session_key}"}
    with urlopen(Request(f"{site_url}{export_url}file/", headers=cookie)) as file:
        assert old_take.text in file.read().decode()
        assert file.headers["Content-Type"] == "text/csv; charset=utf-8"
        assert file.headers["Content-Disposition"] == 'attachment; filename="2b-attempts.csv"'


@pytest.mark.skipif(connection.vendor != "sqlite", reason="reads SQLite's files")
def test_supervisor_checkpoints_deleted_row_after_reader_finishes(school, settings):
    def is_stored():
        return any(b"S-90417735" in Path(f"{path}{suffix}").read_bytes() for suffix in ("", "-wal"))

    settings.PERIODIC_TASKS, path = {}, connection.settings_dict["NAME"]
    school.learner.memberships.update(roster_key="S-90417735")
    with supervisor.run_supervisor(), closing(sqlite3.connect(path)) as backup:
        backup.execute("BEGIN")
        backup.execute("SELECT * FROM classes_membership").fetchall()
        school.learner.memberships.all().delete()
        checkpoint_wal(timeout_ms=0)
        assert is_stored()
        backup.rollback()
        assert wait_until(lambda: not is_stored())


@posix_only
def test_supervisor_retries_task_of_killed_worker_at_low_priority(tmp_path, settings):
    settings.PERIODIC_TASKS = {}
    hang_on_first_run.enqueue(str(tmp_path / "pid"))
    with supervisor.run_supervisor():
        process = wait_for_hung_worker(tmp_path / "pid")
        wait_until(DBTaskResult.objects.filter(run_after__lt=get_time_days_ago(-1)).exists)
        DBTaskResult.objects.update(started_at=timezone.now() - 2 * queue.LEASE_DURATION)
        assert not queue.get_abandoned_tasks(), "the supervisor must keep renewing the lease"
        process.kill()
        task_result = wait_until(DBTaskResult.objects.successful().first)
    assert len(task_result.worker_ids) == 2
    assert task_result.return_value == min(os.nice(0) + 5, 19)
    assert not list((settings.DATA_DIR / "scratch").iterdir())


@posix_only
def test_supervisor_kills_worker_after_task_timeout(tmp_path, settings):
    settings.PERIODIC_TASKS = {}
    hang_on_first_run.enqueue(str(tmp_path / "pid"))
    with supervisor.run_supervisor():
        process = wait_for_hung_worker(tmp_path / "pid")
        worker_ids = ["a", "b", *DBTaskResult.objects.get().worker_ids]
        DBTaskResult.objects.update(started_at=get_time_days_ago(1), worker_ids=worker_ids)
        wait_until(DBTaskResult.objects.failed().exists)
    assert has_exited(process)


_SERVER_SCRIPT = """
import sys, time, django
from django.conf import settings
settings.DATABASES["default"]["NAME"], settings.PERIODIC_TASKS = sys.argv[1], {}
django.setup()
from practice.background.supervisor import run_supervisor
with run_supervisor():
    time.sleep(600)
"""


@posix_only
def test_worker_exits_when_server_is_killed(tmp_path):
    hang_on_first_run.enqueue(str(tmp_path / "pid"))
    database = connection.settings_dict["NAME"]
    with subprocess.Popen([sys.executable, "-c", _SERVER_SCRIPT, database]) as server:
        try:
            process = wait_for_hung_worker(tmp_path / "pid")
        finally:
            server.send_signal(signal.SIGKILL)
    wait_until(lambda: has_exited(process))
    assert DBTaskResult.objects.running().exists()


def test_retry_or_fail_tasks_requeues_twice_then_fails():
    do_nothing.enqueue()
    for expected in ("READY", "READY", "FAILED"):
        DBTaskResult.objects.get().claim("gone")
        assert not queue.get_abandoned_tasks()
        DBTaskResult.objects.update(started_at=timezone.now() - 2 * queue.LEASE_DURATION)
        queue.retry_or_fail_tasks(queue.get_abandoned_tasks())
        assert DBTaskResult.objects.get().status == expected


def test_enqueue_periodic_tasks_enqueues_once_per_interval(settings):
    settings.PERIODIC_TASKS = {"tests.privacy.tasks.do_nothing": timedelta(hours=1)}
    for _ in range(2):
        queue.enqueue_periodic_tasks(get_time_days_ago(1))
    assert DBTaskResult.objects.update(enqueued_at=get_time_days_ago(0.05)) == 1
    queue.enqueue_periodic_tasks(get_time_days_ago(1))
    assert DBTaskResult.objects.count() == 2


def test_delete_expired_records_removes_old_sessions_and_task_results(school):
    Session.objects.create(session_key="old", expire_date=get_time_days_ago(1))
    old, recent, waiting = (do_nothing.enqueue().id for _ in range(3))
    for pk, days in ((old, 8), (recent, 6)):
        DBTaskResult.objects.filter(pk=pk).update(
            finished_at=get_time_days_ago(days), status="SUCCESSFUL"
        )
    delete_expired_records.call()
    assert {str(task.pk) for task in DBTaskResult.objects.all()} == {recent, waiting}
    assert Session.objects.get().pk == school.client.session.session_key
