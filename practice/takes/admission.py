"""Admission control: limits this process's concurrent takes and their audio. See docs/limits.md."""

import threading
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.conf import settings

from practice.core.errors import BusyError, SenderLimitError
from practice.takes.executors import ScoringExecutor, general_executor, priority_executor

_SHORT_TAKE_MAX_SECONDS = 30
# The minimum memory that is reserved per second of a take's audio. It covers the acoustic model's
# output, which is about as large as 16-bit PCM at 48 kHz.
BYTES_PER_SECOND = 96_000
_ALL_USERS, _ANONYMOUS_USERS = "all", "anonymous"

_lock = threading.Lock()
_take_counts: Counter[Hashable] = Counter()
_audio_bytes: Counter[Hashable] = Counter()


@dataclass
class Reservation:
    """The capacity that one admitted take holds, from its first byte until its result."""

    is_anonymous: bool
    _reserved_bytes: int = 0

    def reserve_memory(self, byte_count: int, seconds: float = 0) -> None:
        """Reserve memory for the take's audio so far: `byte_count` bytes that last `seconds`.

        Raises BusyError if all takes together would exceed the memory limit.
        """
        increase = max(byte_count, round(seconds * BYTES_PER_SECOND)) - self._reserved_bytes
        with _lock:
            limits = _compute_limits(settings.MAX_CONCURRENT_AUDIO_BYTES, self.is_anonymous)
            if increase > 0 and any(
                _audio_bytes[group] + increase > limit for group, limit in limits.items()
            ):
                raise BusyError
            _audio_bytes.update(dict.fromkeys(limits, increase))
        self._reserved_bytes += increase

    def select_executor(self, seconds: float) -> ScoringExecutor:
        """Return the executor on which to process `seconds` of this take's audio."""
        if self.is_anonymous or seconds > _SHORT_TAKE_MAX_SECONDS:
            return general_executor
        return priority_executor


def check_capacity() -> None:
    """Raise BusyError if the server is too busy even for a signed-in user's take.

    Runs no database query.
    """
    check_queue_delay(priority_executor)
    if _take_counts[_ALL_USERS] >= settings.MAX_CONCURRENT_TAKES:
        raise BusyError


def check_queue_delay(executor: ScoringExecutor) -> None:
    """Raise BusyError if a job of `executor` has been queued over `SCORING_MAX_DELAY_SECONDS`."""
    if executor.get_queue_delay() > settings.SCORING_MAX_DELAY_SECONDS:
        raise BusyError


@contextmanager
def admit_take(learner_id: int | None, address: str) -> Iterator[Reservation]:
    """Reserve capacity for one take while the block runs, or raise BusyError.

    Only anonymous users are limited per `address`, because a classroom shares one IP address.
    """
    reservation = Reservation(is_anonymous=learner_id is None)
    sender: Hashable
    if reservation.is_anonymous:
        sender, sender_limit = ("address", address), settings.MAX_CONCURRENT_TAKES_PER_ADDRESS
    else:
        sender, sender_limit = ("account", learner_id), settings.MAX_CONCURRENT_TAKES_PER_ACCOUNT
    limits = _compute_limits(settings.MAX_CONCURRENT_TAKES, reservation.is_anonymous)
    check_queue_delay(reservation.select_executor(0))
    with _lock:
        if _take_counts[sender] >= sender_limit:
            raise SenderLimitError
        if any(_take_counts[group] >= limit for group, limit in limits.items()):
            raise BusyError
        _take_counts.update([sender, *limits])
    try:
        yield reservation
    finally:
        reservation.reserve_memory(0)
        with _lock:
            _take_counts.subtract([sender, *limits])
            if not _take_counts[sender]:
                del _take_counts[sender]


def _compute_limits(total_limit: int, is_anonymous: bool) -> dict[Hashable, int]:
    """Return the limits that apply to a take, by user group.

    All users share `total_limit`, and anonymous users together may use at most half of it.
    """
    if is_anonymous:
        return {_ALL_USERS: total_limit, _ANONYMOUS_USERS: total_limit // 2}
    return {_ALL_USERS: total_limit}
