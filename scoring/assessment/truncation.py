"""Detects a recording that starts after the reading has begun, and the words that this affects."""

from dataclasses import replace

from scoring.decoding.alignment import Alignment
from scoring.models.base import AcousticOutput

# A word that is aligned within this many frames of the recording's start may lack its beginning.
_MAX_TRUNCATED_START_FRAMES = 5
# The end of a truncated word can be aligned as silence or noise, for up to this many frames.
_MAX_REMAINDER_FRAMES = 50
# With more leading words absent than this, they count as omitted, so that skipping is penalized.
_MAX_UNRECORDED_WORDS = 2


def count_truncated_words(alignment: Alignment, output: AcousticOutput) -> int:
    """Return the number of leading prompt words that were partly or wholly not recorded.

    A word that the reader repeats later is not truncated, because its last occurrence is scored.
    """
    first_word, *later_words = alignment.scored_words
    if (
        not output.starts_above_background
        or first_word.index > _MAX_UNRECORDED_WORDS
        or first_word.start > _MAX_REMAINDER_FRAMES
    ):
        return 0
    if first_word.start > _MAX_TRUNCATED_START_FRAMES:
        return first_word.index
    # The end of a truncated word can be aligned as an earlier word, which leaves a gap after that.
    if later_words and later_words[0].index <= _MAX_UNRECORDED_WORDS + 1:
        return later_words[0].index
    return first_word.index + 1


def remove_leading_words(alignment: Alignment, word_count: int) -> Alignment | None:
    """Return `alignment` without the first `word_count` prompt words, or None if none is left."""
    spoken_words = [
        replace(word, index=word.index - word_count)
        for word in alignment.spoken_words
        if word.index >= word_count
    ]
    if not spoken_words:
        return None
    return Alignment(alignment.prompt[word_count:], spoken_words, alignment.path)
