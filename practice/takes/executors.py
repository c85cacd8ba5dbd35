"""Separate thread pools for scoring, online alignment and I/O, so that none blocks another."""

import asyncio
import os
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from asgiref.sync import sync_to_async
from django.db import connection

from practice.storage.database import close_unusable_connection
from scoring.audio.io import limit_decoder_memory
from scoring.scorer import warm_up_models

# The threads per scoring pool: one per core, and at least two so one long take cannot block it.
_WORKER_COUNT = max(2, os.cpu_count() or 1)
# The longest that an online alignment job waits for an idle core. It then runs anyway, so that
# continuous scoring cannot stop the progress updates.
_MAX_YIELD_SECONDS = 0.2
_job_done = threading.Condition()


class ScoringExecutor(ThreadPoolExecutor):
    """A thread pool that tracks its queue delay. `pending_jobs` maps futures to submit times."""

    def __init__(self, name: str) -> None:
        super().__init__(_WORKER_COUNT, thread_name_prefix=name)
        self.pending_jobs: dict[Future[Any], float] = {}

    def submit[T](self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        job = super().submit(function, *args, **kwargs)
        self.pending_jobs[job] = time.monotonic()
        job.add_done_callback(self._remove_job)
        return job

    def run_async[T](self, function: Callable[..., T], *args: Any) -> Awaitable[T]:
        return asyncio.wrap_future(self.submit(function, *args))

    def get_queue_delay(self) -> float:
        """Return the seconds that the oldest queued job has waited, or 0 without queued jobs."""
        now = time.monotonic()
        jobs = self.pending_jobs.copy()
        submit_times = (submitted_at for job, submitted_at in jobs.items() if not job.running())
        return now - next(submit_times, now)

    def _remove_job(self, job: Future[Any]) -> None:
        del self.pending_jobs[job]
        with _job_done:
            _job_done.notify_all()


priority_executor = ScoringExecutor("priority")
"""Scores only the short takes of authenticated users, so that these never queue behind others."""
general_executor = ScoringExecutor("general")
"""Scores anonymous takes, long takes, abandoned takes and batches."""
_alignment_executor = ThreadPoolExecutor(_WORKER_COUNT - 1, thread_name_prefix="alignment")
_io_executor = ThreadPoolExecutor(8, thread_name_prefix="io")
_anonymous_io_executor = ThreadPoolExecutor(2, thread_name_prefix="anonymous-io")
shutdown_event = threading.Event()


@contextmanager
def run_scoring_executors() -> Iterator[None]:
    """Context manager for the server's lifetime, which loads the scoring models on entry.

    On exit, it sets `shutdown_event` and cancels the executors' queued jobs.
    """
    limit_decoder_memory()
    warm_up_models()
    try:
        yield
    finally:
        shutdown_event.set()
        for executor in (_alignment_executor, priority_executor, general_executor):
            executor.shutdown(cancel_futures=True)


def run_low_priority[T](function: Callable[[], T]) -> Awaitable[T]:
    """Run `function` on the alignment executor when a core is idle or after a short timeout."""

    def is_core_idle() -> bool:
        # Estimate the number of busy cores. A job in `priority_executor` counts as two, because
        # storing its take and rendering its feedback use another core.
        load = 2 * len(priority_executor.pending_jobs) + len(general_executor.pending_jobs)
        return load < _WORKER_COUNT

    def run_when_idle() -> T:
        with _job_done:
            _job_done.wait_for(is_core_idle, _MAX_YIELD_SECONDS)
        return function()

    return asyncio.wrap_future(_alignment_executor.submit(run_when_idle))


def run_in_io_thread[T](
    function: Callable[..., T], *args: Any, anonymous: bool = False
) -> Awaitable[T]:
    """Run `function`, which uses the database or files, on a thread that does no scoring.

    `anonymous` selects a separate pool, so that anonymous users' long texts, which are slow to
    pronounce and render, cannot delay learners.
    """

    # The I/O thread keeps its database connection open between calls, because closing the last
    # connection to a SQLite database takes longer than a write.
    def run_with_connection() -> T:
        try:
            close_unusable_connection()
            return function(*args)
        finally:
            if connection.errors_occurred:
                connection.close()

    executor = _anonymous_io_executor if anonymous else _io_executor
    return sync_to_async(run_with_connection, thread_sensitive=False, executor=executor)()
