"""The entry point for scoring. Live takes and audio files both go through `Scorer`."""

import gc
from collections.abc import Sequence
from contextlib import closing
from itertools import chain

import numpy as np
from threadpoolctl import threadpool_limits

from scoring.arrays import Floats
from scoring.assessment.analysis import analyze_utterance
from scoring.assessment.assessors import Assessment, create_assessor
from scoring.assessment.regression import Regression
from scoring.assessment.substitutions import Substitution
from scoring.audio.io import AudioFile, check_samples, read_chunks
from scoring.audio.telephone import SAMPLE_RATE, BandLimiter
from scoring.language import list_language_codes
from scoring.limits import check_duration, check_sample_rate
from scoring.models.registry import DEFAULT_MODEL, get_model_directory, load_model, load_regression
from scoring.result import Result, Status
from scoring.streaming.inference import ChunkedInference
from scoring.streaming.online_aligner import OnlineAligner, ReadingProgress
from scoring.text import Word, pronounce

_REJECTION_MESSAGES: dict[Status, str] = {
    "no_speech": "No speech was heard. Check the microphone, then read the text aloud.",
    "other_text": "This did not sound like the text. Read it again, from the first word.",
    "too_noisy": "There was too much noise. Move closer to the microphone or somewhere quieter.",
}
# If a take is rejected and its signal-to-noise ratio is below this value, the reported reason is
# "too_noisy" instead of "other_text" (the speaker read a different text).
_MIN_CLEAN_SNR_DB = 14.0


class Scorer:
    """Scores one take: call `feed` with each audio chunk, then `finish`. It is not thread-safe."""

    def __init__(
        self,
        words: Sequence[Word],
        language: str,
        sample_rate: int,
        model: str = DEFAULT_MODEL,
        *,
        other_word: Word | None = None,
        substitutions: Sequence[Substitution] = (),
        regression: Regression | None = None,
    ) -> None:
        """Prepare to score a reading of `words`, recorded at `sample_rate` Hz.

        With `other_word`, the take is a minimal-pair drill between it and the single word in
        `words`. With `substitutions`, it is a retry of that word, in which they were flagged.
        If given, `regression` replaces the regression that is packaged with `model`.
        """
        check_sample_rate(sample_rate)
        model_directory = get_model_directory()
        self._model = load_model(model_directory, language, model)
        self._regression = regression or load_regression(model_directory, language, model)
        self._regression.check_model(self._model.version)
        self._assessor = create_assessor(self._model, words, other_word, substitutions)
        self._band_limiter = BandLimiter(sample_rate)
        self._inference = ChunkedInference(self._model.acoustic_model)
        self._online_aligner = OnlineAligner(
            self._assessor.online_prompt, self._model.acoustic_model, self._model.decoder
        )
        self._sample_rate = sample_rate
        self._sample_count = 0

    def feed(self, samples: Floats) -> None:
        """Process the next chunk of mono audio: shape (samples,), values from −1 to 1."""
        self._sample_count += len(samples)
        check_duration(self._sample_count / self._sample_rate)
        check_samples(samples)
        filtered = self._band_limiter.filter_chunk(samples)
        self._inference.add_samples(filtered)
        self._online_aligner.add_samples(filtered)

    def progress(self) -> ReadingProgress:
        """Return the reader's position in the prompt. Calling this never changes the result."""
        return self._online_aligner.update_progress()

    def finish(self, id: str) -> Result:
        """Process the remaining audio, and return the take's result with the identifier `id`."""
        tail = self._band_limiter.filter_chunk(np.zeros(0, np.float32), is_last=True)
        self._inference.add_samples(tail)
        output = self._inference.finalize_output()
        loudness = self._inference.max_loudness
        if loudness is None:
            return self._build_rejection(id, "no_speech")
        if assessment := self._assessor.assess_utterance(output):
            return self._build_result(id, assessment)
        if not self._model.decoder.contains_speech(output.log_likelihoods):
            return self._build_rejection(id, "no_speech")
        is_noisy = loudness.snr_db < _MIN_CLEAN_SNR_DB
        return self._build_rejection(id, "too_noisy" if is_noisy else "other_text")

    def _build_result(self, id: str, assessment: Assessment) -> Result:
        measures = assessment.measures
        return Result(
            id,
            "scored",
            model=self._model.version,
            regression=self._regression.version,
            td=measures.td,
            ros=round(measures.ros, 2),
            lr=round(measures.lr, 3),
            words=assessment.words,
            chosen=assessment.choice,
            **self._regression.compute_result_fields(measures),
        )

    def _build_rejection(self, id: str, status: Status) -> Result:
        message = _REJECTION_MESSAGES[status]
        return Result(id, status, message, self._model.version, self._regression.version)


def score_file(
    source: AudioFile,
    words: Sequence[Word],
    language: str,
    id: str,
    model: str = DEFAULT_MODEL,
    *,
    other_word: Word | None = None,
    substitutions: Sequence[Substitution] = (),
    regression: Regression | None = None,
) -> Result:
    """Decode the audio file `source` and score it. The other parameters are those of `Scorer`."""
    with closing(read_chunks(source)) as chunks:
        first_chunk = next(chunks)
        scorer = Scorer(
            words,
            language,
            first_chunk[0],
            model,
            other_word=other_word,
            substitutions=substitutions,
            regression=regression,
        )
        for _, samples in chain([first_chunk], chunks):
            scorer.feed(samples)
    return scorer.finish(id)


def limit_thread_pools() -> None:
    """Limit BLAS and OpenMP to one thread, as takes are already scored in parallel."""
    threadpool_limits(1)


def warm_up_models(model: str = DEFAULT_MODEL) -> None:
    """Load `model` for every language and compile the Numba kernels, ahead of the first take."""
    limit_thread_pools()
    noise = np.random.default_rng(0).normal(size=SAMPLE_RATE)
    samples = (noise * np.hanning(SAMPLE_RATE) ** 4 / 10).astype(np.float32)
    for language in list_language_codes():
        words = pronounce("Hardop blarfen", language)
        scorer = Scorer(words, language, SAMPLE_RATE, model)
        scorer.feed(samples)
        scorer.finish("warm-up")
        # `Scorer` rejects the warm-up audio, which is noise, before it scores any phones. Call
        # `analyze_utterance` directly so that the phone scoring kernels are compiled too.
        scoring_model = load_model(get_model_directory(), language, model)
        output = scoring_model.acoustic_model.compute_output(samples)
        analyze_utterance(words, output, scoring_model, strict=True)
    # Exclude the loaded models from garbage collection: a full collection that scanned them would
    # delay a take by about 0.1 s.
    gc.freeze()
