"""Invariants and input errors of `pronounce` and `build_words_from_phones`."""

import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.errors import InputError
from scoring.language import list_language_codes, load_language
from scoring.limits import MAX_TEXT_CHARACTERS
from scoring.text import build_words_from_phones, pronounce
from scoring.text.orthography import read_language_settings

parametrize_language = pytest.mark.parametrize("language", list_language_codes())
hypothesis_settings = settings(max_examples=300, derandomize=True, deadline=None, database=None)
TEXT_FRAGMENTS = [
    *"aeinrstxAIVé'’-.,:/%€$½° ",
    " ",
    "0",
    "1",
    "15",
    "1984",
    "en",
    "km",
    "May",
    "million",
]


def assert_well_formed(word, language):
    definition = load_language(language)
    assert 1 <= len(word.pronunciations) <= 16
    assert len({variant.phones for variant in word.pronunciations}) == len(word.pronunciations)
    for variant in word.pronunciations:
        assert variant.phones
        assert set(variant.phones) <= {*definition.vowels, *definition.consonants}
        assert len(variant.letters) == len(variant.phones)
        assert len(variant.stress) == len(variant.syllables)
        assert variant.syllables[0] == 0
        assert list(variant.syllables) == sorted(set(variant.syllables))
        assert variant.syllables[-1] < len(variant.phones)
        assert set(variant.breaks) <= set(variant.syllables[1:])


@parametrize_language
@hypothesis_settings
@given(text=st.one_of(st.text(max_size=20), st.lists(st.sampled_from(TEXT_FRAGMENTS)).map("".join)))
def test_pronounce_returns_valid_words_or_raises_input_error(language, text):
    try:
        words = pronounce(text, language)
    except InputError as error:
        assert str(error)
        return
    tokens = iter(text.split())
    for word in words:
        assert word.text in tokens
        assert_well_formed(word, language)


@parametrize_language
@hypothesis_settings
@given(word=st.from_regex(r"[a-z]{0,8}[aeiou][a-z]{4,8}", fullmatch=True))
def test_pronounce_returns_letters_that_concatenate_to_the_word(language, word):
    for pronunciation in pronounce(word, language)[0].pronunciations:
        assert "".join(pronunciation.letters) == word or pronunciation.breaks


@parametrize_language
def test_pronounce_accepts_every_override_abbreviation_symbol_and_unit(language):
    overrides = read_language_settings(load_language(language), "words")
    normalization = read_language_settings(load_language(language), "reading")
    tokens = [
        *overrides["words"],
        *overrides["letters"],
        *normalization["abbreviations"],
        *normalization["symbols"],
    ]
    for token in tokens + [f"2{unit}" for unit in normalization["units"]]:
        assert_well_formed(pronounce(token, language)[0], language)


@parametrize_language
def test_pronounce_accepts_every_word_with_a_lexical_rule(language):
    for prefix in read_language_settings(load_language(language), "variants")["by_word"]:
        assert_well_formed(pronounce(prefix, language)[0], language)


@pytest.mark.parametrize(
    ("text", "language", "message"),
    [
        (" \n", "nl", "empty"),
        ("- … ?! 🙂", "nl", "no words"),
        ("a" * (MAX_TEXT_CHARACTERS + 1), "en", "too long"),
        ("hello", "fr", "Unknown language"),
        ("hello мир", "en", "cyrillic"),
        ("你好", "nl", "cannot be read"),
    ],
)
def test_pronounce_rejects_invalid_input(text, language, message):
    with pytest.raises(InputError, match=message):
        pronounce(text, language)


@pytest.mark.parametrize(
    "token", [unicodedata.normalize("NFD", "café"), "ca\u200bfé", "ca\u00adfé\x00", "“CAFÉ”"]
)
def test_pronounce_ignores_unicode_form_case_and_invisible_characters(token):
    word = pronounce(token, "nl")[0]
    assert word.text == token
    assert word.pronunciations[0].phones == ("k", "aː", "f", "eː")


@parametrize_language
@pytest.mark.parametrize("unit", ["a", "lopen", "7", "1.", "1,000", "a-", "'a", "aB", "XV", "x "])
def test_pronounce_accepts_repetitive_text_of_maximum_length(language, unit):
    text = unit * (MAX_TEXT_CHARACTERS // len(unit))
    words = pronounce(text, language)
    assert_well_formed(words[0], language)


def test_pronounce_is_thread_safe():
    texts = [f"De flarp{'e' * length}l kost {length} euro" for length in range(1, 25)]
    with ThreadPoolExecutor(4) as executor:
        concurrent_results = list(executor.map(pronounce, texts, ["nl"] * len(texts)))
    assert concurrent_results == [pronounce(text, "nl") for text in texts]


def test_build_words_from_phones_parses_arpabet():
    words = build_words_from_phones("A BUTTER - CUP", "AH0 | B AH1 T ER0 | K AH2 P", "en")
    assert [word.text for word in words] == ["A", "BUTTER", "CUP"]
    (a,), (butter,), (cup,) = (word.pronunciations for word in words)
    assert a.phones == ("ə",)
    assert butter.phones == ("b", "ʌ", "t", "ɚ")
    assert butter.letters == ("b", "u", "tt", "er")
    assert (butter.syllables, butter.stress) == ((0, 2), (1, 0))
    assert cup.stress == (2,)


def test_build_words_from_phones_parses_ipa():
    (huis,) = build_words_from_phones("huis", "ɦ œy s", "nl")[0].pronunciations
    assert huis.phones == ("ɦ", "œy", "s")
    assert huis.letters == ("h", "ui", "s")


def test_build_words_from_phones_keeps_phones_unrelated_to_spelling():
    (pronunciation,) = build_words_from_phones("a", "S T R IY1 T S", "en")[0].pronunciations
    assert pronunciation.phones == ("s", "t", "r", "i", "t", "s")
    assert "".join(pronunciation.letters) == "a"


def test_build_words_from_phones_aligns_token_of_maximum_length():
    (pronunciation,) = build_words_from_phones("ab" * 2500, "K IY1 " * 2500, "en")[0].pronunciations
    assert len(pronunciation.phones) == len(pronunciation.letters) == 5000


@pytest.mark.parametrize(
    ("phones", "message"),
    [("W IY1", "2 words"), ("W IY1 | G QQ", "'QQ'"), ("W IY1 | ", "No phones"), ("W | 1", "'1'")],
)
def test_build_words_from_phones_rejects_invalid_phones(phones, message):
    with pytest.raises(InputError, match=message):
        build_words_from_phones("we go", phones, "en")
