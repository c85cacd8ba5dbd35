"""Tests of text normalization: numbers, dates, money, abbreviations and acronyms."""

import pytest

from scoring.text import pronounce
from scoring.text.phonemizer import load_phonemizer


def verbalize_text(text, language):
    """Return the first verbalization of each spoken token of `text`, joined by " / "."""
    tokens = load_phonemizer(language).normalize_text(text)
    return " / ".join(" ".join(verbalizations[0]) for _, verbalizations in tokens if verbalizations)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("22", "twee en twintig"),
        ("101", "honderd één"),
        ("1984", "negentien vier en tachtig"),
        ("2005", "twee duizend vijf"),
        ("25.000", "vijf en twintig duizend"),
        ("3,14", "drie komma veertien"),
        ("8ste 2e", "achtste / tweede"),
        ("14:30", "half drie"),
        ("9.15 uur", "negen vijftien / uur"),
        ("3-5-1999", "drie mei negentien negen en negentig"),
        ("€5,50", "vijf euro vijftig"),
        ("€ 5", "vijf / euro"),
        ("€ 2 miljoen", "twee / miljoen / euro"),
        ("5 % & 6%", "vijf / procent / en / zes procent"),
        ("-5 °C", "min vijf / graden"),
        ("10km", "tien kilometer"),
        ("1½", "anderhalf"),
        ("80-jarige", "tachtig jarige"),
        ("06-123", "nul zes één twee drie"),
        ("bijv. o.a. t/m", "bijvoorbeeld / onder andere / tot en met"),
        ("de NS", "de / N S"),
        ("tv-programma", "T V programma"),
        ("wc's", "W C's"),
        ("de NAVO", "de / navo"),
        ("'s avonds", "'s / avonds"),
        ("‘Hallo’ - zei ze…", "hallo / zei / ze"),
        ("IJsland", "ijsland"),
    ],
)
def test_normalize_text_verbalizes_dutch_tokens(text, expected):
    assert verbalize_text(text, "nl") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("101", "one hundred and one"),
        ("1,000,000", "one million"),
        ("1905", "nineteen oh five"),
        ("1980s", "nineteen eighties"),
        ("3.14", "three point one four"),
        ("22nd", "twenty second"),
        ("May 3", "may / third"),
        ("10:05 a.m.", "ten oh five / A M"),
        ("5pm", "five P M"),
        ("$1", "one dollar"),
        ("£3.50", "three pounds fifty"),
        ("$5 million", "five / million dollars"),
        ("No. 7 said no.", "number / seven / said / no"),
        ("Mr. Smith, etc.", "mister / smith / et cetera"),
        ("the BBC", "the / B B C"),
        ("the U.S.", "the / U S"),
        ("two CDs", "two / C D's"),
        ("I am HUNGRY", "i / am / hungry"),
        ("WE CALL IT A BEAR", "we / call / it / a / bear"),
        ("the dogs' well-known", "the / dogs / well known"),
        ("Henry VIII", "henry / eight"),
    ],
)
def test_normalize_text_verbalizes_english_tokens(text, expected):
    assert verbalize_text(text, "en") == expected


def test_pronounce_accepts_short_uppercase_token_as_word_and_acronym():
    phones = {variant.phones for variant in pronounce("in the US", "en")[2].pronunciations}
    assert {("ʌ", "s"), ("j", "u", "ɛ", "s")} <= phones


def test_pronounce_marks_word_boundaries_inside_number():
    canonical = pronounce("21", "en")[0].pronunciations[0]
    assert canonical.phones == ("t", "w", "ɛ", "n", "t", "i", "w", "ʌ", "n")
    assert canonical.breaks == (6,)
    assert canonical.syllables == (0, 4, 6)
    assert "".join(canonical.letters) == "twentyone"


def test_pronounce_includes_each_verbalization_of_number():
    spellings = {"".join(variant.letters) for variant in pronounce("1984", "nl")[0].pronunciations}
    assert {"negentienvierentachtig", "negentienhonderdvierentachtig"} <= spellings
