"""Tests of `pronounce` on Dutch words."""

import pytest

from scoring.text import pronounce


def list_transcriptions(text, index=0):
    return [" ".join(variant.phones) for variant in pronounce(text, "nl")[index].pronunciations]


@pytest.mark.parametrize(
    ("word", "phones"),
    [
        ("huis", "ɦ œy s"),
        ("goud", "ɣ ʌu t"),
        ("tijd", "t ɛi t"),
        ("nieuw", "n i ʋ"),
        ("mooi", "m oː j"),
        ("nooit", "n oː j t"),
        ("gewaaid", "ɣ ə ʋ aː j t"),
        ("kamperen", "k ɑ m p eː r ə n"),
        ("een", "ə n"),
        ("één", "eː n"),
        ("zo", "z oː"),
        ("zo’n", "z oː n"),
        ("vóór", "v oː r"),
        ("België", "b ɛ l ɣ i ə"),
        ("open", "oː p ə n"),
        ("bekertje", "b eː k ə r t j ə"),
        ("lekkage", "l ɛ k aː ʒ ə"),
        ("interieur", "ɪ n t ə r i øː r"),
        ("chocolademelk", "ʃ oː k oː l aː d ə m ɛ l k"),
        ("cadeautje", "k aː d oː t j ə"),
        ("tandarts", "t ɑ n t ɑ r t s"),
        ("honden", "ɦ ɔ n d ə n"),
        ("wandelt", "ʋ ɑ n d ə l t"),
        ("computerspelletjes", "k ɔ m p j u t ə r s p ɛ l ə t j ə s"),
    ],
)
def test_pronounce_returns_canonical_pronunciation_first(word, phones):
    assert list_transcriptions(word)[0] == phones


@pytest.mark.parametrize(
    ("text", "phones"),
    [
        ("lopen", "l oː p ə"),
        ("pannenkoek", "p ɑ n ə k u k"),
        ("het", "ə t"),
        ("mijn", "m ə n"),
        ("vis", "f ɪ s"),
        ("zon", "s ɔ n"),
        ("politie", "p oː l i s i"),
        ("politie", "p ɔ l i t s i"),
        ("banaan", "b ɑ n aː n"),
        ("theater", "t eː j aː t ə r"),
        ("postbode", "p ɔ s b oː d ə"),
        ("melk", "m ɛ l ə k"),
        ("treinkaartje", "t r ɛi n k aː r t j ə"),
        ("treinkaartje", "t r ɛi ŋ k aː r t j ə"),
        ("auto", "oː t oː"),
        ("auto", "ʌu t oː"),
        ("in Gent", "ɪ ŋ"),
        ("in Parijs", "ɪ m"),
        ("moest gaan", "m u s"),
        ("heb ik", "ɦ ɛ b"),
        ("vind ik", "v ɪ n d"),
    ],
)
def test_pronounce_includes_native_variant(text, phones):
    assert phones in list_transcriptions(text)


def test_pronounce_assimilates_only_in_matching_context():
    assert "t ə" in list_transcriptions("op de", 1)
    assert list_transcriptions("aan de", 1) == ["d ə"]
    assert list_transcriptions("in Amsterdam") == ["ɪ n"]
    assert list_transcriptions("in, Gent") == ["ɪ n"]


@pytest.mark.parametrize(
    "pair",
    [
        "man maan", "bom boom", "pen peen", "vis vies", "huis hoes", "buur boer", "deur door",
        "mijn meen", "kou kui", "goed hoed", "rat lat", "wel vel", "pak bak", "tak dak",
        "zin zing", "hand and", "kast kas", "een e", "lopend lopet",
    ],
)  # fmt: skip
def test_pronounce_gives_minimal_pairs_disjoint_variants(pair):
    first, second = pair.split()
    assert not set(list_transcriptions(first)) & set(list_transcriptions(second))


def test_pronounce_excludes_untrusted_lexicon_rows():
    assert list_transcriptions("zo") == ["z oː", "s oː"]
    assert list_transcriptions("boot") == ["b oː t"]
    assert list_transcriptions("had") == ["ɦ ɑ t"]


def test_pronounce_returns_letters_syllables_and_stress():
    canonical = pronounce("gezellig", "nl")[0].pronunciations[0]
    assert canonical.letters == ("g", "e", "z", "e", "ll", "i", "g")
    assert canonical.syllables == (0, 2, 4)
    assert canonical.stress == (0, 1, 0)


def test_pronounce_starts_syllable_at_compound_boundary():
    assert pronounce("opeten", "nl")[0].pronunciations[0].syllables == (0, 2, 3)


def test_pronounce_sets_guessed_only_for_g2p_words():
    words = pronounce("huis huisjes chocolademelk 11 flarpen", "nl")
    assert [word.guessed for word in words] == [False, False, False, False, True]
    assert list_transcriptions("flarpen")[0] == "f l ɑ r p ə n"
