"""Cell formatting, and apostrophe escaping of text that a spreadsheet would run as a formula."""

import re

FORMULA_PREFIX = re.compile(r"\s*[=+\-@]")


def format_cell(value: object) -> str:
    """Return `value` as text: "" for None, and 15 significant digits for a float, as in Excel."""
    if value is None:
        return ""
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def escape_formula(cell: str) -> str:
    """Prefix `cell` with an apostrophe if it starts with `=`, `+`, `-` or `@`."""
    return f"'{cell}" if FORMULA_PREFIX.match(cell) else cell


def unescape_formula(cell: str) -> str:
    """Remove the apostrophe that `escape_formula` adds."""
    return cell[1:] if cell[:1] == "'" and FORMULA_PREFIX.match(cell, 1) else cell
