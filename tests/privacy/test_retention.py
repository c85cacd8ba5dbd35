"""Tests recording expiry, the pages of takes without a recording, and orphaned file cleanup."""

from uuid import uuid4

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage, storages
from django.db.migrations.recorder import MigrationRecorder
from pytest_django.asserts import assertContains, assertNotContains

from practice.accounts.models import School, User
from practice.commands.doctor.data_checks import ORPHANED_RECORDINGS
from practice.core.wav import build_wav_file
from practice.privacy import retention, tasks
from practice.privacy.services import delete_recording, request_erasure
from practice.privacy.tasks import expire_recordings
from practice.rating import queries, services
from practice.rating.items import list_sources
from practice.rating.models import Clip
from practice.takes.models import Take
from tests.privacy.takes import add_recorded_take, get_recording_names, get_time_days_ago
from tools.support.rounds import create_draft_round, create_started_round, rate_all_tasks

DELETED_MESSAGE = "has expired or was deleted"
RETENTION_URL = "/manage/privacy/"


def test_expire_recordings_deletes_old_files_and_keeps_scores(
    run_tasks, school, waiting_take, stored_files, monkeypatch
):
    monkeypatch.setattr(tasks, "MAX_EXPIRED_PER_RUN", 1)
    Take.objects.update(created=get_time_days_ago(100))
    *_, recent = (add_recorded_take(school, days_ago=days) for days in (400, 200, 100, 91, 89))
    scores = list(Take.objects.values_list("result", "op", "sounds"))
    expire_recordings.enqueue()
    assert run_tasks() == []
    assert (
        stored_files()
        == get_recording_names()
        == {recent.recording.name, waiting_take.recording.name}
    )
    assert list(Take.objects.values_list("result", "op", "sounds")) == scores


def test_shorter_retention_shows_count_and_requires_confirmation(
    run_tasks, school, administrator, make_client
):
    client = make_client(administrator)
    for days in (5, 20, 40):
        add_recorded_take(school, days_ago=days)
    for invalid_days in ("0", "-1", "3651", "", "1.5", "9" * 30):
        assert client.post(RETENTION_URL, {"recording_days": invalid_days}).context["form"].errors
    assertContains(client.post(RETENTION_URL, {"recording_days": 10}), "2 recordings are older")
    run_tasks()
    assert (School.get_current().recording_days, len(get_recording_names())) == (90, 3)
    client.post(RETENTION_URL, {"recording_days": 10, "confirmed": ""})
    run_tasks()
    assert len(get_recording_names()) == 1
    client.post(RETENTION_URL, {"recording_days": 365})
    client.logout()
    assertContains(client.get("/privacy/"), "deleted after 365 days")


def test_unset_retention_deletes_nothing_until_period_is_confirmed(
    run_tasks, school, administrator, make_client, add_file, stored_files
):
    School.objects.create(recording_days=None)
    client = make_client(administrator)
    all_files = {
        add_recorded_take(school, days_ago=400).recording.name,
        add_file(school.learner.pk, 200),
    }
    for page in ("/manage/learners/", "/privacy/", "/my-data/"):
        assertContains(client.get(page), "not yet chosen")
    assertContains(client.post(RETENTION_URL, {"recording_days": 100}), "1 recording is older")
    client.post("/manage/time-zone/", {"time_zone": "Europe/Amsterdam"})
    for task in (expire_recordings, tasks.delete_orphaned_files):
        task.call()
    assert stored_files() == all_files
    client.post(RETENTION_URL, {"recording_days": 100, "confirmed": ""})
    run_tasks()
    assert not get_recording_names()
    assertNotContains(client.get("/manage/learners/"), "not yet chosen")


def test_sign_up_and_join_pages_link_to_privacy_notice(school, client):
    School.objects.create(open_sign_up=True)
    assertContains(client.get("/"), 'href="/privacy/"', count=1)
    for page in ("/sign-up/", f"/join/{school.classroom.code}/"):
        assertContains(client.get(page), 'href="/privacy/"', count=2)


@pytest.mark.parametrize("status", ["scored", "no_speech"])
def test_pages_report_deleted_recording_and_offer_no_playback(content, school, make_client, status):
    take, learner = add_recorded_take(school), make_client(school.learner)
    Take.objects.update(status=status, result=take.result | {"status": status})
    delete_recording(take)
    review = f"{school.url}review/{take.pk}/"
    pages = [learner.get(take.get_absolute_url()), learner.get("/nl/progress/")]
    for page in [*pages, school.client.get(review)]:
        assertContains(page, DELETED_MESSAGE)
        assertNotContains(page, "recording.wav")
        assertNotContains(page, "data-play=")
    assertContains(learner.get("/attempts/"), "recording deleted")
    assert learner.get(f"/attempts/{take.pk}/recording.wav").status_code == 404
    for name in ("recording.wav", "praat.zip"):
        assert school.client.get(review + name).status_code == 404
    if status == "scored":
        examples = school.client.get(f"{school.url}learners/{school.learner.pk}/examples/?sound=œy")
        assertContains(examples, "recording deleted")
        assertNotContains(examples, "Play all")
    school.client.post(review, {"op": 8})
    assert Take.objects.get().review.op == 8


def test_open_round_keeps_recordings_for_grace_period(rated_class, prompt, stored_files):
    round = create_draft_round(rated_class.classroom, rated_class.raters)
    native = prompt.text, build_wav_file(b"\0\0", 8000), Take.objects.first().result
    services.add_native_item(round, 1, [native])
    services.start_round(round)

    def count_files_after_expiry(days):
        for model in (Take, Clip):
            model.objects.update(created=get_time_days_ago(days))
        expire_recordings.call()
        return len(stored_files())

    assert count_files_after_expiry(119) == 15
    services.set_round_closed(round, True)
    assert retention.get_expired_takes(90).count() + retention.get_expired_uploads(90).count() == 15
    services.set_round_closed(round, False)
    assert count_files_after_expiry(121) == 0


def test_deleted_recording_is_skipped_by_raters_and_keeps_ratings(rated_class, make_client):
    school = rated_class
    rate_all_tasks(round := create_started_round(school.classroom, school.raters), part="overall")
    rater, ratings = round.raters.get(user=school.guest), queries.load_ratings(round)
    task, before = queries.get_next_task(rater), queries.get_rater_progress(rater)
    delete_recording(task.item.clips.get().take)

    assert queries.get_next_task(rater).item != task.item
    assert queries.get_rater_progress(rater)["overall"] == before["overall"]
    assert queries.get_rater_progress(rater)[task.part].total < before[task.part].total
    assert queries.load_ratings(round) == ratings
    assert (
        make_client(school.guest).get(f"/rate/{round.pk}/{task.position}/1.wav").status_code == 404
    )
    assertContains(school.client.get(round.get_absolute_url()), f"One recording {DELETED_MESSAGE}")
    assert len(list_sources(school.classroom)[0].takes) == 13


@pytest.fixture
def add_file(db, monkeypatch):
    """A function that stores a file of a given age in days. The database is one year old."""
    MigrationRecorder.Migration.objects.update(applied=get_time_days_ago(365))

    # Patch `get_modified_time`, because an S3 object's modification time cannot be set.
    modified_times, get_time = {}, default_storage.get_modified_time
    monkeypatch.setattr(
        storages["default"],
        "get_modified_time",
        lambda name: modified_times.get(name) or get_time(name),
    )

    def store_file(directory, days, name=None):
        name = f"{directory}/{name or f'{uuid4().hex}.wav'}"
        if not default_storage.exists(name):
            default_storage.save(name, ContentFile(b"audio"))
        modified_times[name] = get_time_days_ago(days)
        return name

    return store_file


def test_delete_orphaned_files_removes_only_old_files_with_generated_names(
    school, add_file, stored_files
):
    for _ in range(4):
        name_parts = add_recorded_take(school).recording.name.partition("/")
        add_file(name_parts[0], 200, name_parts[2])
    expected = get_recording_names() | {add_file(school.learner.pk, 100), add_file("exports", 0.5)}
    expected |= {add_file("mine", 200), add_file(school.learner.pk, 200, "notes.wav")}
    for directory, days in [(school.learner.pk, 200), (999, 200), ("natives", 200), ("exports", 2)]:
        add_file(directory, days)
    tasks.delete_orphaned_files.call()
    assert stored_files() == expected


@pytest.mark.parametrize(
    ("take_count", "ages"),
    [(0, [200]), (2, [200, 200, 200]), (2, [200, 10, 10]), (9, [200, 400])],
    ids=["empty", "wrong", "restored", "newer than the recordings"],
)
def test_delete_orphaned_files_keeps_recordings_if_database_mismatches(
    school, add_file, stored_files, caplog, take_count, ages
):
    for _ in range(take_count):
        add_recorded_take(school)
    foreign_files = {add_file(school.learner.pk, days) for days in ages}
    tasks.delete_orphaned_files.call()
    assert stored_files() == get_recording_names() | foreign_files
    # The record must have level ERROR, because the site's logging discards lower levels.
    assert [record.levelname for record in caplog.records] == ["ERROR"]


def test_delete_orphaned_files_runs_if_orphan_count_equals_take_count(
    school, add_file, stored_files
):
    for _ in range(5):
        add_recorded_take(school)
        add_file(school.learner.pk, 121)
    tasks.delete_orphaned_files.call()
    assert stored_files() == get_recording_names()


def test_delete_orphaned_files_removes_orphans_older_than_restore(school, add_file, stored_files):
    MigrationRecorder.Migration.objects.update(applied=get_time_days_ago(0))
    User.objects.update(date_joined=get_time_days_ago(365))
    add_recorded_take(school)
    add_file(school.learner.pk, 200)
    tasks.delete_orphaned_files.call()
    assert stored_files() == get_recording_names()


def test_delete_orphaned_files_removes_deleted_users_files_before_expiry(
    school, add_file, stored_files
):
    School.objects.create(recording_days=None)
    deleted, newest = (User.objects.create_user(name).pk for name in ("deleted", "newest"))
    User.objects.filter(pk=deleted).delete()
    for _ in range(3):
        add_recorded_take(school)
    add_file(deleted, 2)
    expected = get_recording_names() | {add_file(newest, 2), add_file(newest + 1, 2)}
    tasks.delete_orphaned_files.call()
    assert stored_files() == expected
    assert str(deleted) not in default_storage.listdir("")[0]


def test_replaced_database_with_own_takes_deletes_no_orphans(
    run_tasks, school, add_file, stored_files
):
    User.objects.update(date_joined=get_time_days_ago(365))
    for _ in range(5):
        default_storage.delete(
            add_recorded_take(school, school.classmate, days_ago=5).recording.name
        )
    expected = {
        add_recorded_take(school, school.classmate).recording.name,
        add_file(school.learner.pk, 200),
    }
    tasks.delete_orphaned_files.call()
    request_erasure(school.learner, "account")
    assert run_tasks() == []
    assert stored_files() == expected
    (finding,) = ORPHANED_RECORDINGS.run()
    assert "the database's own recordings are missing" in finding.text


@pytest.mark.parametrize("what", ["recordings", "attempts", "account"])
def test_erasure_deletes_orphans_of_user(run_tasks, school, add_file, stored_files, what):
    User.objects.update(date_joined=get_time_days_ago(10))
    school.learner.refresh_from_db()
    add_file(school.learner.pk, 1)
    predating_account, being_stored = (
        add_file(school.learner.pk, 11),
        add_file(school.learner.pk, 0),
    )
    expected = {predating_account, add_file(school.classmate.pk, 1)}
    request_erasure(school.learner, what)
    assert run_tasks() == []
    assert stored_files() == expected | (set() if what == "account" else {being_stored})


def test_doctor_reports_orphaned_recordings(school, add_file):
    add_recorded_take(school)
    assert [finding.level for finding in ORPHANED_RECORDINGS.run()] == ["ok"]
    name = add_file(school.learner.pk, 0)
    (finding,) = ORPHANED_RECORDINGS.run()
    assert finding.level == "warning"
    assert finding.text == f"Recordings that no row refers to: 1, such as {name}."
