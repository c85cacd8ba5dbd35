"""Tests the neural model's phone flags, utterance verification and minimal-pair decisions."""

from itertools import product

import numpy as np
import pytest

from scoring.assessment.contrast_records import ContrastRecord
from scoring.models.neural.verification import extract_verification_features
from scoring.models.registry import get_model_directory, load_model
from scoring.scorer import Scorer
from scoring.text import pronounce
from scoring.training.augmentation import extract_excerpt
from scoring.training.corpus import compute_frame_outputs, read_corpus


def list_flags(result):
    """Return (word, expected phone, substituted phone) for each flagged phone."""
    return [(w.text, p.phone, p.heard) for w in result.words for p in w.phones if p.flagged]


def extract_word_audio(take, text):
    (word,) = [word for word in take.score_audio("neural").words if word.text == text]
    return extract_excerpt(take.samples, take.rate, word.start, word.end)


def test_scorer_flags_no_phone_in_correct_readings(takes):
    results = [take.score_audio("neural") for take in takes.values()]
    assert [list_flags(result) for result in results] == [[]] * len(takes)
    assert all(result.sq > 7.5 for result in results)


@pytest.mark.parametrize(
    ("take_id", "spoken_word", "prompt_word", "expected_flag"),
    [
        ("nl-huis", "huis", "hoes", ("u", "œy")),
        ("nl-trein", "dag", "dog", ("ɔ", "ɑ")),
        ("nl-huis", "een", "eens", ("s", "")),
        ("en-market", "bread", "brood", ("u", "ɛ")),
    ],
)
def test_scorer_flags_only_the_wrong_phone_and_reports_its_substitute(
    takes, take_id, spoken_word, prompt_word, expected_flag
):
    take = takes[take_id]
    result = take.score_audio("neural", text=take.text.replace(spoken_word, prompt_word))
    assert list_flags(result) == [(prompt_word, *expected_flag)]
    assert [word.text for word in result.words if word.status != "ok"] == [prompt_word]
    assert result.sq < take.score_audio("neural").sq


def test_scorer_rejects_a_different_sentence(takes, model):
    for audio_id, prompt_id in (("nl-huis", "nl-trein"), ("en-train", "en-market")):
        result = takes[audio_id].score_audio(model, text=takes[prompt_id].text)
        assert (result.status, result.op, result.words) == ("other_text", None, ())


def test_scorer_rejects_humming(take):
    time = np.arange(3 * take.rate) / take.rate
    phase = 2 * np.pi * (130 + 20 * np.sin(3 * time)).cumsum() / take.rate
    samples = sum(np.sin(k * phase) / k**2 for k in range(1, 9)) * np.sin(2 * time) ** 2 / 5
    assert take.score_audio("neural", samples).status in ("no_speech", "other_text")


def test_scorer_marks_only_the_skipped_word_omitted(take):
    words = take.text.split()
    words.insert(4, "piano")
    result = take.score_audio("neural", text=" ".join(words))
    assert [(w.text, w.status) for w in result.words if w.status != "ok"] == [("piano", "omitted")]


def test_scorer_lowers_fl_but_not_sq_after_a_restart(take):
    baseline = take.score_audio("neural")
    first_words = take.samples[: int(baseline.words[2].end * take.rate)]
    restarted = take.score_audio("neural", np.concatenate([first_words, take.samples]))
    assert restarted.sq == pytest.approx(baseline.sq, abs=0.5)
    assert restarted.fl < baseline.fl - 0.3
    assert restarted.words[0].start > baseline.words[2].end


@pytest.mark.parametrize(
    ("asked", "other", "expected_choice", "expected_flags"),
    [
        ("staat", "stoot", "asked", []),
        ("stoot", "staat", "other", [("stoot", "oː", "aː")]),
        ("staats", "staat", "other", [("staats", "s", "")]),
    ],
)
def test_scorer_with_other_word_chooses_the_spoken_word_and_judges_one_phone(
    takes, asked, other, expected_choice, expected_flags
):
    take = takes["nl-huis"]
    scorer = Scorer(pronounce(asked, "nl"), "nl", take.rate, other_word=pronounce(other, "nl")[0])
    scorer.feed(extract_word_audio(take, "staat"))
    scorer.feed(np.zeros(2 * take.rate, np.float32))
    assert scorer.progress().finished
    result = scorer.finish("drill")
    assert (result.status, result.chosen) == ("scored", expected_choice)
    assert list_flags(result) == expected_flags
    assert sum(phone.judged for phone in result.words[0].phones) == 1


def test_scorer_without_other_word_flags_a_minimal_pair_instead_of_rejecting_it(takes):
    take = takes["nl-huis"]
    result = take.score_audio("neural", extract_word_audio(take, "huis"), text="hoes")
    assert [word.status for word in result.words] == ["mispronounced"]
    assert (list_flags(result), result.chosen) == ([("hoes", "u", "œy")], None)
    assert take.score_audio("neural", text="hoes").status == "other_text"


@pytest.mark.parametrize(
    ("case_count", "correct_count", "expected"),
    [(19, 19, "unchecked"), (20, 18, "verdicts"), (100, 89, "listening")],
)
def test_feedback_mode_depends_on_case_count_and_accuracy(case_count, correct_count, expected):
    assert ContrastRecord(case_count, correct_count).feedback_mode == expected


def test_extract_verification_features_gives_a_large_reversal_margin_only_to_the_right_prompt(
    manifest,
):
    corpus = [recording for recording in read_corpus([manifest]) if recording.row.language == "nl"]
    model = load_model(get_model_directory(), "nl", "neural")
    for spoken, prompted in product(corpus, corpus):
        log_likelihoods = compute_frame_outputs(model, spoken).log_likelihoods
        alignment = model.decoder.align_words(prompted.words, log_likelihoods, strict=True)
        features = extract_verification_features(alignment, log_likelihoods, model.decoder)
        assert (features["lead_per_frame"] > 2) == (spoken is prompted)
