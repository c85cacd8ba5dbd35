"""Tests of `pronounce` on English words."""

import pytest

from scoring.text import pronounce


def list_transcriptions(text, index=0):
    return [" ".join(variant.phones) for variant in pronounce(text, "en")[index].pronunciations]


@pytest.mark.parametrize(
    ("word", "american", "british"),
    [
        ("car", "k ɑ r", "k ɑ"),
        ("water", "w ɑ d ɚ", "w ɔ t ə"),
        ("here", "h ɪ r", "h ɪ ə"),
        ("bath", "b æ θ", "b ɑ θ"),
        ("dancer", "d æ n s ɚ", "d ɑ n s ə"),
        ("hot", "h ɑ t", "h ɔ t"),
        ("duty", "d u d i", "d j u t i"),
        ("hurry", "h ɝ i", "h ʌ r i"),
        ("tomatoes", "t ə m eɪ t oʊ z", "t ə m ɑ t oʊ z"),
        ("schedule", "s k ɛ dʒ u l", "ʃ ɛ dʒ u l"),
        ("route", "r aʊ t", "r u t"),
        ("Z", "z i", "z ɛ d"),
    ],
)
def test_pronounce_includes_american_and_british_variants(word, american, british):
    assert {american, british} <= set(list_transcriptions(word))


@pytest.mark.parametrize(
    ("text", "phones"),
    [
        ("and", "ə n"),
        ("to", "t ə"),
        ("can", "k ə n"),
        ("seven", "s ɛ v n"),
        ("last night", "l æ s"),
        ("ten people", "t ɛ m"),
        ("conclusion", "k ə n k l u ʒ ə n"),
        ("airport", "ɛ p ɔ t"),
        ("occasion", "ə k eɪ ʒ ə n"),
        ("drawing", "d r ɔ ɪ ŋ"),
        ("read", "r ɛ d"),
        ("read", "r i d"),
    ],
)
def test_pronounce_includes_native_variant(text, phones):
    assert phones in list_transcriptions(text)


@pytest.mark.parametrize(
    "pair",
    [
        "ship sheep", "bed bad", "full fool", "think sink", "they day", "vest west", "light right",
        "work walk", "cat cut", "hat hot", "nice niece", "me may", "get git", "sin sing",
        "eyes ice", "bird bud", "coat caught", "mass moss", "heat eat",
    ],
)  # fmt: skip
def test_pronounce_gives_minimal_pairs_disjoint_variants(pair):
    first, second = pair.split()
    assert not set(list_transcriptions(first)) & set(list_transcriptions(second))


@pytest.mark.parametrize(
    ("word", "phones"),
    [
        ("don’t", "d oʊ n t"),
        ("café", "k æ f eɪ"),
        ("giraffe's", "dʒ ɚ æ f s"),
        ("sandwich's", "s æ n d w ɪ tʃ ɪ z"),
        ("apologised", "ə p ɑ l ə dʒ aɪ z d"),
        ("moonboot", "m u n b u t"),
    ],
)
def test_pronounce_derives_words_from_lexicon_entries(word, phones):
    assert list_transcriptions(word)[0] == phones
    assert not pronounce(word, "en")[0].guessed


def test_pronounce_uses_g2p_for_unknown_word():
    assert pronounce("blick splog", "en")[1].guessed
    assert "s p l ɑ ɡ" in list_transcriptions("splog")


def test_pronounce_returns_letters_syllables_and_stress():
    canonical = pronounce("machine", "en")[0].pronunciations[0]
    assert canonical.letters == ("m", "a", "ch", "i", "ne")
    assert canonical.syllables == (0, 2)
    assert canonical.stress == (0, 1)


def test_pronounce_assigns_letters_of_deleted_phone_to_previous_phone():
    letters = [variant.letters for variant in pronounce("car", "en")[0].pronunciations]
    assert letters == [("c", "a", "r"), ("c", "ar")]
