"""Runs an acoustic model on a stream in fixed windows, independently of the input chunk sizes."""

from dataclasses import replace

import numpy as np

from scoring.arrays import Floats
from scoring.audio.loudness import Loudness, measure_loudness, starts_above_background
from scoring.audio.telephone import FRAME_SAMPLES, SAMPLE_RATE, compand_samples
from scoring.decoding.graph import SEGMENTS_PER_UNIT
from scoring.language import SILENCE
from scoring.models.base import AcousticModel, AcousticOutput, concatenate_outputs

WINDOW_SAMPLES = 12 * SAMPLE_RATE
# The samples at each inner edge of a window that serve only as context. Their output is discarded.
_CONTEXT_SAMPLES = SAMPLE_RATE
# A window this far below the loudest one so far counts as silence. Otherwise per-window level
# normalization would amplify the background noise of a long pause to the level of speech.
_SILENCE_MARGIN_DB = 30.0
# The log-likelihood of every segment other than silence, in a window that counts as silence.
_NON_SILENCE_LOG_LIKELIHOOD = -30.0


class WindowProcessor:
    """Normalizes and compands successive audio windows, and runs the acoustic model on them."""

    def __init__(self, model: AcousticModel) -> None:
        self._model = model
        self.max_loudness: Loudness | None = None
        """The loudness of the loudest window so far that may contain speech, or None."""

    def process_window(self, samples: Floats, min_level_db: float = -np.inf) -> AcousticOutput:
        """Return the output for band-limited 8 kHz `samples`. Silent windows skip the model.

        The gain is computed for a peak of at least `min_level_db`, so quieter audio stays quiet.
        """
        loudness = measure_loudness(samples)
        if loudness.may_contain_speech:
            if self.max_loudness is None or loudness.peak_db > self.max_loudness.peak_db:
                self.max_loudness = loudness
            if loudness.peak_db > self.max_loudness.peak_db - _SILENCE_MARGIN_DB:
                level_db = max(loudness.peak_db, min_level_db)
                return self._model.compute_output(compand_samples(samples, level_db))
        output = self._model.create_zero_output(len(samples) // FRAME_SAMPLES)
        output.log_likelihoods[:, (SILENCE + 1) * SEGMENTS_PER_UNIT :] = _NON_SILENCE_LOG_LIKELIHOOD
        return output


class ChunkedInference:
    """Buffers audio, processes it in overlapping windows, and joins the windows' outputs."""

    def __init__(self, model: AcousticModel) -> None:
        self._processor = WindowProcessor(model)
        self._chunks: list[Floats] = [np.zeros(0, np.float32)]
        self._received_count = 0
        self._processed_count = 0
        """The number of samples, from the start of the stream, that `_outputs` covers."""
        self._outputs = [model.create_zero_output(0)]
        self._starts_above_background = False

    @property
    def max_loudness(self) -> Loudness | None:
        """The loudness of the loudest processed window, or None if no window may contain speech."""
        return self._processor.max_loudness

    def add_samples(self, samples: Floats) -> None:
        """Buffer band-limited 8 kHz `samples`, and process each window that they complete."""
        self._chunks.append(samples)
        self._received_count += len(samples)
        while (window_end := self._get_next_window_end()) <= self._received_count:
            self._process_window(window_end, output_end=window_end - _CONTEXT_SAMPLES)

    def finalize_output(self) -> AcousticOutput:
        """Process the buffered audio, and return the output for the whole stream."""
        end = self._received_count // FRAME_SAMPLES * FRAME_SAMPLES
        if end > self._processed_count:
            self._process_window(end, output_end=end)
        output = concatenate_outputs(self._outputs)
        return replace(output, starts_above_background=self._starts_above_background)

    def _get_next_window_end(self) -> int:
        return max(self._processed_count - _CONTEXT_SAMPLES, 0) + WINDOW_SAMPLES

    def _process_window(self, window_end: int, *, output_end: int) -> None:
        """Process the window before sample `window_end`, and keep its output up to `output_end`."""
        start = max(window_end - WINDOW_SAMPLES, 0)
        buffer = np.concatenate(self._chunks)
        buffer = buffer[len(buffer) - (self._received_count - start) :]
        self._chunks = [buffer]
        output = self._processor.process_window(buffer[: window_end - start])
        if not self._processed_count:
            self._starts_above_background = starts_above_background(buffer[:window_end])
        first_frame = (self._processed_count - start) // FRAME_SAMPLES
        self._outputs.append(
            output.slice_frames(first_frame, (output_end - start) // FRAME_SAMPLES)
        )
        self._processed_count = output_end
