"""Parses a language's practice content from the TOML files in this package."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from practice.content.library import LEVELS, Content, Drill, LibraryText, LocalizedText, PhoneInfo
from scoring.language import Language, load_language

_CONTENT_DIRECTORY = Path(__file__).parent
_DELETION_KEY = "dropped"


@cache
def load_content(language_code: str) -> Content:
    """Return the cached content for `language_code`. An unknown code raises InputError."""
    language = load_language(language_code)
    directory = _CONTENT_DIRECTORY / language.code
    first_set, second_set = _read_toml(directory / "test.toml")["sets"]
    phone_entries = _read_toml(directory / "sounds.toml")
    drill_entries = _read_toml(directory / "drills.toml")
    return Content(
        topics=_read_toml(_CONTENT_DIRECTORY / "topics.toml"),
        sentences=_parse_sentences(_read_toml(directory / "sentences.toml")),
        passages=tuple(map(_parse_passage, _read_toml(directory / "passages.toml")["passages"])),
        test_sets=(tuple(first_set), tuple(second_set)),
        drills=tuple(_parse_drill(slug, entry) for slug, entry in drill_entries.items()),
        sounds={
            phone: _parse_phone_info(phone, phone_entries[phone])
            for phone in language.vowels + language.consonants
        },
        confusion_tips=_parse_confusion_tips(_read_toml(directory / "confusions.toml"), language),
    )


def _read_toml(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text("utf-8"))


def _parse_sentences(by_level: dict[str, dict[str, list[str]]]) -> tuple[LibraryText, ...]:
    return tuple(
        LibraryText(text, level, topic)
        for level in LEVELS
        for topic, texts in by_level[level].items()
        for text in texts
    )


def _parse_passage(entry: dict[str, Any]) -> LibraryText:
    text = " ".join(entry["text"].split())
    return LibraryText(text, entry["level"], entry["topic"], entry["title"])


def _parse_drill(slug: str, entry: dict[str, Any]) -> Drill:
    first_phone, second_phone = entry["phones"]
    split_pairs = (pair.split("/") for pair in entry["pairs"])
    pairs = tuple((first_word, second_word) for first_word, second_word in split_pairs)
    return Drill(slug, (first_phone, second_phone), pairs, entry["advice"])


def _parse_phone_info(phone: str, entry: dict[str, Any]) -> PhoneInfo:
    prefix, letters, suffix = re.split(r"[\[\]]", entry["example"])
    return PhoneInfo(
        phone=phone,
        spelling=letters,
        example=prefix + letters + suffix,
        example_parts=(prefix, letters, suffix),
        tip=entry["tip"],
    )


def _parse_confusion_tips(
    by_expected: dict[str, dict[str, LocalizedText]], language: Language
) -> dict[tuple[str, str], LocalizedText]:
    tips = {
        (expected, "" if recognized == _DELETION_KEY else recognized): tip
        for expected, by_recognized in by_expected.items()
        for recognized, tip in by_recognized.items()
    }
    # The scorer cannot distinguish two phones that share an acoustic model, and may report either.
    # So reuse a tip about recognizing one of them for the other, unless that has its own tip.
    for tied_phones in language.shared_models.items():
        for (expected, recognized), tip in list(tips.items()):
            for phone in tied_phones if recognized in tied_phones else ():
                tips.setdefault((expected, phone), tip)
    return tips
