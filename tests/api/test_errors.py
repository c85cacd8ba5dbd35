import pytest
from django.db import OperationalError
from django.test import Client

from tests.api.client import ApiClient, build_auth_header, issue_token


def get_status_and_code(response):
    error = response.json()
    assert error["type"] == "error"
    assert error["message"]
    return response.status_code, error["code"]


@pytest.mark.parametrize(
    ("method", "path", "body", "expected"),
    [
        ("GET", "nothing/", "", (404, "not_found")),
        ("POST", "prompts", "", (404, "not_found")),
        ("GET", f"prompts/{10**30}/", "", (404, "not_found")),
        ("PUT", "prompts/", "", (405, "method_not_allowed")),
        ("GET", "attempts/?class=1", "", (400, "invalid")),
        ("GET", f"attempts/?learner={10**30}", "", (400, "invalid")),
        ("GET", "attempts/?limit=201", "", (400, "invalid")),
        ("GET", "prompts/?search=%00", "", (400, "invalid")),
        ("GET", "prompts/?" + "a&" * 7000, "", (400, "parse_error")),
        ("POST", "prompts/", "{", (400, "parse_error")),
        ("POST", "prompts/", b"\xff", (400, "parse_error")),
        ("POST", "prompts/", "[" * 100_000, (400, "parse_error")),
        ("POST", "prompts/", "null", (400, "invalid")),
        ("POST", "prompts/", '{"language": "nl", "text": "\\ud800"}', (400, "invalid")),
        ("POST", "prompts/", '{"\\ud800": 1}', (400, "invalid")),
        ("POST", "prompts/", " " * 3_000_000, (413, "too_large")),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_invalid_request_returns_error_object(method, path, body, expected, learner_api):
    response = learner_api.client.generic(method, f"/api/{path}", body, "application/json")
    assert get_status_and_code(response) == expected


def test_validation_error_names_row_and_field(school, teacher_api):
    roster = {"learners": [{"name": "Sam"}, {"username": "kim"}]}
    response = teacher_api.post(f"classes/{school.classroom.pk}/members/", roster)
    assert response.json()["fields"] == {"learners.1.name": ["This field is required."]}


@pytest.mark.parametrize(
    ("exception_type", "expected"),
    [(OperationalError, (503, "not_stored")), (KeyError, (500, "internal"))],
)
def test_server_exception_returns_error_object_and_is_logged(
    exception_type, expected, learner, monkeypatch, caplog
):
    def raise_exception(*args):
        raise exception_type

    monkeypatch.setattr("practice.api.views.prompts.get_visible_prompts", raise_exception)
    client = Client(raise_request_exception=False, headers=build_auth_header(issue_token(learner)))
    assert get_status_and_code(client.get("/api/prompts/")) == expected
    assert [(record.levelname, record.exc_info[0]) for record in caplog.records] == [
        ("ERROR", exception_type)
    ]


def test_rate_limit_is_shared_by_all_tokens_of_account(learner, outsider, settings, monkeypatch):
    monkeypatch.setattr("practice.throttling.request_limiter.monotonic", lambda: 0)
    settings.REQUESTS_PER_MINUTE = {"api": {"account": 2, "address": 100}}
    assert [ApiClient(learner).get("account/").status_code for _ in range(2)] == [200, 200]
    rejected = ApiClient(learner).get("account/")
    assert (*get_status_and_code(rejected), rejected["Retry-After"]) == (
        429,
        "too_many_requests",
        "30",
    )
    assert ApiClient(outsider).get("account/").status_code == 200
