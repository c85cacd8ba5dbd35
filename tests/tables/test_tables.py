"""Tests of reading and writing CSV files and .xlsx workbooks."""

import io
import zipfile

import openpyxl
import pytest

from scoring.errors import InputError
from scoring.tables import HeaderSpec, read_table, write_csv, write_xlsx
from scoring.tables.reader import MAX_ROWS

HEADER_SPEC = HeaderSpec(("id", "full_name"), aliases={"full_name": ["Naam", "name"]})
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def read_rows(data, header_spec=HEADER_SPEC, **options):
    rows = read_table(data.encode() if isinstance(data, str) else data, header_spec, **options)
    return [(row.line, row["id"], row["full_name"]) for row in rows]


def build_workbook(*sheets):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    workbook.save(file)
    return file.getvalue()


def build_edited_workbook(edit_xml):
    source = zipfile.ZipFile(io.BytesIO(write_xlsx(["id", "name"], [["1", "Zoë"]])))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(
                name, edit_xml(source.read(name)) if "sheet1" in name else source.read(name)
            )
    return file.getvalue()


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("delimiter", "\t,;|")
def test_read_table_detects_delimiter_and_encoding(delimiter, encoding):
    text = (
        'Klas 2, groep B\r\n\r\n ID ~Full  Name~\r\n1~ é €5\r\n~~\r\n2~"Zoë ~ ’t\r\nHart"\r\n3~Jo'
    )
    assert read_rows(text.replace("~", delimiter).encode(encoding)) == [
        (4, "1", "é €5"),
        (6, "2", f"Zoë {delimiter} ’t\nHart"),
        (8, "3", "Jo"),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sep=:\nid:naam\n1:a,b", [(3, "1", "a,b")]),
        ("id,naam\n1,a\nid,naam\n2,b", [(2, "1", "a"), (4, "2", "b")]),
        ("id,naam,full_name\n1,a,b", [(2, "1", "b")]),
        ('id;"full\nname"\n1;a', [(3, "1", "a")]),
        ('id, naam\n1, "a, b"', [(2, "1", "a, b")]),
        ('id,naam\n1,"a\nb, c, d"\n2,e', [(2, "1", "a\nb, c, d"), (4, "2", "e")]),
        ('id\tnaam\n1\ta"\n2\tHij zei "ja"', [(2, "1", 'a"'), (3, "2", 'Hij zei "ja"')]),
        ('id\tnaam\n1\t"""Ja,"" zei hij"', [(2, "1", '"Ja," zei hij')]),
        ('"Klas 2\n"A" en "B"\nid,naam\n1,a', [(4, "1", "a")]),
    ],
)
def test_read_table_parses_headers_and_valid_quoting(text, expected):
    assert read_rows(text) == expected


@pytest.mark.parametrize(
    ("text", "line"),
    [
        pytest.param('id\tnaam\n1\t"a\n2\tb', 2, id="unclosed"),
        pytest.param('id,naam\n1,"a\n' + "2,b\n" * 50_000, 2, id="unclosed in large file"),
        pytest.param('id,naam,"note\n1,a,b', 1, id="unclosed in header"),
        pytest.param('id,naam\n1,"a\n2,"b"', 2, id="unclosed before quoted cell"),
        pytest.param('id\tnaam\n1\t"Ja," zei hij', 2, id="text after closing quote"),
        pytest.param('Klas 2\nid,naam\n1,"a\nb"\n\n2,"c', 6, id="after title and multi-line cell"),
        pytest.param('id,naam\n1,"a\n2,b\n3,c"', 2, id="pair encloses rows"),
        pytest.param('id,naam\n1,"a\n' + "2,b\n" * 200 + '3,c"', 2, id="distant pair"),
        pytest.param('id, naam\n1, "a\n2, b"', 2, id="pair with spaced delimiters"),
        pytest.param('id,naam,x,y\n1,"a\n2,b"', 2, id="pair in short rows"),
        pytest.param('id;naam;klas\n1;a;2B\n2;b;"\n3;c;"', 3, id="ditto marks"),
    ],
)
def test_read_table_names_line_of_ambiguous_quote(text, line):
    with pytest.raises(InputError, match=f"^roster .* on line {line} ") as raised:
        read_rows(text, name="roster")
    assert (raised.value.code, raised.value.params) == ("csv_quoting_invalid", {"line": line})


def test_read_table_rejects_quote_pair_around_single_column_rows():
    with pytest.raises(InputError, match=r"on line 3 .*up to line 5"):
        read_rows('full_name\nJo\n"Jan\nPiet\nKlaas"\nZoë', HeaderSpec(("full_name",)))


def test_read_table_prefers_utf8_for_short_list_of_names():
    rows = read_rows("full_name\né €5\nIoana Țurcanu\n", HeaderSpec(("full_name",)))
    assert [name for _, _, name in rows] == ["é €5", "Ioana Țurcanu"]


def test_read_table_keeps_commas_in_single_column():
    header_spec = HeaderSpec(("full_name",), aliases=HEADER_SPEC.aliases)
    assert read_rows("Naam\nVries, Jan de", header_spec) == [(2, "", "Vries, Jan de")]
    assert read_rows("klas;Naam\n2;Vries, Jan de", header_spec) == [(2, "", "Vries, Jan de")]


def test_read_table_sets_error_on_invalid_rows():
    rows = read_table(b"id,name\n1,a,b\n2,a\0\n3,a,,", HEADER_SPEC)
    assert "more cells" in rows[0].error and "null byte" in rows[1].error
    assert rows[2].error is None


def test_read_table_finds_header_in_later_worksheet():
    data = build_workbook(
        [["Notes"]], [["Klas 2"], [], [None, "ID", "Naam"], [None, 7.0, 0.1 + 0.2]]
    )
    assert read_rows(data) == [(4, "7", "0.3")]


@pytest.mark.parametrize(
    ("build_data", "message"),
    [
        (lambda: b"", "no header row with the columns id, full_name"),
        (lambda: bytes(range(256)), "no header row"),
        (lambda: b"Class 2\nid;age\n1;12\n", "missing required columns: full_name"),
        (lambda: write_xlsx(["Naam", "age"], []), "missing required columns: id"),
        (lambda: b"id,name,Name\n", "more than one column for full_name"),
        (lambda: b"id,name\n" + b"\n" * MAX_ROWS, "more than 500,000 rows"),
        (lambda: b"x" * (2**20 + 1), "more than 1 MB"),
        (lambda: b"\xd0\xcf\x11\xe0", "old or protected"),
        (lambda: write_xlsx(["id"], [])[:-30], "not a readable"),
        (lambda: build_edited_workbook(lambda xml: xml[:-40]), "not a readable"),
        (
            lambda: build_edited_workbook(lambda xml: b'<!DOCTYPE a [<!ENTITY a "a">]>' + xml),
            "not a readable",
        ),
        (lambda: build_edited_workbook(lambda xml: xml + b" " * 2**21), "more than 1 MB"),
        (lambda: build_edited_workbook(lambda xml: xml.replace(b'"B2"', b'"XFD2"')), "256 columns"),
    ],
)
def test_read_table_rejects_invalid_file(build_data, message):
    with pytest.raises(InputError, match=f"^roster .*{message}"):
        read_rows(build_data(), name="roster", max_bytes=2**20)


TEXTS = ["=1+1", "+31 6", "-x", "@A1", 'Zoë; Jo, \'t "Hart"', "two\nlines", "007", "a;=1"]


@pytest.mark.parametrize(
    "write_table", [write_csv, write_xlsx, lambda *table: write_csv(*table, decimal_comma=True)]
)
def test_read_table_round_trips_written_text(write_table):
    rows = read_rows(write_table(["id", "name"], list(enumerate(TEXTS))))
    assert [row[1:] for row in rows] == [(str(index), text) for index, text in enumerate(TEXTS)]


def test_write_csv_and_write_xlsx_escape_formulas():
    row = ["=1+1", "\t@x", -1.5, None, "a\x1b"]
    assert (
        write_csv(["é"], [row]).decode() == '\ufeff"é"\r\n"\'=1+1","\'\t@x","-1.5","","a\x1b"\r\n'
    )
    assert ';"-1,5";' in write_csv([], [row], decimal_comma=True).decode()
    cells = openpyxl.load_workbook(io.BytesIO(write_xlsx(["a"], [row]))).active[2]
    assert [cell.value for cell in cells] == [*row[:4], "a\ufffd"]
    assert [cell.data_type for cell in cells[:3]] == ["s", "s", "n"]
