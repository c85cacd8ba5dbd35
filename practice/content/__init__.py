"""The built-in practice content: sentences, passages, drills, test sets and tips."""

from practice.content.library import (
    LEVELS,
    Content,
    Drill,
    Level,
    LibraryText,
    LocalizedText,
    PhoneInfo,
)
from practice.content.loader import load_content

__all__ = [
    "LEVELS",
    "Content",
    "Drill",
    "Level",
    "LibraryText",
    "LocalizedText",
    "PhoneInfo",
    "load_content",
]
