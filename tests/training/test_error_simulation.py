import random

import numpy as np
import pytest

from scoring.language import load_language
from scoring.models.neural.phone_features import compute_stress_mask
from scoring.text import pronounce
from scoring.training.neural.error_simulation import (
    find_mismatched_phones,
    is_accepted_pronunciation,
    load_error_simulator,
)

DUTCH = load_language("nl")


def test_generate_pseudoword_changes_one_phone_and_preserves_stress():
    simulator, rng, pseudoword_count = load_error_simulator(DUTCH), random.Random(0), 0
    for word in pronounce("pst a agenda hotel appartement 1984 tv's", "nl") * 20:
        for spoken in word.pronunciations:
            if pseudoword := simulator.generate_pseudoword(word, spoken, rng):
                pseudoword_count += 1
                (expected,) = pseudoword.pronunciations
                assert not is_accepted_pronunciation(word, expected.phones, DUTCH)
                stress = compute_stress_mask(expected)
                if len(expected.phones) > len(spoken.phones):
                    added = find_mismatched_phones(expected.phones, spoken.phones, DUTCH)
                    stress = np.delete(stress, added)
                else:
                    assert sum(map(str.__ne__, expected.phones, spoken.phones, strict=True)) == 1
                assert stress.tolist() == compute_stress_mask(spoken).tolist()
    assert pseudoword_count > 100


def test_generate_pseudoword_obeys_dutch_phonotactics():
    simulator, (word,), rng = load_error_simulator(DUTCH), pronounce("naam", "nl"), random.Random(0)
    results = (simulator.generate_pseudoword(word, word.pronunciations[0], rng) for _ in range(300))
    forms = {pseudoword.pronunciations[0].phones for pseudoword in results if pseudoword}
    assert len(forms) > 10
    assert not [phones for phones in forms if phones[0] == "ŋ" or phones[-1] in "bdvzɦ"]


def test_substitute_words_uses_real_words_and_preserves_punctuation():
    words, rng = pronounce("De man zag een boom.", "nl"), random.Random(0)
    spoken = {4: words[4].pronunciations[0]}
    results = [load_error_simulator(DUTCH).substitute_words(words, spoken, rng) for _ in range(200)]
    assert {index for substitutes in results for index in substitutes} == {4}
    assert {"bom.", "boot."} <= {substitutes[4].text for substitutes in results if substitutes}


@pytest.mark.parametrize(
    ("expected", "spoken", "indices"),
    [("ɦ ɑ l", "ɑ l", [0]), ("m aː n", "m ɑ n", [1]), ("ɣ aː", "x aː", []), ("k ɑ", "k ɑ n", [])],
)
def test_find_mismatched_phones_returns_substituted_and_deleted_indices(expected, spoken, indices):
    assert find_mismatched_phones(expected.split(), spoken.split(), DUTCH) == indices
