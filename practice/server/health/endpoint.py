"""`/healthz`: 200 when a take can be stored and scored, else 503 with the cause."""

import asyncio
import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor

from django.db import connection

from practice.server.health.probes import probe_database, probe_disk, probe_models, probe_storage

logger = logging.getLogger(__name__)

# Probe results are cached for this long, whatever the request rate.
CACHE_SECONDS = 1.0
TIMEOUT_SECONDS = 5.0
# Failure messages of /healthz. It is unauthenticated, so it returns only these fixed messages and
# logs the details.
_PROBES = {
    "The speech models cannot be used.": probe_models,
    "The disk is full or lost.": probe_disk,
    "The database cannot be written.": probe_database,
    "Recordings cannot be stored.": probe_storage,
}


class HealthMonitor:
    """Runs the probes one at a time, and shares each result between concurrent requests."""

    def __init__(self) -> None:
        # Probes run in their own thread, so that busy scoring pools cannot fail the health check.
        self._executor = ThreadPoolExecutor(1, thread_name_prefix="health")
        self._probe_future: Future[str | None] | None = None
        self._stale_at = 0.0
        self._last_failure: str | None = None

    async def get_failure(self) -> str | None:
        """Return the message of the first failing probe, or None if all of them pass."""
        if self._probe_future is None or (
            self._probe_future.done() and time.monotonic() >= self._stale_at
        ):
            self._probe_future = self._executor.submit(self._refresh_status)
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                return await asyncio.shield(asyncio.wrap_future(self._probe_future))
        except TimeoutError:
            return "The database or the storage does not answer."

    def _refresh_status(self) -> str | None:
        self._last_failure = self._find_first_failure()
        connection.close()
        self._stale_at = time.monotonic() + CACHE_SECONDS
        return self._last_failure

    def _find_first_failure(self) -> str | None:
        for failure, probe in _PROBES.items():
            try:
                probe()
            except Exception as error:
                if failure != self._last_failure:
                    logger.error("%s %s", failure, error)
                return failure
        return None
