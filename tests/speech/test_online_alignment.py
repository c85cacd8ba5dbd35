"""Tests `Scorer.progress`: the reader's position, and detection of the end of a take."""

import numpy as np
import pytest

from scoring.scorer import Scorer
from scoring.text import pronounce


def stream_audio(take, samples, text=None, update_interval=1):
    """Feed `samples` in 0.1 s chunks. Return the progress after each chunk, and the result.

    The progress is updated only once per `update_interval` chunks.
    """
    scorer = Scorer(pronounce(text or take.text, take.language), take.language, take.rate)
    steps = []
    for chunk in np.split(samples.astype(np.float32), range(1600, len(samples), 1600)):
        scorer.feed(chunk)
        steps.append(steps[-1] if len(steps) % update_interval else scorer.progress())
    return steps, scorer.finish("take")


def find_finish_seconds(steps):
    return ([step.finished for step in steps].index(True) + 1) / 10


def test_progress_advances_with_each_word_and_finishes_after_the_last(take):
    samples = np.pad(take.samples, (0, 3 * take.rate))
    steps, result = stream_audio(take, samples)
    assert result == take.score_audio("neural", samples)
    for index, word in enumerate(result.words):
        assert steps[int(word.start * 10)].words_read <= index + 1
        assert steps[int(word.end * 10) + 6].words_read > index
    assert 0.5 < find_finish_seconds(steps) - result.words[-1].end < 2


@pytest.mark.parametrize("seconds", [1, 2, 4])
def test_progress_update_interval_does_not_change_result(take, seconds):
    samples = np.pad(take.samples, (0, 7 * take.rate))
    steps, result = stream_audio(take, samples, update_interval=10 * seconds)
    assert result == take.score_audio("neural", samples)
    assert 0.5 < find_finish_seconds(steps) - result.words[-1].end < 1.7 + seconds


def test_progress_finishes_after_six_seconds_if_the_last_word_is_missing(take):
    samples = np.pad(take.samples, (0, 8 * take.rate))
    steps, result = stream_audio(take, samples, f"{take.text} Piano.")
    assert 5 < find_finish_seconds(steps) - result.words[-2].end < 7


@pytest.mark.parametrize(("word_index", "seconds"), [(1, 14), (4, 14), (-1, 4)])
def test_progress_does_not_finish_during_a_long_pause(take, word_index, seconds):
    index = int(take.score_audio("neural").words[word_index].start * take.rate)
    pause = np.zeros(seconds * take.rate)
    samples = np.concatenate([take.samples[:index], pause, take.samples[index:], pause[:48000]])
    steps, result = stream_audio(take, samples)
    assert 0.5 < find_finish_seconds(steps) - result.words[-1].end < 2


def test_progress_reaches_the_last_word_of_a_passage(takes):
    parts = [takes[name] for name in ("nl-huis", "nl-markt", "nl-trein")] * 3
    samples = np.concatenate([*(part.samples for part in parts), np.zeros(48000)])
    steps, result = stream_audio(parts[0], samples, " ".join(part.text for part in parts))
    assert 0.5 < find_finish_seconds(steps) - result.words[-1].end < 2
    assert steps[-1].words_read == len(result.words)


def test_progress_stays_at_zero_words_in_silence(take):
    steps, _ = stream_audio(take, np.random.default_rng(0).normal(0, 1e-3, 15 * take.rate))
    assert {(step.words_read, step.finished) for step in steps} == {(0, False)}
