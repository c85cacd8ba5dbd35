"""Tests the translation catalog and the selection of the interface language."""

import gettext
import io
import re

import numpy as np
import pytest
from babel.messages.mofile import write_mo
from django.utils import translation
from pytest_django.asserts import assertContains

from practice.core.input_errors import translate_input_error
from scoring.errors import InputError
from scoring.limits import MAX_AUDIO_SECONDS, MAX_TEXT_CHARACTERS
from scoring.scorer import Scorer, score_file
from scoring.text import pronounce
from tools.update_translations import CATALOG_PATHS, build_updated_catalog, find_untranslated

FAILURE_HINT = "Run python -m tools.update_translations, fill in django.po, and run it again."


@pytest.mark.parametrize("path", CATALOG_PATHS, ids=lambda path: path.parts[-3])
def test_catalog_is_fully_translated_and_compiled(path):
    catalog, mo_buffer = build_updated_catalog(path), io.BytesIO()
    assert find_untranslated(catalog) == [], FAILURE_HINT
    write_mo(mo_buffer, catalog)
    compiled, expected = (
        gettext.GNUTranslations(io.BytesIO(content))._catalog | {"": "header"}
        for content in (path.with_suffix(".mo").read_bytes(), mo_buffer.getvalue())
    )
    assert compiled == expected, FAILURE_HINT
    for message in catalog:
        if message.id and not message.pluralizable:
            source_placeholders, translated_placeholders = (
                set(re.findall(r"%\(\w+\)s|{\w+}", s)) for s in (message.id, message.string)
            )
            assert source_placeholders == translated_placeholders, message.id


def test_language_selection_overrides_accept_language_header(db, client):
    dutch_headers = {"Accept-Language": "tr, nl-BE;q=0.8, en;q=0.5"}
    assertContains(client.get("/", headers=dutch_headers), "Zeg het hardop")
    assertContains(client.get("/", headers={"Accept-Language": "tr"}), "Say it out loud")
    response = client.post("/language/", {"language": "en", "next": "/nl/test/"})
    assert response.url == "/nl/test/"
    assertContains(client.get("/", headers=dutch_headers), '<html lang="en">')


def feed_excess_audio():
    Scorer(pronounce("ja", "nl"), "nl", 8000).feed(np.zeros(8001 * MAX_AUDIO_SECONDS, np.float32))


@pytest.mark.parametrize(
    ("trigger_error", "expected_text"),
    [
        (lambda: pronounce("", "nl"), "geen woorden"),
        (lambda: pronounce("?", "nl"), "geen woorden"),
        (lambda: pronounce("a" * (MAX_TEXT_CHARACTERS + 1), "nl"), "langer dan 5000 tekens"),
        (lambda: pronounce("ж", "nl"), "de letter ж"),
        (lambda: Scorer([], "nl", 7), "is 7 Hz"),
        (feed_excess_audio, "langer dan 6 minuten"),
        (lambda: score_file(io.BytesIO(), [], "nl", "id"), "geen geluid"),
        (lambda: score_file(io.BytesIO(b"text"), [], "nl", "id"), "geen opname"),
    ],
)
def test_translate_input_error_returns_dutch_message(trigger_error, expected_text):
    with pytest.raises(InputError) as error_info:
        trigger_error()
    with translation.override("nl"):
        assert expected_text in translate_input_error(error_info.value)
