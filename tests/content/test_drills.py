"""Tests that the words of each minimal pair differ only in a contrast that the scorer detects."""

import pytest

from practice.content import Drill, load_content
from scoring.language import list_language_codes, load_language
from scoring.text import pronounce

parametrize_drill = pytest.mark.parametrize(
    ("language_code", "drill"),
    [
        pytest.param(language_code, drill, id=f"{language_code}-{drill.slug}")
        for language_code in list_language_codes()
        for drill in load_content(language_code).drills
    ],
)


def list_pronunciations(word: str, language_code: str) -> list[tuple[str, ...]]:
    (result,) = pronounce(word, language_code)
    return [pronunciation.phones for pronunciation in result.pronunciations]


@pytest.mark.parametrize("language_code", list_language_codes())
def test_load_content_has_minimum_drill_and_pair_counts(language_code: str) -> None:
    drills = load_content(language_code).drills
    assert len(drills) >= 14
    assert [drill.slug for drill in drills if not 5 <= len(set(drill.pairs)) <= 8] == []


@parametrize_drill
def test_drill_contrast_is_listed_confusion_or_deletion(language_code: str, drill: Drill) -> None:
    language = load_language(language_code)
    first, second = drill.phones
    if second:
        assert second in language.confusable_phones[first]
    else:
        assert first in language.dropped_first + language.dropped_last


@parametrize_drill
def test_drill_pairs_differ_only_in_contrast_phone(language_code: str, drill: Drill) -> None:
    first, second = drill.phones
    for pair in drill.pairs:
        first_word, second_word = (list_pronunciations(word, language_code)[0] for word in pair)
        substitutions = [
            (*first_word[:index], *second.split(), *first_word[index + 1 :])
            for index, phone in enumerate(first_word)
            if phone == first
        ]
        assert second_word in substitutions, pair


@parametrize_drill
def test_drill_pairs_have_disjoint_acoustic_unit_sequences(
    language_code: str, drill: Drill
) -> None:
    units_of = load_language(language_code).get_units
    for pair in drill.pairs:
        first_word, second_word = (
            {tuple(units_of(phones)) for phones in list_pronunciations(word, language_code)}
            for word in pair
        )
        assert not first_word & second_word, pair
