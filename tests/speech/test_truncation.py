"""Tests the scoring of recordings that start after the reading has begun."""

import numpy as np
import pytest

from scoring.assessment.substitutions import Substitution
from scoring.scorer import Scorer
from scoring.text import pronounce


def truncate_audio(take, seconds):
    return take.samples[int(seconds * take.rate) :]


def get_vowel_midpoint(take, word_index):
    """Return the middle, in seconds, of the word's phone with the highest mean amplitude."""
    phone = max(
        take.score_audio("neural").words[word_index].phones,
        key=lambda p: np.abs(
            take.samples[int(p.start * take.rate) : int(p.end * take.rate)]
        ).mean(),
    )
    return (phone.start + phone.end) / 2


@pytest.mark.parametrize("word_index", [0, 1])
def test_scorer_does_not_judge_truncated_words(take, model, word_index):
    baseline = take.score_audio(model)
    result = take.score_audio(model, truncate_audio(take, get_vowel_midpoint(take, word_index)))
    for word in result.words[: word_index + 1]:
        assert (word.truncated, word.status, word.start is None) == (True, "ok", False)
        assert not any(phone.judged or phone.flagged for phone in word.phones)
    assert not any(word.truncated for word in result.words[word_index + 2 :])
    assert result.predictors["omitted_share"] == 0
    assert result.op > baseline.op - 0.5


def test_scorer_judges_the_first_word_after_a_short_silence(take, model):
    onset = np.flatnonzero(np.abs(take.samples) > 0.001)[0] / take.rate
    result = take.score_audio(model, truncate_audio(take, onset - 0.03))
    assert not any(word.truncated for word in result.words)


def test_scorer_judges_a_truncated_word_that_is_repeated(take):
    end = int(take.score_audio("neural").words[3].end * take.rate)
    false_start = take.samples[int(get_vowel_midpoint(take, 0) * take.rate) : end]
    result = take.score_audio("neural", np.concatenate([false_start, take.samples]))
    assert not any(word.truncated for word in result.words)
    assert any(phone.judged for phone in result.words[0].phones)


def test_scorer_marks_a_skipped_first_word_omitted(take):
    result = take.score_audio("neural", text=f"Piano {take.text}")
    assert (result.words[0].status, result.words[0].truncated) == ("omitted", False)


def test_scorer_marks_many_unrecorded_words_omitted(take):
    samples = truncate_audio(take, get_vowel_midpoint(take, 0))
    result = take.score_audio("neural", samples, text=f"Piano museum film {take.text}")
    assert [word.status for word in result.words[:3]] == ["omitted"] * 3


@pytest.mark.parametrize(
    ("text", "other", "substitutions"),
    [
        ("huis", "hoes", []),
        ("hoes", "huis", []),
        ("huis", None, []),
        ("huis", None, [Substitution("œy", "u")]),
    ],
)
def test_scorer_gives_no_verdict_on_a_truncated_single_word(takes, text, other, substitutions):
    take = takes["nl-huis"]
    word = next(word for word in take.score_audio("neural").words if word.text == "huis")
    samples = take.samples[int(word.phones[1].start * take.rate) : int(word.end * take.rate)]
    other_word = other and pronounce(other, "nl")[0]
    scorer = Scorer(
        pronounce(text, "nl"), "nl", take.rate, other_word=other_word, substitutions=substitutions
    )
    scorer.feed(np.pad(samples, (0, take.rate // 2)))
    result = scorer.finish("take")
    assert (result.chosen, result.words[0].truncated, result.words[0].status) == (None, True, "ok")
    assert not any(phone.judged for phone in result.words[0].phones)
