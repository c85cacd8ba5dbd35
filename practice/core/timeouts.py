"""The receive timeout for uploads and WebSocket connections."""

import asyncio
import time
from collections.abc import Awaitable

from django.conf import settings


class IdleTimeout:
    """A receive timeout that expires for a very slow client as well as for a silent one.

    Waiting reduces the remaining time; `extend` adds to it, up to `CLIENT_IDLE_SECONDS`.
    """

    def __init__(self) -> None:
        self._remaining_seconds: float = settings.CLIENT_IDLE_SECONDS

    def extend(self, seconds: float) -> None:
        self._remaining_seconds = min(
            self._remaining_seconds + seconds, settings.CLIENT_IDLE_SECONDS
        )

    async def wait_for[T](self, message: Awaitable[T]) -> T:
        """Await `message`. Raises TimeoutError if the remaining time runs out first."""
        start_time = time.monotonic()
        async with asyncio.timeout(self._remaining_seconds):
            received_message = await message
        self._remaining_seconds -= time.monotonic() - start_time
        return received_message
