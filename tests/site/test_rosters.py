"""Tests roster import from common file formats, and the accounts that it creates."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from pytest_django.asserts import assertContains, assertNotContains

from practice.accounts.models import User
from practice.classes.credentials import get_unused_cards
from scoring.tables import write_xlsx

NAME_PARTS = [("Jan", "van der", "Berg"), ("Zeynep", "", "Öztürk"), ("محمد", "", "علي")]
NAMES = [" ".join(filter(None, parts)) for parts in NAME_PARTS]


def build_csv(
    separator=",", header="First name,Prefix,Last name", preamble="", line_separator="\n"
):
    return preamble + line_separator.join(map(separator.join, [header.split(","), *NAME_PARTS]))


ROSTER_FILES = {
    "clean": "\n".join(["name", *NAMES]).encode(),
    "Dutch Excel": build_csv(";", "VOORNAAM,Tussenvoegsel,achternaam").encode("utf-8-sig"),
    "Unicode text": build_csv("\t", line_separator="\r\n").encode("utf-16"),
    "title and empty rows": build_csv(preamble="Klas 2B,,\n\n", line_separator="\n,,\n\n").encode(),
    "Flemish": build_csv("|", "Voornaam,Voorvoegsel,Naam").encode(),
    "decomposed": build_csv().replace("Ö", "O\u0308").encode(),
    "workbook": write_xlsx(["Klas 2B"], [[], ["Roepnaam", "Tussenv.", "Achternaam"], *NAME_PARTS]),
}


@pytest.fixture
def import_roster(school, make_client):
    client, url = make_client(school.other_teacher), f"/classes/{school.other_class.pk}/learners/"

    def preview_and_import(data):
        preview = client.post(url, {"roster": SimpleUploadedFile("class.csv", data)})
        if "roster" in preview.context:
            client.post(f"{url}import/", {"roster": preview.context["roster"]})
        return preview

    return preview_and_import


def get_member_names(school):
    return sorted(learner.name for learner in school.other_class.learners)


@pytest.mark.parametrize("file_format", ROSTER_FILES)
def test_import_creates_same_members_for_every_format_and_is_idempotent(
    school, import_roster, file_format
):
    import_roster(ROSTER_FILES[file_format])
    assert get_member_names(school) == NAMES
    assertContains(import_roster(ROSTER_FILES["clean"]), "nobody new")
    assert get_member_names(school) == NAMES


def test_import_skips_and_reports_names_corrupted_by_cp1252(school, import_roster):
    assertContains(
        import_roster(build_csv(";").encode("cp1252", "replace")), "Row 4, <bdi>???? ???</bdi>"
    )
    assert get_member_names(school) == NAMES[:2]


@pytest.mark.parametrize(
    ("data", "expected_error"),
    [
        (b"Jan\nPiet", "No row of headings"),
        (b"name\n\n", "no names under them"),
        (b"name,Name\na,b", "two columns for name"),
        (b"PK\x03\x04 broken", "protected or damaged"),
        (b"name\n" + b"Jan\n" * 501, "at most 500"),
        (b"name\n" + b" " * 6_000_000, "too large"),
        (b"name,username\n,jan", "no name"),
        (b"name,username\nJan,j a n", "only letters"),
        (b"name,username\nJan,LEARNER", "username is taken"),
        (b"name,username\nJan,teacher", "username is taken"),
    ],
    ids=range(10),
)
def test_import_reports_invalid_file_or_row(school, import_roster, data, expected_error):
    assertContains(import_roster(data), expected_error)
    assert get_member_names(school) == []


def test_import_distinguishes_identical_names_by_student_number(school, import_roster):
    assertContains(import_roster(b"name\nJan\njan"), "The same as row 2")
    for rows in (b"Jan;1001\nJan;1002", b"Jan;1.001\nJan;1002,0\nTotaal;2003"):
        import_roster(b"naam;leerlingnummer\n" + rows)
        assert [user.username for user in school.other_class.learners] == ["jan", "jan2"]


def test_card_password_is_valid_and_hidden_after_first_login(
    school, import_roster, client, make_client
):
    import_roster(b"name\n<b>Jan</b>")
    ((jan, password),) = get_unused_cards(school.other_class, school.other_teacher)
    teacher, url = (
        make_client(school.other_teacher),
        f"/classes/{school.other_class.pk}/learners/cards/",
    )
    assertContains(teacher.get(url), password)
    assertNotContains(teacher.get(url), "<b>Jan")
    assert client.login(username=jan.username, password=password)
    assert User.objects.get(pk=jan.pk).password != jan.password
    assertNotContains(teacher.get(url), password)


def test_import_of_300_rows_uses_at_most_35_queries(
    school, import_roster, django_assert_max_num_queries
):
    with django_assert_max_num_queries(35):
        import_roster(("name\n" + "".join(f"Learner {n}\n" for n in range(300))).encode())
    assert len(get_member_names(school)) == 300


def test_import_reports_second_row_for_same_learner(school, import_roster):
    import_roster(b"name\nJan")
    assertContains(import_roster(b"name,username\nJan,\nJohannes,jan"), "An earlier row")
    assert get_member_names(school) == ["Jan"]
