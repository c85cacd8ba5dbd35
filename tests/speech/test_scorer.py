"""Tests `Scorer` end to end, with both models."""

import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
import soxr

from scoring.errors import InputError
from scoring.limits import MAX_AUDIO_SECONDS
from scoring.scorer import Scorer
from scoring.text import pronounce
from scoring.training.augmentation import change_tempo


def create_silence(take, seconds):
    return np.zeros(int(seconds * take.rate))


def test_finish_returns_td_and_ros_that_match_the_phone_times(take, model):
    result = take.score_audio(model)
    phones = [phone for word in result.words for phone in word.phones]
    assert result.status == "scored"
    assert result.model.startswith(f"{take.language}-{model}-")
    assert [word.text for word in result.words] == take.text.split()
    assert result.td == pytest.approx(phones[-1].end - phones[0].start)
    loud_indices = np.flatnonzero(np.abs(take.samples) > 0.02)
    assert result.td == pytest.approx((loud_indices[-1] - loud_indices[0]) / take.rate, abs=0.2)
    assert result.ros == pytest.approx(len(phones) / result.td, abs=0.01)
    assert 1 <= result.op_interval[0] < result.op < result.op_interval[1] <= 10
    assert result.checked_against_raters == (take.language == "en")
    assert all(a.end <= b.start for a, b in pairwise(phones))


@pytest.mark.parametrize("chunk_size", [127, 4096, 200_000])
def test_feed_gives_the_same_result_for_any_chunk_size(take, model, chunk_size):
    samples, text = np.tile(take.samples, 8), " ".join([take.text] * 8)
    expected = take.score_audio(model, samples, text=text)
    assert [word.status for word in expected.words].count("omitted") == 0
    assert take.score_audio(model, samples, text=text, chunk_size=chunk_size) == expected


@pytest.mark.parametrize("change", ["padded", "long wait", "quiet", 44100, 48000])
def test_scorer_is_insensitive_to_padding_gain_and_sample_rate(take, model, change):
    samples, rate = take.samples, take.rate
    if change == "padded":
        samples = np.pad(samples, 2 * rate)
    elif change == "long wait":
        samples = np.pad(samples, 30 * rate)
        samples = samples + np.random.default_rng(0).normal(0, 1e-4, len(samples))
    elif change == "quiet":
        samples = np.round(samples * 3276.8) / 32768
    else:
        samples, rate = soxr.resample(samples, rate, change), change
    original, changed = take.score_audio(model), take.score_audio(model, samples, rate=rate)
    assert changed.td == pytest.approx(original.td, rel=0.03)
    assert changed.op == pytest.approx(original.op, abs=0.5)


def test_scorer_lowers_lr_when_prompt_words_are_replaced(take, model):
    words = take.text.split()
    words[1], words[4] = "piano", "film"
    assert take.score_audio(model, text=" ".join(words)).lr < take.score_audio(model).lr - 0.1


def test_scorer_raises_sr_with_tempo(take, model):
    slow, normal, fast = (
        take.score_audio(model, change_tempo(take.samples, take.rate, factor))
        for factor in (0.7, 1, 1.3)
    )
    assert slow.sr + 1 < normal.sr < fast.sr - 0.5
    assert slow.td == pytest.approx(normal.td / 0.7, rel=0.05)


def test_scorer_penalizes_pauses_only_within_sentences(take, model):
    baseline = take.score_audio(model)
    index = int(baseline.words[3].start * take.rate)
    paused = np.concatenate([take.samples[:index], create_silence(take, 2), take.samples[index:]])
    assert take.score_audio(model, paused).fl < baseline.fl - 0.5
    speech = take.samples[
        int(baseline.words[0].start * take.rate) : int(baseline.words[-1].end * take.rate)
    ]
    two_sentences = np.concatenate([speech, create_silence(take, 0.9), speech])
    passage = take.score_audio(model, two_sentences, text=f"{take.text} {take.text}")
    assert passage.sr == pytest.approx(baseline.sr, abs=0.3)
    assert passage.native.td[0] > 2 * baseline.native.td[0]


def test_scorer_marks_unread_final_words_omitted_and_lowers_op(take, model):
    complete = take.score_audio(model)
    result = take.score_audio(model, text=f"{take.text} Piano museum.")
    assert [word.status for word in result.words[-2:]] == ["omitted"] * 2
    last = result.words[-1]
    assert (last.score, last.start, last.end, last.phones[0].start) == (0, None, None, None)
    assert result.op < complete.op - 1


@pytest.mark.parametrize(
    "samples",
    [
        np.zeros(0),
        np.zeros(10),
        np.zeros(48000),
        np.full(48000, 0.5),
        np.random.default_rng(0).normal(0, 1e-3, 48000),
        np.pad(np.random.default_rng(0).normal(0, 0.1, 48000), 16000),
        np.sin(np.arange(48000) / 3) / 2,
    ],
    ids=["empty", "ten samples", "zeros", "dc offset", "quiet noise", "loud noise", "tone"],
)
def test_finish_returns_no_speech_for_silence_noise_and_tones(take, model, samples):
    result = take.score_audio(model, samples)
    assert (result.status, result.op, result.td, result.words) == ("no_speech", None, None, ())
    assert "microphone" in result.message


def test_scorer_rejects_invalid_sample_rate_duration_and_samples():
    words = pronounce("ja", "nl")
    with pytest.raises(InputError, match="sample rate is 100 Hz"):
        Scorer(words, "nl", 100)
    with pytest.raises(InputError, match="longer than 6 minutes"):
        Scorer(words, "nl", 8000).feed(np.zeros(MAX_AUDIO_SECONDS * 8000 + 1, np.float32))
    with pytest.raises(InputError, match="damaged"):
        Scorer(words, "nl", 8000).feed(np.array([0, np.nan], np.float32))


def test_warm_up_models_compiles_the_phone_scoring_kernel():
    script = (
        "from scoring.models.neural.substitution_llrs import compute_substitution_llrs\n"
        "from scoring.scorer import warm_up_models\n"
        "warm_up_models()\n"
        "print(len(compute_substitution_llrs.signatures))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1\n"
