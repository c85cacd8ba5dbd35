"""Writes CSV files and .xlsx workbooks in which no text cell is evaluated as a formula."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import IO, Any

from scoring.tables.cells import FORMULA_PREFIX, escape_formula, format_cell

# Excel's row limit per worksheet, minus the header row.
MAX_SHEET_ROWS = 2**20 - 1
_INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

Cell = str | int | float | None
Rows = Iterable[Sequence[Cell]]


def stream_csv(file: IO[bytes], rows: Rows, *, decimal_comma: bool = False) -> None:
    """Write `rows`, header first, to `file` as UTF-8 CSV.

    `decimal_comma` selects the format of Dutch Excel: decimal commas and semicolon delimiters.
    """

    def serialize_cell(cell: Cell) -> str:
        if isinstance(cell, str):
            return escape_formula(cell)
        return format_cell(cell).replace(".", "," if decimal_comma else ".")

    # Without the byte order mark, Excel reads UTF-8 as Windows-1252.
    stream = codecs.getwriter("utf-8-sig")(file, "replace")
    # QUOTE_ALL stops a spreadsheet that expects the other delimiter from splitting a cell on it.
    writer = csv.writer(stream, delimiter=";" if decimal_comma else ",", quoting=csv.QUOTE_ALL)
    writer.writerows(map(serialize_cell, row) for row in rows)


def stream_xlsx(file: IO[bytes], rows: Rows) -> None:
    """Write `rows`, header first, to `file`, starting a new worksheet every `MAX_SHEET_ROWS`."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def build_cell(sheet: Any, value: Cell) -> object:
        if not isinstance(value, str):
            return value
        text = _INVALID_XML_CHARACTER.sub("\ufffd", value)
        has_formula_prefix = bool(FORMULA_PREFIX.match(text))
        # Text that starts with "#" also needs an explicit type: openpyxl stores "#N/A" as an error.
        if not has_formula_prefix and not text.startswith("#"):
            return text or None
        cell = WriteOnlyCell(sheet, text)
        # quotePrefix stops Excel from parsing the text as a formula when a user edits the cell.
        cell.data_type, cell.quotePrefix = "s", has_formula_prefix
        return cell

    def create_sheet() -> Any:
        sheet = workbook.create_sheet()
        sheet.freeze_panes = "A2"
        sheet.append([build_cell(sheet, value) for value in header])
        return sheet

    workbook, rows = Workbook(write_only=True), iter(rows)
    header = next(rows)
    sheet = create_sheet()
    for index, row in enumerate(rows):
        if index and not index % MAX_SHEET_ROWS:
            sheet = create_sheet()
        sheet.append([build_cell(sheet, value) for value in row])
    workbook.save(file)


def write_csv(header: Sequence[str], rows: Rows, *, decimal_comma: bool = False) -> bytes:
    """Return the output of `stream_csv` for `header` and `rows` as bytes."""
    stream_csv(file := io.BytesIO(), [header, *rows], decimal_comma=decimal_comma)
    return file.getvalue()


def write_xlsx(header: Sequence[str], rows: Rows) -> bytes:
    """Return the output of `stream_xlsx` for `header` and `rows` as bytes."""
    stream_xlsx(file := io.BytesIO(), [header, *rows])
    return file.getvalue()
