"""Reads lexicon entries for G2P training and evaluation.

The packaged lexicon is installed with Hardop. Reference lexicons are `<language>-*.tsv` files that
the user supplies.
"""

import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from scoring.text.lexicon import Lexicon
from scoring.text.orthography import Orthography
from scoring.text.phones import AlignedForm

_HOLDOUT_MODULUS = 20


class LexiconEntry(NamedTuple):
    """A lower-case word with one pronunciation, aligned to its letters."""

    word: str
    form: AlignedForm
    irregular_step_count: int
    """Letter-to-phone alignment steps that match no known spelling, as in loanwords or errors."""
    is_name: bool
    """Whether the lexicon capitalizes the word."""
    row_index: int


def is_held_out(word: str) -> bool:
    """Return whether the lower-case `word` is in the 5% of words reserved for evaluation."""
    return zlib.crc32(word.encode()) % _HOLDOUT_MODULUS == 0


def _parse_entries(
    orthography: Orthography, rows: Iterable[tuple[str, str]]
) -> Iterator[LexiconEntry]:
    """Parse (word, transcription) `rows`, skipping acronyms and rows with unknown symbols."""
    alphabet = set(orthography.alphabet)
    for row_index, (headword, transcription) in enumerate(rows):
        word = headword.lower()
        if not word or not alphabet.issuperset(word) or headword[1:] != word[1:]:
            continue
        try:
            form, irregular_step_count = orthography.parse_entry(word, transcription)
        except KeyError:
            continue
        if form.codes:
            yield LexiconEntry(word, form, irregular_step_count, headword != word, row_index)


def read_packaged_entries(orthography: Orthography) -> list[LexiconEntry]:
    """Return the entries of the lexicon that is installed for the language of `orthography`."""
    lexicon = Lexicon(orthography.settings["lexicon_package"])
    return list(
        _parse_entries(orthography, zip(lexicon.words, lexicon.transcriptions, strict=True))
    )


def read_reference_rows(lexicon_directory: Path, language: str) -> dict[str, list[tuple[str, str]]]:
    """Return the (word, transcription) rows of each `<language>-*.tsv` file, by file name."""
    return {
        path.name: [
            (columns[0], columns[1])
            for line in path.read_text("utf-8").splitlines()
            if len(columns := line.split("\t")) > 1
        ]
        for path in sorted(lexicon_directory.glob(f"{language}-*.tsv"))
    }


def read_reference_entries(orthography: Orthography, lexicon_directory: Path) -> list[LexiconEntry]:
    """Return the entries of all lexicons in `lexicon_directory` for `orthography.language`."""
    files = read_reference_rows(lexicon_directory, orthography.language.code)
    return [entry for rows in files.values() for entry in _parse_entries(orthography, rows)]
