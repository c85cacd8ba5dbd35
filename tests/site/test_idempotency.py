"""Tests the deduplication of repeated form submissions."""

import re
from datetime import timedelta
from functools import partial
from threading import Event

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from practice.accounts import idempotency
from practice.accounts.models import FormSubmission, School, User
from practice.accounts.services import build_setup_path
from practice.api.models import Token
from practice.assignments.models import Assignment
from practice.classes import services as class_services
from practice.classes.models import Classroom
from practice.prompts.models import Prompt
from practice.rating.items import list_sources
from practice.rating.models import Item, Round
from practice.regressions.models import StoredRegression
from tests.site.test_races import run_concurrently
from tools.support.processes import TIMEOUT_SECONDS
from tools.support.rounds import build_calibrated_regression, create_draft_round

pytestmark = pytest.mark.django_db(transaction=True)
ACCOUNT = {"username": "new", "password1": "another-one-1", "password2": "another-one-1"}
CLASS = {"name": "3C", "language": "nl"}


def load_form(client, url, fields):
    """Return `fields` with the CSRF token of a new page load."""
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get(url).text)[1]
    return fields | {"csrfmiddlewaretoken": token}


def copy_client(client):
    """Return a client with the same cookies that enforces CSRF checks."""
    copy = Client(enforce_csrf_checks=True)
    copy.cookies.load({name: cookie.value for name, cookie in client.cookies.items()})
    return copy


def post_form(client, url, fields):
    files = {k: SimpleUploadedFile("file", v) for k, v in fields.items() if isinstance(v, bytes)}
    return client.post(url, fields | files)


def test_duplicate_posts_create_one_row_for_every_form(
    school, handed_in, prompt, recording, administrator, make_client
):
    teacher, admin, url = school.client, make_client(administrator), school.url
    assignment = {"title": "New", "due": "2030-01-01", "items": [prompt.pk]}
    sentence = {"language": "nl", "level": "A1", "topic": "New", "text": "Het regent."}
    sources = [source.key for source in list_sources(school.classroom)]
    native = {"speaker": 1, "text": 0, "agreed": "on", "audio": recording.path.read_bytes()}
    cases = [
        (teacher, "/classes/", CLASS, Classroom),
        (teacher, f"{url}assignments/new/", assignment, Assignment),
        (teacher, f"{url}texts/", {"text": "Het sneeuwt."}, Prompt),
        (teacher, "/nl/own-text/", {"text": "Het waait."}, Prompt),
        (teacher, f"{url}rounds/new/", {"title": "New", "sources": sources}, Round),
        (
            teacher,
            f"{create_draft_round(school.classroom).get_absolute_url()}natives/",
            native,
            Item,
        ),
        (admin, "/manage/learners/add/", ACCOUNT, User),
        (admin, "/manage/teachers/add/", ACCOUNT | {"username": "newer"}, User),
        (admin, "/manage/texts/add/", sentence, Prompt),
        (
            admin,
            "/manage/calibration/",
            {"file": build_calibrated_regression().to_json().encode()},
            StoredRegression,
        ),
    ]
    for client, path, values, model in cases:
        fields, row_count = load_form(client, path, values), model.objects.count()
        responses = run_concurrently(
            [partial(post_form, copy_client(client), path, fields) for _ in "ab"]
        )
        responses.append(post_form(client, path, fields))
        assert [response.status_code for response in responses] == [302] * 3, path
        assert len({response.url for response in responses}) == 1, path
        assert model.objects.count() == row_count + 1, path


def test_duplicate_post_waits_for_pending_request(school, monkeypatch):
    duplicate_is_waiting, create_classroom = Event(), class_services.create_classroom

    def create_after_duplicate_arrives(*args):
        assert duplicate_is_waiting.wait(TIMEOUT_SECONDS)
        return create_classroom(*args)

    monkeypatch.setattr(class_services, "create_classroom", create_after_duplicate_arrives)
    monkeypatch.setattr(idempotency, "release_connection", duplicate_is_waiting.set)
    fields = load_form(school.client, "/classes/", CLASS)
    clients = [copy_client(school.client) for _ in range(4)]
    responses = run_concurrently([partial(client.post, "/classes/", fields) for client in clients])
    expected_url = f"{Classroom.objects.get(name='3C').get_absolute_url()}learners/"
    assert {response.url for response in responses} == {expected_url}


def test_post_with_new_token_or_values_is_not_deduplicated(school):
    fields = load_form(school.client, "/classes/", CLASS)
    for data in (fields, fields | {"language": "en"}, load_form(school.client, "/classes/", CLASS)):
        school.client.post("/classes/", data)
    assert Classroom.objects.filter(name="3C").count() == 3


def test_failed_post_can_be_retried(school, monkeypatch):
    fields = load_form(school.client, "/classes/", CLASS)
    with monkeypatch.context() as patch:
        patch.setattr(class_services, "create_classroom", lambda *args: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            school.client.post("/classes/", fields)
    assert school.client.post("/classes/", fields | {"name": ""}).status_code == 200
    assert not FormSubmission.objects.exists()
    school.client.post("/classes/", fields)
    assert Classroom.objects.filter(name="3C").count() == 1


def test_post_runs_again_after_lease_expires(school):
    fields = load_form(school.client, "/classes/", CLASS)
    school.client.post("/classes/", fields)
    Classroom.objects.filter(name="3C").delete()
    FormSubmission.objects.update(location="", user=None, expires=timezone.now())
    FormSubmission.objects.create(fingerprint="expired", expires=timezone.now())
    school.client.post("/classes/", fields)
    assert Classroom.objects.filter(name="3C").count() == FormSubmission.objects.count() == 1


@pytest.mark.parametrize("route", ["sign-up", "join", "set-up"])
def test_duplicate_sign_up_logs_user_in(route, school, client):
    School(open_sign_up=True).save()
    urls = {"join": f"/join/{school.classroom.code}/", "set-up": build_setup_path()}
    url = urls.get(route, "/sign-up/")
    fields = load_form(client, url, ACCOUNT)
    original, aborted, late = (copy_client(client) for _ in range(3))
    expected_url = original.post(url, fields).url
    user = User.objects.get(username="new")
    # Repeat the POST from a client that never received the first response's cookies, and from the
    # client that received the new CSRF cookie.
    for duplicate in (aborted, original):
        assert duplicate.post(url, fields).url == expected_url
        assert duplicate.get("/attempts/").wsgi_request.user == user
    assert Client(enforce_csrf_checks=True).post(url, fields).status_code == 403

    user.set_password("a changed password")
    user.save()
    late.post(url, fields)
    assert late.get("/attempts/").wsgi_request.user.is_anonymous


def test_duplicate_token_request_returns_same_secret(learner, make_client):
    client = make_client(learner)
    fields = load_form(client, "/tokens/", {"name": "Moodle", "password": "first secret phrase"})

    def request_secrets(client):
        return re.findall(r'id="secret">(\S+)<', client.post("/tokens/", fields).text)

    first, second = run_concurrently(
        [partial(request_secrets, copy_client(client)) for _ in range(2)]
    )
    assert first == second
    assert len(first) == Token.objects.count() == 1
    Token.objects.all().delete()
    assert request_secrets(client) not in ([], first)
    with pytest.MonkeyPatch.context() as patch:
        later = timezone.now() + timedelta(minutes=2)
        patch.setattr(timezone, "now", lambda: later)
        assert request_secrets(client) == []


def test_submission_stores_no_field_values_and_is_deleted_with_user(learner, make_client):
    client, url = make_client(learner), "/nl/own-text/"
    client.post(url, fields := load_form(client, url, {"text": "Mijn geheim."}))
    stored = str(FormSubmission.objects.values().get())
    assert not any(value in stored for value in fields.values())
    learner.delete()
    assert not FormSubmission.objects.exists()
