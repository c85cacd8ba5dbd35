"""Immutable types for the practice content of one language."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["A1", "A2", "B1", "B2"]
LEVELS: tuple[Level, ...] = ("A1", "A2", "B1", "B2")
LocalizedText = dict[str, str]
"""A message by interface language code: "en" and "nl"."""


@dataclass(frozen=True)
class LibraryText:
    """A sentence or passage with its CEFR level."""

    text: str
    level: Level
    topic: str
    """A key of `Content.topics`."""
    title: str = ""
    """A passage's title, in the language of `text`. Empty for a sentence."""


@dataclass(frozen=True)
class Drill:
    """The minimal pairs for one phone contrast."""

    slug: str
    phones: tuple[str, str]
    """The contrasting phone in each pair's first and second word, or "" if the word omits it."""
    pairs: tuple[tuple[str, str], ...]
    advice: LocalizedText


@dataclass(frozen=True)
class PhoneInfo:
    """A phone's description for learners: its spelling, an example word and an articulation tip."""

    phone: str
    spelling: str
    example: str
    example_parts: tuple[str, str, str]
    """`example` split into the letters before the phone, of the phone and after it."""
    tip: LocalizedText


@dataclass(frozen=True)
class Content:
    """All library texts, drills and tips of one language."""

    topics: dict[str, LocalizedText]
    sentences: tuple[LibraryText, ...]
    passages: tuple[LibraryText, ...]
    test_sets: tuple[tuple[str, ...], tuple[str, ...]]
    drills: tuple[Drill, ...]
    sounds: dict[str, PhoneInfo]
    confusion_tips: dict[tuple[str, str], LocalizedText]
    """Tips by (expected phone, recognized phone). The recognized phone is "" for a deletion."""

    def tip(self, expected: str, heard: str | None) -> LocalizedText:
        """Return the tip for saying `heard` instead of `expected`, else the tip for `expected`.

        `heard` is the recognized phone: "" for a deletion, and None if it is unknown.
        """
        if heard is not None and (expected, heard) in self.confusion_tips:
            return self.confusion_tips[expected, heard]
        return self.sounds[expected].tip
