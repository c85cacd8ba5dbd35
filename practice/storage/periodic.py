"""Daemon threads that repeat a database job and survive a database outage."""

import logging
import threading
from collections.abc import Callable

from django.db import connection

from practice.storage.database import close_unusable_connection

logger = logging.getLogger(__name__)

_INITIAL_BACKOFF_SECONDS = 1.0


def run_periodically(
    function: Callable[[], object],
    stop_event: threading.Event,
    *,
    name: str,
    interval_seconds: float,
    max_backoff_seconds: float = 0.0,
) -> threading.Thread:
    """Start and return a daemon thread that calls `function` until `stop_event` is set.

    The first call is immediate, and `interval_seconds` pass between calls. An exception is logged
    under `name` and closes the thread's database connection, so that the next call reconnects. It
    also adds a backoff delay, which doubles after each consecutive failure up to
    `max_backoff_seconds`.
    """

    def run_loop() -> None:
        backoff_seconds = 0.0
        while not stop_event.is_set():
            try:
                close_unusable_connection()
                function()
                backoff_seconds = 0.0
            except Exception as error:
                # Do not log an exception that results from a shutdown interrupting `function`.
                if not stop_event.is_set():
                    logger.error("%s failed and will be retried: %s", name, error)
                connection.close()
                doubled_seconds = 2 * backoff_seconds or _INITIAL_BACKOFF_SECONDS
                backoff_seconds = min(doubled_seconds, max_backoff_seconds)
            stop_event.wait(interval_seconds + backoff_seconds)
        connection.close()

    thread = threading.Thread(target=run_loop, name=name, daemon=True)
    thread.start()
    return thread
