"""Tests of rewrite rules and of the parsing of lexicon entries."""

import pytest

from scoring.text.orthography import load_orthography


@pytest.mark.parametrize(
    ("entry", "word", "transcription", "expected"),
    [
        ({"change": "n > ∅ / ə _ #"}, "nemen", "neːmən", "n:n eː:e m:m ə:en"),
        ({"change": "ɦ > ∅ / # _"}, "hem", "ɦɛm", "ɛ:he m:m"),
        ({"change": "∅ > ə / l _ k,m"}, "elk", "ɛlk", "ɛ:e l:l ə: k:k"),
        ({"change": "s j > ʃ"}, "sjaal", "sjaːl", "ʃ:sj aː:aa l:l"),
        ({"change": "aː0 > ɑ"}, "banaan", "baːˈnaːn", "b:b ɑ:a n:n aː:aa n:n"),
        ({"change": "t > d", "letters": "d"}, "tijd", "tɛit", "t:t ɛi:ij d:d"),
        ({"change": "t > d", "word": "^x"}, "tijd", "tɛit", "t:t ɛi:ij t:d"),
        ({"change": "t > d / _ V C* #"}, "tent", "tɛnt", "d:t ɛ:e n:n t:t"),
        ({"change": "s > ∅"}, "'s", "s", "s:'s"),
    ],
)
def test_rewrite_form_changes_phones_and_preserves_letters(entry, word, transcription, expected):
    orthography = load_orthography("nl")
    form = orthography.aligner.align_word(
        word, orthography.parser.parse_transcription(transcription)
    )
    rewritten = orthography.compile_rules([entry])[0].rewrite_form(word, form)
    pairs = zip(
        orthography.inventory.decode_phones(rewritten.codes), rewritten.letters, strict=True
    )
    assert " ".join(map(":".join, pairs)) == expected


@pytest.mark.parametrize(
    ("word", "transcription", "phones"),
    [
        ("gouden", "/'xɑu.də/", "ɣ ʌu d ə n"),
        ("inpakken", "/'ɪm.pɑ.kə/", "ɪ n p ɑ k ə n"),
        ("buitje", "ˈb œː y c ə", "b œy t j ə"),
        ("kieuw", "k i u̯", "k i ʋ"),
    ],
)
def test_parse_entry_maps_lexicon_notation_to_phone_inventory(word, transcription, phones):
    orthography = load_orthography("nl")
    form, cost = orthography.parse_entry(word, transcription)
    assert " ".join(orthography.inventory.decode_phones(form.codes)) == phones
    assert cost == 0
