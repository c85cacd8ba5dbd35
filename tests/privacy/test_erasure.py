"""Tests the erasure of recordings, takes and accounts."""

import random

import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.test import Client
from pytest_django.asserts import assertContains, assertNotContains

from practice.accounts.models import User
from practice.privacy import batches, services
from practice.privacy.models import Erasure
from practice.privacy.services import request_erasure
from practice.privacy.tasks import finish_erasures
from practice.prompts.models import Kind, Prompt
from practice.rating.fitting import build_rated_items, fit_round
from practice.rating.queries import load_ratings
from practice.takes.models import ClassSoundTotal, Effort, Repetition, SoundTotal, Take
from practice.takes.reviews import save_review
from practice.takes.services import delete_take
from tests.privacy.takes import add_recorded_take, get_recording_names
from tools.support.rounds import create_started_round, rate_all_tasks

PASSWORD = {"password": "first secret phrase"}


@pytest.fixture
def small_batches(monkeypatch):
    for module in (batches, services):
        monkeypatch.setattr(module, "BATCH_SIZE", 2)


def dump_aggregates(learner):
    """Return the rows of every aggregate that is derived from the takes of `learner`."""
    tables = []
    for model in (SoundTotal, ClassSoundTotal, Effort, Repetition):
        names = [
            field.name
            for field in model._meta.fields
            if field.name not in ("id", "learner", "latest")
        ]
        tables.append(sorted(model.objects.filter(learner=learner).values_list(*names)))
    return tables


def test_delete_recording_removes_file_and_keeps_scores(school, make_client, stored_files):
    take, other = add_recorded_take(school), add_recorded_take(school)
    aggregates_before, url = (
        dump_aggregates(school.learner),
        f"/attempts/{take.pk}/recording/delete/",
    )
    assert school.client.post(url).status_code == 404
    assertContains(make_client(school.learner).post(url, follow=True), "has expired or was deleted")
    assert stored_files() == get_recording_names() == {other.recording.name}
    assert (Take.objects.get(pk=take.pk).result, dump_aggregates(school.learner)) == (
        take.result,
        aggregates_before,
    )


@pytest.mark.parametrize("what", ["recordings", "attempts", "account"])
def test_erasure_requires_password(run_tasks, school, make_client, stored_files, what):
    add_recorded_take(school)
    client, url = make_client(school.learner), f"/my-data/delete/{what}/"
    for password_field in ({}, {"password": "guess"}):
        assert client.post(url, password_field).context["form"].errors
    assert len(stored_files()) == 1
    client.post(url, PASSWORD)
    assert (stored_files(), Erasure.objects.count()) == (set(), 0), (
        "a small erasure runs in the request"
    )
    assert Take.objects.exists() == (what == "recordings")
    assert User.objects.filter(pk=school.learner.pk).exists() == (what != "account")


@pytest.mark.parametrize("seed", range(3))
def test_bulk_erasure_leaves_same_aggregates_as_delete_take(
    run_tasks, school, small_batches, stored_files, seed
):
    rng = random.Random(seed)

    def add_take_pair():
        substitutions, days_ago = rng.choice([{}, {"œy": "ʌu"}]), rng.randrange(20)
        fields = {
            "substitutions": substitutions,
            "days_ago": days_ago,
            "submitted": rng.random() < 0.7,
        }
        takes = [
            add_recorded_take(school, user, **fields) for user in (school.learner, school.classmate)
        ]
        if fields["submitted"] and rng.random() < 0.5:
            for take in takes:
                save_review(take, school.teacher, flagged_keys=["0.0"], op=6)
        return takes[1]

    classmate_takes = [add_take_pair() for _ in range(5)]
    request_erasure(school.learner, "attempts")
    for _ in range(3):
        add_take_pair()
    assert run_tasks() == []
    for take in classmate_takes:
        delete_take(take)
    assert school.learner.takes.count() == 3, "takes after the request are kept"
    assert dump_aggregates(school.learner) == dump_aggregates(school.classmate)
    assert stored_files() == get_recording_names()


def test_delete_account_revokes_access_immediately_and_removes_all_rows(
    run_tasks, rated_class, make_client, small_batches, stored_files
):
    school, learner = rated_class, rated_class.learner
    for _ in range(3):
        save_review(add_recorded_take(school), school.teacher, flagged_keys=[], comment="Goed")
    Prompt.objects.create(kind=Kind.OWN, owner=learner, text="Mijn geheim")
    school.assignment.learners.add(learner)
    rate_all_tasks(
        round := create_started_round(
            school.classroom, {school.teacher: "A", school.colleague: "A"}
        )
    )
    fit = fit_round(round, build_rated_items(round, *load_ratings(round)))
    other_session, report = make_client(learner), f"{round.get_absolute_url()}report/"
    assert school.client.get(report).context["counts"].speakers == 15

    make_client(learner).post("/my-data/delete/account/", PASSWORD)
    assert learner.takes.exists()
    assert other_session.get("/attempts/").status_code == 302
    assert not Client().login(username="learner", **PASSWORD)
    assert school.client.get(f"{school.url}review/{learner.takes.first().pk}/").status_code == 404
    assert run_tasks() == []

    for model in apps.get_models(include_auto_created=True):
        for field in model._meta.fields:
            if field.related_model is User:
                assert not model.objects.filter(**{field.name: learner.pk}), model
    assert stored_files() == get_recording_names()
    assert len(stored_files()) == 14
    assert school.client.get(report).context["counts"].speakers == 14
    assert round.fits.get() == fit
    for page in ("", "sounds/", "trends/", "review/", "export/results.csv"):
        assertNotContains(school.client.get(school.url + page), "deleted-")


def test_finish_erasures_retries_failed_file_deletion(run_tasks, school, stored_files, monkeypatch):
    undeletable, _ = add_recorded_take(school), add_recorded_take(school)
    delete = default_storage.delete

    def fail_deletion(name):
        if name == undeletable.recording.name:
            raise PermissionError
        delete(name)

    with monkeypatch.context() as patch:
        patch.setattr(default_storage, "delete", fail_deletion)
        request_erasure(school.learner, "account")
        assert run_tasks() == ["builtins.ExceptionGroup"]
    assert stored_files() == get_recording_names() == {undeletable.recording.name}
    finish_erasures.call()
    assert (stored_files(), User.objects.filter(pk=school.learner.pk).count()) == (set(), 0)


def test_delete_take_returns_503_and_keeps_row_if_file_deletion_fails(
    school, make_client, stored_files, monkeypatch
):
    def fail_deletion(name):
        raise PermissionError

    client, url = make_client(school.learner), f"/attempts/{add_recorded_take(school).pk}/delete/"
    client.raise_request_exception = False
    with monkeypatch.context() as patch:
        patch.setattr(default_storage, "delete", fail_deletion)
        assert client.post(url).status_code == 503
    assert len(stored_files() & get_recording_names()) == 1
    client.post(url)
    assert (stored_files(), Take.objects.count()) == (set(), 0)


def test_delete_account_rejects_last_administrator_and_sole_teacher(
    run_tasks, school, administrator, make_client
):
    url = "/my-data/delete/account/"
    assertContains(make_client(administrator).post(url), "only administrator")
    assertContains(school.client.post(url), "only teacher of these classes")
    save_review(
        take := add_recorded_take(school), school.teacher, flagged_keys=[], comment="Goed zo"
    )
    school.classroom.teachers.add(school.other_teacher)
    school.client.post(url)
    assert list(User.objects.filter(is_teacher=True)) == [school.other_teacher]
    assertContains(make_client(school.learner).get(take.get_absolute_url()), "Goed zo")


@pytest.mark.parametrize("action", ["delete", "active", "role"])
def test_removing_sole_teacher_requires_successor(
    run_tasks, school, administrator, make_client, action
):
    client, url = make_client(administrator), f"/manage/learners/{school.teacher.pk}/{action}/"
    fields = dict.fromkeys(["new_password1", "new_password2"], "another secret phrase")
    school.classroom.teachers.add(User.objects.create(is_teacher=True, is_active=False))
    for successor in ("", school.learner.pk, school.teacher.pk):
        assert client.post(url, fields | {"successor": successor}).context["form"].errors
    assert school.client.get(school.url).status_code == 200
    client.post(url, fields | {"successor": school.other_teacher.pk})
    assert school.client.get(school.url).status_code == 302
    teachers = [user for user in school.classroom.teachers.all() if user.can_teach]
    assert teachers == [school.other_teacher]


def test_deactivation_blocks_sign_in_and_keeps_takes(school, administrator, make_client):
    take, client = add_recorded_take(school), make_client(administrator)
    client.post(url := f"/manage/learners/{school.learner.pk}/active/")
    assert not Client().login(username="learner", **PASSWORD)
    assert school.client.get(f"{school.url}review/{take.pk}/").status_code == 200
    client.post(url, {"activate": ""})
    assert Client().login(username="learner", **PASSWORD)


def test_account_pending_erasure_cannot_be_reactivated(school, administrator, make_client):
    client, pk = make_client(administrator), school.learner.pk
    client.post(f"/manage/learners/{pk}/delete/")
    assert client.post(f"/manage/learners/{pk}/active/", {"activate": ""}).status_code == 404
    assert client.post(f"/manage/learners/{administrator.pk}/delete/").status_code == 404
    assertNotContains(client.get("/manage/learners/"), "deleted-")
