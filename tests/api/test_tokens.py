import re

import pytest
from django.contrib.auth.hashers import make_password
from django.contrib.sessions.models import Session
from django.test import Client

from practice.api.models import Token, hash_secret
from practice.api.views.tokens import MAX_TOKENS
from practice.classes.credentials import build_reset_path
from tests.api.client import build_auth_header, issue_token

PASSWORD = {"password": "first secret phrase"}
NEW_PASSWORD = dict.fromkeys(["new_password1", "new_password2"], "second secret phrase")


def get_account_status(token):
    return Client().get("/api/account/", headers=build_auth_header(token)).status_code


def test_token_is_shown_once_stored_hashed_and_revocable(learner, outsider, make_client):
    browser = make_client(learner)
    created = browser.post("/tokens/", {"name": "<b>Moodle</b>"} | PASSWORD)
    (secret,) = re.findall(r'id="secret">(hardop_\S{43})<', created.text)
    assert "no-store" in created["Cache-Control"]
    sessions = [session.get_decoded() for session in Session.objects.all()]
    assert secret not in f"{Token.objects.values()} {sessions} {browser.cookies}"

    page = browser.get("/tokens/").text
    assert secret not in page
    assert "&lt;b&gt;Moodle" in page
    assert "not used yet" in page
    assert get_account_status(secret) == 200
    assert "last used" in browser.get("/tokens/").text

    revoke_url = f"/tokens/{Token.objects.get().pk}/revoke/"
    assert make_client(outsider).post(revoke_url).status_code == 404
    assert get_account_status(secret) == 200
    browser.post(revoke_url)
    assert get_account_status(secret) == 401


def test_create_token_rejects_duplicate_name_and_enforces_limit(learner, make_client):
    browser = make_client(learner)
    for name in ["0", *map(str, range(MAX_TOKENS + 1))]:
        page = browser.post("/tokens/", {"name": name} | PASSWORD)
    assert "Revoke one first" in page.text
    assert sorted(map(int, Token.objects.values_list("name", flat=True))) == [*range(MAX_TOKENS)]


@pytest.mark.parametrize("cause", ["reset link", "administrator", "own change", "deactivation"])
def test_password_change_or_deactivation_invalidates_token(
    cause, school, learner, administrator, make_client
):
    token = issue_token(learner)
    assert get_account_status(token) == 200
    if cause == "reset link":
        Client().post(build_reset_path(learner.memberships.get(), school.teacher), NEW_PASSWORD)
    elif cause == "administrator":
        make_client(administrator).post(f"/manage/learners/{learner.pk}/password/", NEW_PASSWORD)
    elif cause == "own change":
        old_password = {"old_password": PASSWORD["password"]}
        make_client(learner).post("/password/", old_password | NEW_PASSWORD)
    else:
        learner.is_active = False
        learner.save()
    assert get_account_status(token) == 401


def test_password_rehash_keeps_token_valid(learner):
    learner.password = outdated_hash = make_password(PASSWORD["password"], "salt")
    learner.save()
    token, invalid_token = issue_token(learner), issue_token(learner)
    Token.objects.filter(digest=hash_secret(invalid_token)).update(
        password_stamp="of an earlier password"
    )
    Client().post("/sign-in/", {"username": "learner"} | PASSWORD)
    learner.refresh_from_db()
    assert learner.password != outdated_hash
    assert (get_account_status(token), get_account_status(invalid_token)) == (200, 401)


def test_create_token_requires_password(learner, make_client):
    for password_field in ({}, {"password": "guess"}):
        page = make_client(learner).post("/tokens/", {"name": "Mine"} | password_field)
        assert list(page.context["form"].errors) == ["password"]
    assert not Token.objects.exists()


def test_api_accepts_token_only_in_header_and_pages_reject_it(learner, make_client):
    token = issue_token(learner)
    for response in (
        make_client(learner).get("/api/account/"),
        Client().get(f"/api/account/?token={token}&access_token={token}"),
        Client().get("/api/account/", headers={"Authorization": "Bearer ü x"}),
    ):
        assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")
    assert Client().get("/attempts/", headers=build_auth_header(token)).status_code == 302
    assert (
        Client().post("/tokens/", {"name": "More"}, headers=build_auth_header(token)).status_code
        == 302
    )
    assert Token.objects.count() == 1


def test_authenticated_get_executes_only_select_queries(learner_api, django_assert_max_num_queries):
    learner_api.get("account/")
    with django_assert_max_num_queries(2) as queries:
        response = learner_api.get("account/")
    assert all(query["sql"].startswith("SELECT") for query in queries)
    assert "no-store" in response["Cache-Control"]
