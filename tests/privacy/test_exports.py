"""Tests of queued exports and of the personal data archive."""

import io
import json
import zipfile

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse
from openpyxl import load_workbook
from pytest_django.asserts import assertContains

from practice.accounts.models import School
from practice.background import tasks
from practice.background.models import Export
from practice.background.services import delete_exports
from practice.background.tasks import delete_expired_records
from practice.dashboard import spreadsheets
from practice.dashboard.views import exports as class_exports
from practice.privacy import archive
from practice.privacy.services import delete_recording, request_erasure
from practice.prompts.models import Kind, Prompt
from practice.rating.services import delete_round
from practice.rating.views import results
from practice.takes.reviews import save_review
from practice.takes.services import delete_take
from scoring import tables
from tests.api.client import ApiClient
from tests.privacy.takes import add_recorded_take, get_recording_names, get_time_days_ago
from tools.support.rounds import create_started_round, rate_all_tasks

HTMX_REQUEST = {"headers": {"HX-Request": "true"}}


@pytest.fixture
def force_queued_exports(monkeypatch):
    def patch_thresholds():
        monkeypatch.setattr(class_exports, "_MAX_INLINE_ROWS", {"csv": 0, "xlsx": 0})
        monkeypatch.setattr(results, "_MAX_TASKS_FOR_DIRECT_EXPORT", 0)
        monkeypatch.setattr(archive, "_MAX_INLINE_TAKES", 0)

    return patch_thresholds


@pytest.fixture
def export_url(run_tasks, school, force_queued_exports):
    """The status page URL of a newly queued export."""
    school.take = add_recorded_take(school)
    force_queued_exports()
    return school.client.get(f"{school.url}export/attempts.xlsx").url


def read_export():
    with default_storage.open(Export.objects.get().file.name) as file:
        return file.read()


def test_export_page_polls_until_file_is_downloadable(school, export_url, run_tasks):
    assertContains(school.client.get(export_url), "is being made")
    assert school.client.get(export_url, **HTMX_REQUEST).status_code == 204
    assert school.client.get(f"{export_url}file/").status_code == 404
    assert run_tasks() == []
    assert school.client.get(export_url, **HTMX_REQUEST)["HX-Refresh"] == "true"
    response = school.client.get(export_url)
    assertContains(response, f"{export_url}file/")
    assertContains(response, f"until {Export.objects.get().expires_at:%H:%M}")
    assert school.take.text in list(load_workbook(io.BytesIO(read_export())).active.values)[1]


def test_queued_export_equals_inline_export(
    run_tasks, rated_class, force_queued_exports, stored_files
):
    school, dutch = rated_class, {"headers": {"Accept-Language": "nl"}}
    School.objects.create(time_zone="Asia/Tokyo")
    rate_all_tasks(round := create_started_round(school.classroom, school.raters))
    urls = [f"{school.url}export/{name}.csv?excel=nl" for name in spreadsheets.ROW_GENERATORS]
    urls += [round.get_absolute_url() + name for name in ("ratings.csv", "scores.jsonl")]
    inline_contents = [school.client.get(url, **dutch).content for url in urls]
    force_queued_exports()
    for url, expected in zip(urls, inline_contents, strict=True):
        delete_exports(Export.objects.all())
        school.client.get(url, **dutch)
        run_tasks()
        assert read_export() == expected
    delete_round(round)
    assert stored_files() == get_recording_names()


def test_export_is_visible_only_to_requester_while_teaching(
    school, export_url, run_tasks, make_client
):
    run_tasks()
    school.classroom.teachers.add(school.other_teacher)
    assert school.client.get(f"{export_url}file/").status_code == 200
    school.classroom.teachers.remove(school.teacher)
    for client in (school.client, make_client(school.other_teacher), make_client(school.learner)):
        assert (
            client.get(export_url).status_code
            == client.get(f"{export_url}file/").status_code
            == 404
        )


def test_export_is_replaced_by_new_request_and_expires_after_one_hour(
    school, export_url, run_tasks, stored_files
):
    run_tasks()
    export_url = school.client.get(f"{school.url}export/attempts.xlsx").url
    run_tasks()
    delete_expired_records.call()
    assert stored_files() == get_recording_names() | {Export.objects.get().file.name}
    Export.objects.update(made=get_time_days_ago(1.01 / 24))
    assertContains(school.client.get(export_url), "no longer there", status_code=404)
    delete_expired_records.call()
    assert stored_files() == get_recording_names()


@pytest.mark.parametrize("scope", ["take", "attempts", "account"])
def test_deleting_learner_data_deletes_export(school, export_url, run_tasks, stored_files, scope):
    run_tasks()
    delete_take(add_recorded_take(school, submitted=False))
    assert Export.objects.exists()
    delete_take(school.take) if scope == "take" else request_erasure(school.learner, scope)
    assert (Export.objects.count(), stored_files()) == (0, set())


@pytest.mark.parametrize("actor", ["teacher", "learner", "api"])
def test_removing_membership_deletes_export(
    school, export_url, run_tasks, stored_files, make_client, actor
):
    run_tasks()
    classroom, learner = school.classroom.pk, school.learner.pk
    if actor == "teacher":
        school.client.post(reverse("classes:remove-learner", args=[classroom, learner]))
    elif actor == "learner":
        make_client(school.learner).post(reverse("classes:leave", args=[classroom]))
    else:
        ApiClient(school.teacher).delete(f"classes/{classroom}/members/{learner}/")
    assert school.client.get(f"{export_url}file/").status_code == 404
    assert stored_files() == get_recording_names()


def test_erasure_deletes_recordings_when_export_deletion_fails(
    school, export_url, run_tasks, stored_files, monkeypatch
):
    run_tasks()
    undeletable_name, delete = Export.objects.get().file.name, default_storage.delete
    monkeypatch.setattr(
        default_storage, "delete", lambda name: delete("" if name == undeletable_name else name)
    )
    request_erasure(school.learner, "attempts")
    assert stored_files() == {undeletable_name}


def test_erasure_during_build_export_leaves_no_file(
    school, export_url, run_tasks, stored_files, monkeypatch
):
    monkeypatch.setattr(
        tasks, "check_disk_space", lambda _: request_erasure(school.learner, "attempts")
    )
    assert run_tasks() == []
    assert (Export.objects.count(), stored_files()) == (0, set())


def test_build_export_fails_and_page_reports_it_when_disk_is_full(
    school, export_url, run_tasks, stored_files, monkeypatch
):
    monkeypatch.setattr(tasks, "MIN_FREE_BYTES", 2**70)
    assert run_tasks() == ["builtins.OSError"]
    assertContains(school.client.get(export_url), "could not be made")
    assert stored_files() == get_recording_names()


def test_stream_xlsx_splits_sheets_and_writes_formulas_as_text(monkeypatch):
    monkeypatch.setattr(tables.writer, "MAX_SHEET_ROWS", 2)
    tables.stream_xlsx(file := io.BytesIO(), [["a"], ["=1"], ["#N/A"], [3]])
    first, second = load_workbook(file).worksheets
    assert [(cell.value, cell.data_type) for (cell,) in first] == [
        (text, "s") for text in ("a", "=1", "#N/A")
    ]
    assert list(second.values) == [("a",), (3,)]


@pytest.mark.parametrize("is_queued", [False, True])
def test_personal_archive_contains_all_own_data_and_no_other_learner(
    run_tasks, school, make_client, force_queued_exports, is_queued
):
    retained, expired, missing = (
        add_recorded_take(school),
        add_recorded_take(school),
        add_recorded_take(school, submitted=False),
    )
    add_recorded_take(school, school.classmate)
    save_review(retained, school.teacher, flagged_keys=[], op=8, comment="=Goed zo")
    delete_recording(expired)
    default_storage.delete(missing.recording.name) if is_queued else delete_recording(missing)
    Prompt.objects.create(kind=Kind.OWN, owner=school.learner, text="Mijn geheim")
    if is_queued:
        force_queued_exports()
    response = make_client(school.learner).get("/my-data/hardop.zip")
    run_tasks()
    zip_file = zipfile.ZipFile(io.BytesIO(read_export() if is_queued else response.content))

    stem = f"{retained.day}-{retained.pk}"
    assert set(zip_file.namelist()) == {
        *("README.txt", "account.json", "attempts.csv", f"recordings/{stem}.wav"),
        *(f"results/{take.day}-{take.pk}.json" for take in (retained, expired, missing)),
    }
    with retained.recording.open() as audio:
        assert zip_file.read(f"recordings/{stem}.wav") == audio.read()
    attempt = json.loads(zip_file.read(f"results/{stem}.json"))
    assert (attempt["result"], attempt["review"]["comment"]) == (retained.result, "=Goed zo")
    assert "'=Goed zo" in zip_file.read("attempts.csv").decode()
    account = json.loads(zip_file.read("account.json"))
    assert (account["classes"][0]["name"], account["own_texts"][0]["text"]) == ("2B", "Mijn geheim")
    all_content = b"".join(map(zip_file.read, zip_file.namelist()))
    assert b"Zeynep" not in all_content
    assert school.learner.password.encode() not in all_content
    delete_recording(retained)
    assert not Export.objects.exists()
