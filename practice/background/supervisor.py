"""A server thread that polls the task queue and spawns a worker process when a task is ready.

The worker is a separate process so that it does not hold the server's GIL. It exits when the queue
is empty.
"""

import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from django.conf import settings
from django.db import connection
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from practice.background import queue
from practice.storage.database import checkpoint_wal
from practice.storage.periodic import run_periodically

POLL_SECONDS = 0.5
MAINTENANCE_SECONDS = 10.0
_MAX_BACKOFF_SECONDS = 60.0

if sys.platform == "win32":
    _CREATION_FLAGS = subprocess.BELOW_NORMAL_PRIORITY_CLASS | subprocess.CREATE_NEW_PROCESS_GROUP
else:
    _CREATION_FLAGS = 0


@contextmanager
def run_supervisor() -> Iterator[None]:
    """Supervise the task queue for the duration of the block. The database must be migrated.

    A task that is still running at the end of the block is killed and retried later.
    """
    stop_event = threading.Event()
    thread = run_periodically(
        _Supervisor(stop_event).poll_queue,
        stop_event,
        name="Background work",
        interval_seconds=POLL_SECONDS,
        max_backoff_seconds=_MAX_BACKOFF_SECONDS,
    )
    try:
        yield
    finally:
        stop_event.set()
        thread.join()


class _Supervisor:
    def __init__(self, stop_event: threading.Event) -> None:
        self._stop_event = stop_event
        self._started_at = timezone.now()
        self._last_maintenance = time.monotonic()

    def poll_queue(self) -> None:
        """Run the periodic queue maintenance if it is due, then a worker if a task is ready."""
        if self._is_maintenance_due():
            queue.retry_or_fail_tasks(queue.get_abandoned_tasks())
            queue.enqueue_periodic_tasks(self._started_at)
            checkpoint_wal(timeout_ms=0)
        if DBTaskResult.objects.ready().exists():
            self._supervise_worker()

    def _is_maintenance_due(self) -> bool:
        """Return True at most once every `MAINTENANCE_SECONDS`."""
        if is_due := time.monotonic() - self._last_maintenance >= MAINTENANCE_SECONDS:
            self._last_maintenance = time.monotonic()
        return is_due

    def _supervise_worker(self) -> None:
        """Run a worker and renew its lease until it exits, its task times out or the site stops."""
        worker_id = uuid4().hex
        with _spawn_worker(worker_id) as process:
            while process.poll() is None and not self._stop_event.wait(POLL_SECONDS):
                if self._is_maintenance_due():
                    tasks = queue.get_worker_tasks(worker_id)
                    if tasks.filter(started_at__lt=timezone.now() - queue.TASK_TIMEOUT).exists():
                        break
                    queue.renew_lease(tasks)
                    checkpoint_wal(timeout_ms=0)
        queue.retry_or_fail_tasks(queue.get_worker_tasks(worker_id))
        if process.returncode and not self._stop_event.is_set():
            raise ChildProcessError(f"worker {worker_id} exited with status {process.returncode}")


@contextmanager
def _spawn_worker(worker_id: str) -> Iterator[subprocess.Popen]:
    command = [sys.executable, "-P", "-m", "practice.background.worker_process"]
    scratch_root = _prepare_scratch_directory()
    with TemporaryDirectory(dir=scratch_root, ignore_cleanup_errors=True) as scratch:
        arguments = [worker_id, scratch, connection.settings_dict["NAME"], settings.MEDIA_ROOT]
        with subprocess.Popen(
            [*command, *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            # Start the worker in its own process group, so that Ctrl-C interrupts only the server.
            process_group=0,
            creationflags=_CREATION_FLAGS,
        ) as process:
            try:
                yield process
            finally:
                process.kill()


def _prepare_scratch_directory() -> Path:
    """Return the parent of the workers' temporary directories, and delete what a crash left in it.

    It is in the data directory, because the system's temporary directory may be a RAM disk.
    """
    directory = Path(settings.DATA_DIR, "scratch")
    directory.mkdir(exist_ok=True)
    for entry in directory.iterdir():
        with suppress(FileNotFoundError):
            if time.time() - entry.stat().st_mtime > queue.TASK_TIMEOUT.total_seconds():
                shutil.rmtree(entry, ignore_errors=True)
    return directory
