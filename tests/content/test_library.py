"""Tests that the prompt library covers every level, topic and phone.

No word in it may depend only on grapheme-to-phoneme (G2P) prediction for its pronunciation.
"""

import re
from collections import Counter
from collections.abc import Iterable

import pytest

from practice.content import LEVELS, Content, load_content
from scoring.errors import InputError
from scoring.language import list_language_codes, load_language
from scoring.text import pronounce

parametrize_language = pytest.mark.parametrize("language_code", list_language_codes())


def collect_canonical_phones(texts: Iterable[str], language_code: str) -> set[str]:
    words = [word for text in texts for word in pronounce(text, language_code)]
    return {phone for word in words for phone in word.pronunciations[0].phones}


def get_language_phones(language_code: str) -> set[str]:
    language = load_language(language_code)
    return {*language.vowels, *language.consonants}


def list_texts(content: Content) -> list[str]:
    return [
        *(text.text for text in content.sentences + content.passages),
        *(sentence for sentences in content.test_sets for sentence in sentences),
        *(word for drill in content.drills for pair in drill.pairs for word in pair),
        *(sound.example for sound in content.sounds.values()),
    ]


def test_load_content_rejects_unknown_language() -> None:
    with pytest.raises(InputError):
        load_content("../nl")


@parametrize_language
def test_pronounce_guesses_no_library_word(language_code: str) -> None:
    words = [
        word
        for text in list_texts(load_content(language_code))
        for word in pronounce(text, language_code)
    ]
    assert sorted({word.text for word in words if word.guessed}) == []


@parametrize_language
def test_load_content_has_sentences_for_every_level_and_topic(language_code: str) -> None:
    content = load_content(language_code)
    counts = Counter((sentence.level, sentence.topic) for sentence in content.sentences)
    assert set(counts) == {(level, topic) for level in LEVELS for topic in content.topics}
    assert min(counts.values()) >= 4


@parametrize_language
def test_library_sentences_are_unique_capitalized_and_punctuated(language_code: str) -> None:
    content = load_content(language_code)
    texts = [sentence.text for sentence in content.sentences]
    texts += [*content.test_sets[0], *content.test_sets[1]]
    assert [text for text, count in Counter(texts).items() if count > 1] == []
    assert [text for text in texts if not re.fullmatch(r"[A-Z].*[.?!]", text)] == []


@parametrize_language
def test_library_starts_with_a1_sentences_of_four_to_seven_words(language_code: str) -> None:
    sentences = load_content(language_code).sentences
    assert sentences[0].level == "A1"
    a1_texts = [sentence.text for sentence in sentences if sentence.level == "A1"]
    assert [text for text in a1_texts if not 4 <= len(text.split()) <= 7] == []


@parametrize_language
def test_library_sentences_contain_every_phone_at_every_level(language_code: str) -> None:
    sentences = load_content(language_code).sentences
    counts = Counter(
        (sentence.level, phone)
        for sentence in sentences
        for phone in collect_canonical_phones([sentence.text], language_code)
    )
    for phone in get_language_phones(language_code):
        by_level = [counts[level, phone] for level in LEVELS]
        assert min(by_level) >= 1 and sum(by_level) >= 8, (phone, by_level)


@parametrize_language
def test_library_passages_cover_all_levels(language_code: str) -> None:
    content = load_content(language_code)
    assert len(content.passages) >= 10
    assert {passage.level for passage in content.passages} == set(LEVELS)
    for passage in content.passages:
        assert passage.title and passage.topic in content.topics
        assert 50 <= len(passage.text.split()) <= 130, passage.title


@parametrize_language
@pytest.mark.parametrize("set_index", [0, 1])
def test_each_test_set_contains_every_phone(language_code: str, set_index: int) -> None:
    sentences = load_content(language_code).test_sets[set_index]
    assert len(sentences) == 5
    assert (
        get_language_phones(language_code) - collect_canonical_phones(sentences, language_code)
        == set()
    )
