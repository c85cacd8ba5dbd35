"""Tests initial setup, sign-up, login and password changes."""

from datetime import timedelta

import pytest
from django.test import Client
from pytest_django.asserts import assertContains, assertNotContains, assertRedirects

from practice.accounts import services
from practice.accounts.models import User

pytestmark = pytest.mark.django_db
PASSWORD = "another secret phrase"


def build_account_fields(username, password=PASSWORD):
    return {"username": username, "password1": password, "password2": password}


def can_sign_in(username, password):
    credentials = {"username": username, "password": password}
    return Client().post("/sign-in/", credentials).status_code == 302


def test_setup_link_creates_only_one_administrator(client):
    setup_path = services.build_setup_path()
    assertRedirects(client.post(setup_path, build_account_fields("first")), "/manage/learners/")
    assert Client().post(setup_path, build_account_fields("second")).status_code == 404
    assert list(User.objects.values_list("username", "is_superuser")) == [("first", True)]
    assert services.build_setup_path() is None


def test_create_first_administrator_returns_false_if_one_exists(administrator):
    assert not services.create_first_administrator(User(username="second"))
    assert User.objects.count() == 1


def test_invalid_or_expired_setup_link_creates_no_user(client, monkeypatch):
    setup_path = services.build_setup_path()
    assert client.post(setup_path[:-2] + "/", build_account_fields("first")).status_code == 404
    monkeypatch.setattr(services, "SETUP_TOKEN_MAX_AGE", timedelta(seconds=-1))
    assert client.post(setup_path, build_account_fields("first")).status_code == 404
    assert not User.objects.exists()


def test_sign_up_returns_403_unless_enabled(client, administrator, make_client):
    assert client.post("/sign-up/", build_account_fields("new")).status_code == 403
    assertNotContains(client.get("/sign-in/"), "/sign-up/")

    make_client(administrator).post("/manage/sign-up/", {"open_sign_up": "on"})
    assertContains(client.get("/sign-in/"), "/sign-up/")
    client.post("/sign-up/", build_account_fields("new") | {"is_superuser": "on"})
    assert client.get("/attempts/").status_code == 200
    assert not User.objects.get(username="new").is_superuser

    make_client(administrator).post("/manage/sign-up/", {})
    assert Client().post("/sign-up/", build_account_fields("later")).status_code == 403


def test_sign_in_and_account_creation_ignore_username_case(learner, administrator, make_client):
    assert can_sign_in("Learner", "first secret phrase")
    assert not can_sign_in("learner", "wrong")
    response = make_client(administrator).post(
        "/manage/learners/add/", build_account_fields("LEARNER")
    )
    assertContains(response, "already exists")


def test_add_learner_validates_password_and_escapes_name(administrator, make_client):
    client = make_client(administrator)
    assertContains(
        client.post("/manage/learners/add/", build_account_fields("new", "password")), "too common"
    )
    page = client.post(
        "/manage/learners/add/", build_account_fields("new") | {"name": "<b>"}, follow=True
    )
    assertContains(page, "&lt;b&gt;")
    assert can_sign_in("new", PASSWORD)


def test_set_learner_password_invalidates_sessions(administrator, learner, make_client):
    learner_client = make_client(learner)
    passwords = {"new_password1": PASSWORD, "new_password2": PASSWORD}
    make_client(administrator).post(f"/manage/learners/{learner.pk}/password/", passwords)
    assert can_sign_in("learner", PASSWORD)
    assert learner_client.get("/attempts/").status_code == 302


def test_change_password_keeps_session_until_sign_out(learner, make_client):
    client = make_client(learner)
    passwords = {"new_password1": PASSWORD, "new_password2": PASSWORD}
    client.post("/password/", {"old_password": "first secret phrase", **passwords})
    assert can_sign_in("learner", PASSWORD)
    assert client.get("/attempts/").status_code == 200
    client.post("/sign-out/")
    assert client.get("/attempts/").status_code == 302
