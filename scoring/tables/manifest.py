"""Manifests: tables that list recordings with their languages and texts."""

from dataclasses import dataclass
from pathlib import Path

from scoring.errors import InputError
from scoring.tables.reader import HeaderSpec, TableRow, read_table_file
from scoring.text import Word, build_words_from_phones, pronounce

_HEADER_SPEC = HeaderSpec(required=("id", "audio", "language", "text"), optional=("phones",))


@dataclass(frozen=True)
class ManifestRow:
    """One recording of a manifest, indexed by column name. An absent column gives ""."""

    cells: dict[str, str]
    directory: Path
    """The manifest's directory, against which the `audio` column is resolved."""
    error: str | None = None
    """The row's validation message. `build_words` raises it later, so other rows stay usable."""

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    @property
    def audio_path(self) -> Path:
        return self.directory / self["audio"]

    @property
    def language(self) -> str:
        return self["language"].lower()

    def build_words(self) -> list[Word]:
        """Return the words of the row's `text`, pronounced as in its `phones` if it has any."""
        if self.error:
            raise InputError(self.error)
        if self["phones"]:
            return build_words_from_phones(self["text"], self["phones"], self.language)
        return pronounce(self["text"], self.language)


def read_manifest(path: Path) -> list[ManifestRow]:
    """Read the manifest at `path`. An unreadable or empty manifest raises InputError."""
    rows = read_table_file(path, _HEADER_SPEC)
    if not rows:
        raise InputError(f"{path} has a header row but no recordings.")
    return [ManifestRow(row.cells, path.parent, _get_row_error(row)) for row in rows]


def _get_row_error(row: TableRow) -> str | None:
    empty_cell_errors = (
        f"The row has no {column}." for column in _HEADER_SPEC.required[1:] if not row[column]
    )
    error = row.error or next(empty_cell_errors, None)
    return error and f"Line {row.line}: {error}"
