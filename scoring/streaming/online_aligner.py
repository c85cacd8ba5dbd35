"""Online alignment: tracks the reader's position in the prompt, and detects the end of a take."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from scoring.arrays import Floats
from scoring.audio.loudness import measure_loudness
from scoring.audio.telephone import FRAME_SAMPLES, FRAMES_PER_SECOND, SAMPLE_RATE
from scoring.decoding.alignment import Alignment
from scoring.decoding.decoder import Decoder
from scoring.models.base import AcousticModel
from scoring.streaming.inference import WindowProcessor
from scoring.text import Word

MIN_STEP_SECONDS = 0.3
"""The minimum seconds of new audio per alignment update.

Each update also reprocesses earlier audio as context, so fewer, longer updates cost less CPU.
"""
_MIN_STEP_FRAMES = round(MIN_STEP_SECONDS * FRAMES_PER_SECOND)
_LEFT_CONTEXT_FRAMES = 120
# The last frames of an alignment update lack the audio that follows them, so the next update
# recomputes the log-likelihoods of this many frames.
_RECOMPUTED_FRAMES = 50
_MAX_HISTORY_FRAMES = 1000
# Online alignment reports the take as finished this many frames after the prompt's last word.
_ENDPOINT_FRAMES = 80
# Alignment can miss quiet final words, so a take with at most `_MAX_MISSED_WORDS` words left is
# also finished after this many frames without a new word. Few hesitations last that long.
_INCOMPLETE_ENDPOINT_FRAMES = 600
_MAX_MISSED_WORDS = 2
_LOOKAHEAD_WORDS = 60
_LEVEL_HISTORY_SIZE = 9
# Audio up to this many dB below the reader's median level is amplified to the standard level,
# because speech gets quieter towards the end of a sentence. Quieter audio counts as background.
_LEVEL_TOLERANCE_DB = 5
# Online alignment penalizes restarting the prompt more than final scoring does, so that other
# speakers' voices after the last word are not aligned as a repetition of the prompt.
_RESTART_PENALTY, _MAX_REPETITION_COST = -70, 0.8


@dataclass(frozen=True)
class ReadingProgress:
    """The reader's position. The field names are keys of the WebSocket `progress` message."""

    words_read: int = 0
    """The number of prompt words up to the reader's position. It decreases after a restart."""
    finished: bool = False
    seconds_heard: float = 0
    """The duration of the audio that had been received at the last update."""


class OnlineAligner:
    """Aligns recent audio with the prompt.

    It runs its own inference on short windows, so that it cannot affect a take's result.
    """

    def __init__(
        self, words: Sequence[Word], acoustic_model: AcousticModel, decoder: Decoder
    ) -> None:
        self._words = words
        penalties = replace(
            decoder.penalties,
            open_end=True,
            restart=_RESTART_PENALTY,
            max_repetition_cost=_MAX_REPETITION_COST,
        )
        self._decoder = replace(decoder, penalties=penalties)
        self._processor = WindowProcessor(acoustic_model)
        self._samples = np.zeros(0, np.float32)
        self._received_count = 0
        self._speech_levels: deque[float] = deque(maxlen=_LEVEL_HISTORY_SIZE)
        """The peak levels in dBFS of the latest steps that advanced the reader's position."""
        self._context_frame_count = 0
        """The number of frames at the start of `_samples` that are already processed."""
        self._log_likelihoods = acoustic_model.create_zero_output(0).log_likelihoods
        self._first_word_index = 0
        """The index of the prompt word at which `_log_likelihoods` starts."""
        self._progress = ReadingProgress()

    def add_samples(self, samples: Floats) -> None:
        """Buffer band-limited 8 kHz `samples` for the next `update_progress`."""
        self._received_count += len(samples)
        self._samples = np.append(self._samples, samples)[-_MAX_HISTORY_FRAMES * FRAME_SAMPLES :]

    def update_progress(self) -> ReadingProgress:
        """Align the new audio if there is at least `MIN_STEP_SECONDS`, and return the progress."""
        frame_count = len(self._samples) // FRAME_SAMPLES
        new_frame_count = frame_count - self._context_frame_count
        if new_frame_count >= _MIN_STEP_FRAMES and not self._progress.finished:
            # Measure the audio level over all new frames, not only the latest ones, because a long
            # update may end in silence.
            recent = self._samples[-max(new_frame_count, _LEFT_CONTEXT_FRAMES) * FRAME_SAMPLES :]
            self._update_log_likelihoods(frame_count)
            previous = self._progress
            seconds = self._received_count / SAMPLE_RATE
            self._progress = replace(self._locate_reader(), seconds_heard=seconds)
            if self._progress.words_read > previous.words_read:
                self._speech_levels.append(measure_loudness(recent).peak_db)
        return self._progress

    def _update_log_likelihoods(self, frame_count: int) -> None:
        """Compute the log-likelihoods of the first `frame_count` buffered frames, and store them.

        The processed samples are then discarded, except for the last `_LEFT_CONTEXT_FRAMES` frames,
        which the next call needs as left context.
        """
        levels = self._speech_levels
        min_level_db = float(np.median(levels)) - _LEVEL_TOLERANCE_DB if levels else -np.inf
        window = self._samples[: frame_count * FRAME_SAMPLES]
        computed = self._processor.process_window(window, min_level_db).log_likelihoods
        overlap = min(_RECOMPUTED_FRAMES, self._context_frame_count)
        retained = self._log_likelihoods[: len(self._log_likelihoods) - overlap]
        self._log_likelihoods = np.vstack(
            [retained, computed[self._context_frame_count - overlap :]]
        )
        self._context_frame_count = min(frame_count, _LEFT_CONTEXT_FRAMES)
        self._samples = self._samples[(frame_count - self._context_frame_count) * FRAME_SAMPLES :]

    def _locate_reader(self) -> ReadingProgress:
        words = self._words[self._first_word_index : self._first_word_index + _LOOKAHEAD_WORDS]
        alignment = self._decoder.align_words(words, self._log_likelihoods)
        if alignment is None:
            self._log_likelihoods = self._log_likelihoods[-_MAX_HISTORY_FRAMES:]
            return ReadingProgress(self._first_word_index)
        last_word = alignment.spoken_words[-1]
        words_read = self._first_word_index + last_word.index + 1
        trailing_frames = len(self._log_likelihoods) - last_word.end
        remaining_count = len(self._words) - words_read
        endpoint_frames = _INCOMPLETE_ENDPOINT_FRAMES if remaining_count else _ENDPOINT_FRAMES
        finished = remaining_count <= _MAX_MISSED_WORDS and trailing_frames >= endpoint_frames
        self._trim_history(alignment)
        return ReadingProgress(words_read, finished)

    def _trim_history(self, alignment: Alignment) -> None:
        """Drop the oldest frames at a word boundary, to bound each step's cost in a long take."""
        excess_frames = len(self._log_likelihoods) - _MAX_HISTORY_FRAMES
        if excess_frames > 0:
            words = alignment.spoken_words
            retained = next((word for word in words if word.start >= excess_frames), None)
            self._first_word_index += retained.index if retained else words[-1].index + 1
            first_frame = retained.start if retained else words[-1].end
            self._log_likelihoods = self._log_likelihoods[first_frame:]
