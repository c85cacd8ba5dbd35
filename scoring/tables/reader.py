"""Reads CSV files and .xlsx workbooks, detecting the encoding, delimiter and header row."""

import csv
import io
import math
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from scoring.errors import InputError
from scoring.tables.cells import format_cell, unescape_formula

MEGABYTE = 2**20
MAX_BYTES = 50 * MEGABYTE
MAX_ROWS = 500_000
MAX_SHEET_COLUMNS = 256

_DEFAULT_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_UTF16_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be"]
_DELIMITERS = "\t,;|"
_MAX_HEADER_LINE = 100
_XLSX_SIGNATURE, _XLS_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

# A table record: the 1-based line or sheet row on which it starts, and its cells.
_Record = tuple[int, list[str]]


@dataclass(frozen=True)
class HeaderSpec:
    """The lowercase column names that identify a table's header row."""

    required: Sequence[str]
    one_of: Sequence[str] = ()
    optional: Sequence[str] = ()
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Alternative headings by column name. They apply only if the header lacks that name."""

    def normalize_names(self, cells: Sequence[str]) -> list[str]:
        """Return the column name for each cell, with aliases resolved."""
        names = [_normalize_heading(cell) for cell in cells]
        for name, aliases in self.aliases.items():
            headings = map(_normalize_heading, (name, *aliases))
            if present := [heading for heading in headings if heading in names]:
                names = [name if other == present[0] else other for other in names]
        return names

    def list_missing_columns(self, names: Sequence[str]) -> list[str]:
        """Describe each required column that is absent from `names`."""
        missing = [name for name in self.required if name not in names]
        if self.one_of and set(self.one_of).isdisjoint(names):
            missing.append(f"one or more of {', '.join(self.one_of)}")
        return missing

    def match_header(self, cells: Sequence[str]) -> list[str] | None:
        """Return the column names if `cells` is the header row, or else None."""
        names = self.normalize_names(cells)
        if self.list_missing_columns(names):
            return None
        for name in (*self.required, *self.one_of, *self.optional):
            if names.count(name) > 1:
                raise InputError(
                    f"has more than one column for {name}. Keep one.",
                    code="duplicate_column",
                    column=name,
                )
        while names and not names[-1]:
            names.pop()
        return names

    def __str__(self) -> str:
        alternatives = self.list_missing_columns(self.required)
        return " and ".join(filter(None, [", ".join(self.required), *alternatives]))


@dataclass(frozen=True)
class TableRow:
    """A data row, indexed by column name. An absent column gives ""."""

    line: int
    """The 1-based line or sheet row on which the row starts."""
    cells: dict[str, str]
    error: str | None = None
    """Why the row is invalid. It is stored, not raised, so that the other rows remain usable."""

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


def read_table(
    data: bytes, header_spec: HeaderSpec, *, name: str = "The file", max_bytes: int = MAX_BYTES
) -> list[TableRow]:
    """Return the non-empty rows below the header row of a CSV file or an .xlsx workbook.

    `name` starts the message of an InputError. `max_bytes` also limits the decompressed size.
    """
    try:
        _check_size(len(data), max_bytes)
        if data.startswith(_XLS_SIGNATURE):
            raise InputError(
                "is an old or protected workbook. Save it as plain .xlsx or CSV.",
                code="workbook_unreadable",
            )
        if data.startswith(_XLSX_SIGNATURE):
            return _read_workbook(data, header_spec, max_bytes)
        return _read_csv(data, header_spec)
    except InputError as error:
        raise InputError(f"{name} {error}", code=error.code, **error.params) from error


def read_table_file(path: Path, header_spec: HeaderSpec) -> list[TableRow]:
    """Call `read_table` on the file at `path`. An unreadable file raises InputError."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}.") from error
    return read_table(data, header_spec, name=str(path))


def decode_text(data: bytes) -> str:
    """Decode `data` as UTF-8, UTF-16 or Windows-1252. Return "" if none of them applies."""
    encodings = _UTF16_ENCODINGS if b"\0" in data[:4] else _DEFAULT_ENCODINGS
    matches = from_bytes(data, cp_isolation=encodings, threshold=math.inf)
    # Valid UTF-8 takes precedence: for a short list of names such as "Țurcanu", charset_normalizer
    # can rank the Windows-1252 decoding higher, which corrupts the names.
    utf8_matches = (match for match in matches if match.encoding == "utf_8")
    return str(next(utf8_matches, matches.best()) or "")


def _normalize_heading(cell: str) -> str:
    return " ".join(cell.replace("_", " ").split()).strip('"\ufeff').casefold().replace(" ", "_")


def _check_size(byte_count: int, max_bytes: int) -> None:
    if byte_count > max_bytes:
        raise InputError(
            f"holds more than {max_bytes / MEGABYTE:g} MB. Split it up.", code="table_too_large"
        )


def _check_row_count(row_count: int) -> None:
    if row_count > MAX_ROWS:
        raise InputError(f"has more than {MAX_ROWS:,} rows. Split it up.", code="table_too_large")


def _make_header_error(header_spec: HeaderSpec, missing: Sequence[str]) -> InputError:
    """Build the error for a table whose best candidate header row lacks the columns `missing`."""
    if missing == header_spec.list_missing_columns([]):
        message = f"has no header row with the columns {header_spec}."
    else:
        message = f"is missing required columns: {', '.join(missing)}."
    return InputError(message, code="header_missing")


def _update_missing(header_spec: HeaderSpec, missing: list[str], cells: Sequence[str]) -> list[str]:
    """Return the shorter list: `missing`, or the required columns absent from the row `cells`.

    The caller thus tracks the row that is closest to a valid header, for its error message.
    """
    names = header_spec.normalize_names(cells)
    return min(missing, header_spec.list_missing_columns(names), key=len)


def _build_rows(
    records: Iterable[_Record], header: list[str], names: list[str], delimiter: str | None = None
) -> list[TableRow]:
    """Convert `records` to rows. `delimiter` is None for a workbook, which may have extra cells."""
    rows = []
    for line, record in records:
        cells = [unescape_formula(cell.strip()) for cell in record]
        # Skip empty rows, and the repeated header rows of concatenated files.
        if not any(cells) or record == header:
            continue
        error = None
        if delimiter and any(cells[len(names) :]):
            error = (
                f"The row has more cells than the header. Quote a cell that holds {delimiter!r}."
            )
        elif "\0" in "".join(cells):
            error = "The row holds a null byte."
        rows.append(TableRow(line, dict(zip(names, cells, strict=False)), error))
    return rows


def _read_csv(data: bytes, header_spec: HeaderSpec) -> list[TableRow]:
    lines = list(islice(io.StringIO(decode_text(data), newline=None), MAX_ROWS + 1))
    _check_row_count(len(lines))
    directive = re.match(r'"?sep=(.)', lines[0], re.IGNORECASE) if lines else None
    delimiters = directive[1] if directive and directive[1] not in '" ' else _DELIMITERS
    missing = header_spec.list_missing_columns([])
    for start in range(min(len(lines), _MAX_HEADER_LINE)):
        # If only one column is required, the header can match with several delimiters, so try the
        # delimiter that is most frequent in the line first.
        for delimiter in sorted(delimiters, key=lines[start].count, reverse=True):
            header = _parse_header_candidate(lines[start : start + _MAX_HEADER_LINE], delimiter)
            if names := header_spec.match_header(header):
                records = _iter_csv_records(lines, start, delimiter, len(names))
                return _build_rows(records, header, names, delimiter)
            missing = _update_missing(header_spec, missing, header)
    raise _make_header_error(header_spec, missing)


def _parse_header_candidate(lines: Sequence[str], delimiter: str) -> list[str]:
    """Parse the first record of `lines` leniently, because a title line need not be valid CSV."""
    try:
        return next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []


def _iter_csv_records(
    lines: Sequence[str], header_index: int, delimiter: str, column_count: int
) -> Iterator[_Record]:
    """Yield the records from `lines[header_index]` on. Raise InputError for invalid quoting.

    Two unmatched quotes on different lines are valid CSV: one cell that contains the rows between
    them. A multi-line cell with a row's number of delimiters is therefore rejected as ambiguous.
    """
    # When counting delimiters inside a cell, ignore one that is followed by a space, as in ordinary
    # prose, unless the header row also has spaces after its delimiters.
    lookahead = "" if f"{delimiter} " in lines[header_index] else "(?! )"
    find_delimiters = re.compile(re.escape(delimiter) + lookahead).findall
    reader = csv.reader(
        lines[header_index:], delimiter=delimiter, skipinitialspace=True, strict=True
    )
    line = header_index + 1
    try:
        for cells in reader:
            row_delimiter_count = min(column_count - 1, max(len(cells) - 1, 1))
            for cell in cells:
                if "\n" in cell and len(find_delimiters(cell)) >= row_delimiter_count:
                    last_line = header_index + reader.line_num
                    raise csv.Error(f"a quoted cell seems to contain rows, up to line {last_line}")
            yield line, cells
            line = header_index + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"has invalid or ambiguous quoting in the row on line {line} ({error}). Remove the "
            'quote, or enclose the whole cell in quotes and write each " inside it as "".',
            code="csv_quoting_invalid",
            line=line,
        ) from error


def _read_workbook(data: bytes, header_spec: HeaderSpec, max_bytes: int) -> list[TableRow]:
    """Return the rows of the first worksheet that has a matching header row."""
    from openpyxl import load_workbook

    missing = header_spec.list_missing_columns([])
    try:
        # Reject a zip bomb by the archive's declared sizes. Checking those is sufficient, because
        # `zipfile` never decompresses beyond them.
        entries = zipfile.ZipFile(io.BytesIO(data)).infolist()
        _check_size(sum(entry.file_size for entry in entries), max_bytes)
        with warnings.catch_warnings(action="ignore"):
            for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
                # Ignore the sheet's declared dimensions, which some programs write incorrectly.
                sheet.reset_dimensions()
                records = _iter_sheet_records(sheet.iter_rows(values_only=True))
                for line, header in records:
                    if names := header_spec.match_header(header):
                        return _build_rows(records, header, names)
                    missing = _update_missing(header_spec, missing, header)
                    if line >= _MAX_HEADER_LINE:
                        break
    except InputError:
        raise
    except Exception as error:  # openpyxl raises many exception types for a corrupt workbook.
        raise InputError(
            "is not a readable .xlsx workbook. Save it again, or as CSV.",
            code="workbook_unreadable",
        ) from error
    raise _make_header_error(header_spec, missing)


def _iter_sheet_records(rows: Iterable[Sequence[object]]) -> Iterator[_Record]:
    for line, values in enumerate(rows, 1):
        _check_row_count(line)
        if len(values) > MAX_SHEET_COLUMNS:
            raise InputError(
                f"has more than {MAX_SHEET_COLUMNS} columns in row {line}.",
                code="too_many_columns",
                limit=MAX_SHEET_COLUMNS,
            )
        yield line, [format_cell(value) for value in values]
