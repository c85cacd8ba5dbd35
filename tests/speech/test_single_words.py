"""Tests the decisions of drills and word retries on words that are cut from a test recording."""

import numpy as np
import pytest

from scoring.assessment.substitutions import Substitution, build_error_variant
from scoring.language import load_language
from scoring.scorer import Scorer
from scoring.text import pronounce
from tests.speech.test_error_detection import extract_word_audio


def score_word(take, spoken, asked, **options):
    scorer = Scorer(pronounce(asked, take.language), take.language, take.rate, **options)
    scorer.feed(extract_word_audio(take, spoken))
    scorer.feed(np.zeros(2 * take.rate, np.float32))
    return scorer.finish("word")


@pytest.mark.parametrize(("asked", "other"), [("kuis", "kous"), ("zuid", "zout"), ("buit", "buut")])
def test_drill_is_undecided_for_a_third_word_with_the_asked_vowel(takes, asked, other):
    result = score_word(takes["nl-huis"], "huis", asked, other_word=pronounce(other, "nl")[0])
    assert (result.status, result.chosen) == ("scored", None)
    assert not any(phone.judged for phone in result.words[0].phones)


@pytest.mark.parametrize(
    ("take_id", "spoken", "asked", "substitution", "expected_choice"),
    [
        ("nl-markt", "koop", "koop", Substitution("oː", "ɔ"), "asked"),
        ("nl-markt", "groente", "groente", Substitution("t", ""), "asked"),
        ("nl-markt", "groente", "groente", Substitution("r", None), "asked"),
        ("nl-huis", "huis", "huus", Substitution("y", "œy"), "other"),
    ],
)
def test_retry_decides_whether_the_flagged_phone_was_corrected(
    takes, take_id, spoken, asked, substitution, expected_choice
):
    result = score_word(takes[take_id], spoken, asked, substitutions=[substitution])
    (phone,) = [phone for phone in result.words[0].phones if phone.phone == substitution.phone]
    assert result.chosen == expected_choice
    assert (phone.judged, phone.flagged) == (True, expected_choice == "other")


@pytest.mark.parametrize(
    ("spoken", "asked", "substitution"),
    [("huis", "hous", Substitution("ʌu", "œy")), ("staat", "staak", Substitution("k", "t"))],
)
def test_retry_does_not_approve_a_repeated_error_that_a_reading_misses(
    takes, spoken, asked, substitution
):
    assert score_word(takes["nl-huis"], spoken, asked).words[0].status == "ok"
    result = score_word(takes["nl-huis"], spoken, asked, substitutions=[substitution])
    (phone,) = [phone for phone in result.words[0].phones if phone.phone == substitution.phone]
    assert (result.chosen, phone.judged) == (None, False)


def test_build_error_variant_moves_breaks_after_a_deletion_and_omits_native_variants():
    (word,), language = pronounce("huis-man", "nl"), load_language("nl")
    canonical = word.pronunciations[0]
    (variant,) = build_error_variant(word, canonical, 0, ["", "ɦ"], language).pronunciations
    assert (variant.phones, variant.breaks) == (canonical.phones[1:], (2,))
    assert build_error_variant(word, canonical, 0, ["ɦ"], language) is None
