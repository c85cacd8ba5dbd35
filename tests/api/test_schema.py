from dataclasses import fields

import pytest
from django.core.management import call_command
from drf_spectacular.drainage import GENERATOR_STATS

from practice.accounts.models import User
from practice.api.schema import build_schema
from scoring.result import NativeRanges, PhoneResult, Result, WordResult
from tests.api.client import ApiClient


def test_schema_is_valid_openapi_and_generates_without_warnings(tmp_path):
    GENERATOR_STATS.reset()
    call_command("spectacular", validate=True, fail_on_warn=True, file=tmp_path / "schema.yaml")


@pytest.mark.parametrize(
    ("name", "result_class"),
    {
        "Result": Result,
        "Word": WordResult,
        "Phone": PhoneResult,
        "NativeRanges": NativeRanges,
    }.items(),
)
def test_public_schema_lists_every_result_field(name, result_class, client):
    component = client.get("/api/schema/").json()["components"]["schemas"][name]
    assert sorted(component["required"]) == sorted(field.name for field in fields(result_class))


def test_json_request_examples_succeed_and_archive_nothing(school, prompt):
    User.objects.create_user("colleague", is_teacher=True)
    client = ApiClient(school.teacher)
    ids = {
        "classes": school.classroom.pk,
        "assignments": school.assignment.pk,
        "prompts": prompt.pk,
    }
    references = {"classroom": school.classroom.pk, "prompts": [prompt.pk]}
    statuses = {}
    for path, operations in build_schema()["paths"].items():
        for method, operation in operations.items():
            if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
                example = {
                    key: references.get(key, value) for key, value in body["example"].items()
                }
                route = path.removeprefix("/api/").format(id=ids.get(path.split("/")[2]))
                statuses[method, path] = client.send_request(method, route, example).status_code
    assert set(statuses.values()) == {200, 201}, statuses
    assert school.learner.memberships.get().classroom.archived is False
    assert school.classroom.assignments.filter(withdrawn=False, everyone=True).count() == 2
