"""Parsing of rosters in CSV or xlsx, as exported by school software or saved by a teacher."""

import re
import unicodedata
from dataclasses import dataclass

from django.contrib.auth.validators import UnicodeUsernameValidator
from django.utils.translation import gettext as _

from practice.classes.models import MAX_LEARNERS
from practice.core.input_errors import translate_input_error
from scoring.errors import InputError
from scoring.tables import MEGABYTE, HeaderSpec, TableRow, read_table

MAX_ROSTER_BYTES = 5 * MEGABYTE
_MAX_CELL_LENGTH = 150
_COLUMN_ALIASES = {
    "name": "full name, student name, naam, volledige naam, naam leerling, leerlingnaam, "
    "learner, pupil, student, leerling, cursist, deelnemer",
    "first_name": "roepnaam, voornaam, voornamen, firstname, first-name, given name, forename",
    "infix": "tussenvoegsel, tussenvoegsels, tussenvoegsel(s), tussenv., tussenv, tv, "
    "voorvoegsel, voorvoegsels, prefix, middle name",
    "last_name": "achternaam, familienaam, lastname, last-name, surname, family name",
    "username": "user name, gebruikersnaam, inlognaam, login",
    "student_number": "student id, leerlingnummer, leerlingnr, studentnummer, "
    "cursistnummer, stamnummer, stamnr, email, e-mail, email address, e-mail address, e-mailadres",
}
_HEADER_SPEC = HeaderSpec(
    required=(),
    one_of=("name", "first_name", "last_name"),
    optional=("infix", "username", "student_number"),
    aliases={column: aliases.split(", ") for column, aliases in _COLUMN_ALIASES.items()},
)
_TOTAL_ROW_PATTERN = re.compile(r"(total|totaal|aantal)\b.*", re.IGNORECASE)
_REPLACEMENT_CHARACTER_PATTERN = re.compile("[?\ufffd]")


@dataclass(frozen=True)
class RosterEntry:
    """One roster row. `error` is a translated message, and is empty for a valid row."""

    line: int
    name: str
    username: str = ""
    student_number: str = ""
    error: str = ""

    @property
    def key(self) -> str:
        return (self.student_number or self.username).lower()


def parse_roster(data: bytes) -> list[RosterEntry]:
    """Return an entry per row of `data`. Raise a translated InputError if the file is unusable."""
    try:
        rows = read_table(data, _HEADER_SPEC, max_bytes=MAX_ROSTER_BYTES)
    except InputError as error:
        raise InputError(translate_input_error(error)) from error
    if not rows:
        raise InputError(_("The file has headings, but no names under them."))
    if len(rows) > MAX_LEARNERS:
        raise InputError(_("A class holds at most %(limit)s learners.") % {"limit": MAX_LEARNERS})
    return [_parse_entry(row) for row in rows]


def _parse_entry(row: TableRow) -> RosterEntry:
    name = _parse_full_name(row)
    username = unicodedata.normalize("NFKC", _normalize_cell(row["username"]))
    student_number = _normalize_student_number(row["student_number"])
    error = ""
    if row.error or any(
        unicodedata.category(character) == "Cc" for character in name + student_number
    ):
        error = _("The row does not fit the headings. Put quotes around a name with a comma.")
    elif _REPLACEMENT_CHARACTER_PATTERN.search(name):
        error = _("Letters were lost when the file was saved. Save it as xlsx or CSV UTF-8.")
    elif not any(map(str.isalpha, name)) or _TOTAL_ROW_PATTERN.fullmatch(name):
        error = _("The row has no name.")
    elif max(len(name), len(username), len(student_number)) > _MAX_CELL_LENGTH:
        error = _("A cell is longer than %(limit)s characters.") % {"limit": _MAX_CELL_LENGTH}
    elif username and not re.match(UnicodeUsernameValidator.regex, username):
        error = _("A username holds only letters, digits and @ . + - _")
    return RosterEntry(
        row.line,
        name[:_MAX_CELL_LENGTH],
        username[:_MAX_CELL_LENGTH],
        student_number[:_MAX_CELL_LENGTH],
        error,
    )


def _parse_full_name(row: TableRow) -> str:
    name, first, infix, last = (
        _normalize_cell(row[column]) for column in ("name", "first_name", "infix", "last_name")
    )
    if first and last:
        return _normalize_cell(f"{first} {infix} {last}")
    # A roster's "name" column may hold only the surname (next to a first-name column) or only the
    # first name (next to a surname column). Add the name parts that it does not already contain.
    padded = f" {name.replace(',', ' ')} "
    missing_parts = [part if f" {part} " not in padded else "" for part in (first, infix, last)]
    parts = [name, *missing_parts] if last else [*missing_parts, name]
    return _normalize_cell(" ".join(parts))


def _normalize_student_number(cell: str) -> str:
    """Strip spreadsheet number formatting from `cell`.

    Return "" if the digits are lost, as in an error value or scientific notation.
    """
    student_number = unicodedata.normalize("NFKC", _normalize_cell(cell))
    if re.fullmatch(r"#.*|nan|[\d.,]+e\+\d+", student_number, re.IGNORECASE):
        return ""
    if re.fullmatch(r"[\d., ]+", student_number):
        return re.sub(r"[.,]00?$|[., ]", "", student_number).lstrip("0") or "0"
    return student_number


def _normalize_cell(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).replace("\u200b", "").split())
