"""Tests that every phone and listed phone confusion has a tip in both interface languages."""

import re

import pytest

from practice.content import load_content
from scoring.language import list_language_codes, load_language
from scoring.text import pronounce

parametrize_language = pytest.mark.parametrize("language_code", list_language_codes())
IPA_LETTER = re.compile("[\u0250-\u02ffæðøœŋθ]")


@parametrize_language
def test_example_parts_match_grapheme_alignment(language_code: str) -> None:
    for phone, phone_info in load_content(language_code).sounds.items():
        canonical = pronounce(phone_info.example, language_code)[0].pronunciations[0]
        occurrences = [
            ("".join(canonical.letters[:index]), canonical.letters[index])
            for index, candidate in enumerate(canonical.phones)
            if candidate == phone
        ]
        assert phone_info.example_parts[:2] in occurrences, phone_info.example
        assert (
            phone_info.example in phone_info.tip["en"]
            and phone_info.example in phone_info.tip["nl"]
        )


@parametrize_language
def test_tip_is_specific_for_every_listed_confusion_and_deletion(language_code: str) -> None:
    language, content = load_language(language_code), load_content(language_code)
    confusions = [(first, second) for first, second in language.confusions]
    confusions += [(second, first) for first, second in language.confusions]
    confusions += [(phone, "") for phone in language.dropped_first + language.dropped_last]
    for expected, recognized in confusions:
        assert content.tip(expected, recognized) != content.sounds[expected].tip, (
            expected,
            recognized,
        )


@parametrize_language
def test_confusion_tips_use_only_phones_of_the_language(language_code: str) -> None:
    content = load_content(language_code)
    assert {phone for pair in content.confusion_tips for phone in pair} <= {"", *content.sounds}


@pytest.mark.parametrize("recognized", [None, "", "m"])
def test_tip_returns_general_tip_for_unlisted_confusion(recognized: str | None) -> None:
    content = load_content("nl")
    assert content.tip("œy", recognized) == content.sounds["œy"].tip


def test_tip_is_equal_for_phones_that_share_an_acoustic_model() -> None:
    english, dutch = load_content("en"), load_content("nl")
    assert english.tip("ɑ", "ə") == english.tip("ɑ", "ʌ")
    assert dutch.tip("ɦ", "ɣ") == dutch.tip("ɦ", "x")


@parametrize_language
def test_localized_texts_are_short_and_free_of_ipa_in_both_languages(language_code: str) -> None:
    content = load_content(language_code)
    for localized_text in [
        *content.topics.values(),
        *content.confusion_tips.values(),
        *(phone_info.tip for phone_info in content.sounds.values()),
        *(drill.advice for drill in content.drills),
    ]:
        assert set(localized_text) == {"en", "nl"}
        for text in localized_text.values():
            assert 0 < len(text) <= 170 and not IPA_LETTER.search(text), text
