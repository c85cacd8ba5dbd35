"""Reading and writing of CSV files and .xlsx workbooks."""

from scoring.tables.reader import (
    MEGABYTE,
    HeaderSpec,
    TableRow,
    decode_text,
    read_table,
    read_table_file,
)
from scoring.tables.writer import Cell, stream_csv, stream_xlsx, write_csv, write_xlsx

__all__ = [
    "MEGABYTE",
    "Cell",
    "HeaderSpec",
    "TableRow",
    "decode_text",
    "read_table",
    "read_table_file",
    "stream_csv",
    "stream_xlsx",
    "write_csv",
    "write_xlsx",
]
