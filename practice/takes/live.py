"""The audio of a take that arrives over a WebSocket, aligned online when a core is idle."""

import asyncio
import threading
from collections.abc import AsyncIterator

from django.conf import settings
from django.core.files import File

from practice.core.wav import BYTES_PER_SAMPLE, build_wav_file, decode_pcm
from practice.takes.admission import Reservation
from practice.takes.executors import ScoringExecutor, run_low_priority
from practice.takes.models import Take
from practice.takes.scorers import load_scoring_options
from scoring.errors import InputError
from scoring.limits import check_duration
from scoring.result import Result
from scoring.scorer import Scorer
from scoring.streaming.online_aligner import MIN_STEP_SECONDS, ReadingProgress

# The most seconds of audio that one online alignment job processes, so that a client that sends
# quickly cannot starve the other connections.
_MAX_CHUNK_SECONDS = 4


class LiveAudio:
    """Buffers streamed PCM and feeds it to a `Scorer`. Implements `scorers.ReceivedAudio`.

    `stream_progress` feeds the scorer at low priority and may lag. `compute_result` feeds the rest.
    """

    def __init__(self, take: Take, sample_rate: int, reservation: Reservation) -> None:
        """Create the `Scorer` for `take`, with options that are loaded from the database.

        Raises InputError if `sample_rate` is out of range.
        """
        self._scorer = Scorer(sample_rate=sample_rate, **load_scoring_options(take))
        self._sample_rate = sample_rate
        self._bytes_per_second = sample_rate * BYTES_PER_SAMPLE
        self._reservation = reservation
        self._pcm = bytearray()
        self._fed_byte_count = 0
        self._audio_appended = asyncio.Event()
        self._is_stopped = False
        self._scorer_lock = threading.Lock()

    @property
    def seconds(self) -> float:
        return len(self._pcm) / self._bytes_per_second

    @property
    def executor(self) -> ScoringExecutor:
        """The thread pool in which to finish scoring, selected by how much audio is unprocessed."""
        fed_seconds = self._fed_byte_count / self._bytes_per_second
        return self._reservation.select_executor(self.seconds - fed_seconds)

    def append_pcm(self, pcm: bytes) -> None:
        """Buffer 16-bit little-endian mono samples.

        Raises InputError above the duration or size limit, and BusyError above the memory limit.
        """
        self._pcm += pcm
        check_duration(self.seconds)
        if len(self._pcm) > settings.UPLOAD_MAX_BYTES:
            megabytes = settings.UPLOAD_MAX_BYTES // 1_000_000
            raise InputError(
                f"The recording is larger than {megabytes} MB.",
                code="audio_too_large",
                megabytes=megabytes,
            )
        self._reservation.reserve_memory(len(self._pcm), self.seconds)
        self._audio_appended.set()

    async def stream_progress(self) -> AsyncIterator[ReadingProgress]:
        """Align the received audio with the text, and yield the reader's progress after each job.

        A job processes the audio received since the previous one, so updates are less frequent when
        the server is busy.
        """
        progress = ReadingProgress()
        while not progress.finished:
            while self._fed_byte_count == len(self._pcm) or (
                self.seconds < progress.seconds_heard + MIN_STEP_SECONDS
            ):
                self._audio_appended.clear()
                await self._audio_appended.wait()
            yield (progress := await run_low_priority(self._align_next_chunk))

    def stop_alignment(self) -> None:
        """Make an alignment job that is already queued return without using the scorer."""
        self._is_stopped = True

    def to_wav(self) -> File:
        return build_wav_file(self._pcm, self._sample_rate)

    def compute_result(self, result_id: str) -> Result:
        with self._scorer_lock:
            while self._fed_byte_count < len(self._pcm):
                self._feed_next_chunk()
            return self._scorer.finish(result_id)

    def _align_next_chunk(self) -> ReadingProgress:
        with self._scorer_lock:
            if self._is_stopped:
                return ReadingProgress(finished=True)
            self._feed_next_chunk()
            return self._scorer.progress()

    def _feed_next_chunk(self) -> None:
        end = self._fed_byte_count + _MAX_CHUNK_SECONDS * self._bytes_per_second
        pcm = bytes(self._pcm[self._fed_byte_count : end])
        self._scorer.feed(decode_pcm(pcm))
        self._fed_byte_count += len(pcm)
