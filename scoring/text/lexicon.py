"""The pronunciation lexicon that a `gruut-lang-*` package installs as an SQLite database."""

import sqlite3
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import numpy as np

TRUSTED_ROWS_FILE = "trusted_rows.npz"


class Lexicon:
    """An in-memory copy of the lexicon in `package`.

    `trusted_rows_path` names a boolean mask with one entry per row, which selects the rows to load.
    """

    def __init__(self, package: str, trusted_rows_path: Path | None = None) -> None:
        spec = find_spec(package)
        if spec is None or spec.origin is None:
            raise ModuleNotFoundError(f"The lexicon package {package} is not installed.")
        uri = (Path(spec.origin).parent / "lexicon.db").as_uri() + "?immutable=1"
        # The table has no index, so it is loaded whole. Fetching each column as one concatenated
        # string is several times faster than fetching rows.
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            words, transcriptions = connection.execute(
                "SELECT group_concat(word, char(10)), group_concat(phonemes, char(10))"
                " FROM word_phonemes"
            ).fetchone()
        self.words: tuple[str, ...] = tuple(words.split("\n"))
        self.transcriptions: tuple[str, ...] = tuple(transcriptions.split("\n"))
        if trusted_rows_path:
            self._filter_rows(trusted_rows_path)
        self._last_row_by_word = dict(zip(self.words, range(len(self.words)), strict=True))

    def _filter_rows(self, mask_path: Path) -> None:
        with np.load(mask_path, allow_pickle=False) as file:
            mask = file["trusted"]
        if len(mask) != len(self.words):
            raise ValueError(
                f"{mask_path} has {len(mask)} entries, but the lexicon has {len(self.words)} rows. "
                "It was built for another version of the lexicon."
            )
        rows = np.flatnonzero(mask).tolist()
        self.words = tuple(self.words[row] for row in rows)
        self.transcriptions = tuple(self.transcriptions[row] for row in rows)

    def get_transcriptions(self, word: str) -> list[str]:
        """Return the transcriptions of lowercase `word`, or else of its capitalized form."""
        if word not in self._last_row_by_word:
            word = word.capitalize()
        last_row = self._last_row_by_word.get(word)
        if last_row is None:
            return []
        first_row = last_row
        while first_row and self.words[first_row - 1] == word:
            first_row -= 1
        return list(self.transcriptions[first_row : last_row + 1])
