"""Fuzzes the live server with schemathesis, with valid and invalid requests for each role."""

import os

import schemathesis
from hypothesis import HealthCheck, Phase, given, seed
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from practice.prompts.models import Kind, Prompt
from tests.api.client import build_auth_header, issue_token

EXAMPLE_COUNT = int(os.environ.get("HARDOP_FUZZ_EXAMPLES", 4))
CHECKS = [
    *(not_a_server_error, status_code_conformance),
    *(content_type_conformance, response_schema_conformance),
]


def test_fuzzed_requests_get_documented_responses_and_no_server_error(
    site_url, school, handed_in, administrator, settings
):
    settings.REQUESTS_PER_MINUTE = {"api": {"account": 10**6, "address": 10**6}}
    schema = schemathesis.openapi.from_url(f"{site_url}/api/schema/")
    tokens = list(map(issue_token, [school.learner, school.teacher, administrator]))
    text = Prompt.objects.create(
        classroom=school.classroom, kind=Kind.CLASS, language="nl", text="Ja, graag."
    )
    # Random IDs would only get 404, so three in four cases use the IDs of existing rows.
    resources = {"attempts": handed_in, "prompts": text}
    resources |= {"classes": school.classroom, "assignments": school.assignment}
    existing_values = {"classroom": school.classroom.pk, "prompts": [text.pk], "word": 0}
    existing_values |= {"learner": school.classmate.pk, "teacher": school.teacher.pk}
    operations = [result.ok() for result in schema.get_all_operations()]
    succeeded = set()

    def fuzz_operation(operation, mode):
        @seed(7)
        @hypothesis_settings(
            max_examples=EXAMPLE_COUNT,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(generation_mode=mode), st.integers(0, 3))
        def send_case(case, id_mode):
            if id_mode < 3:
                resource = resources.get(operation.path.split("/")[2])
                path_values = existing_values | {"id": resource and resource.pk}
                case.path_parameters = {name: path_values[name] for name in case.path_parameters}
                if isinstance(case.body, dict):
                    case.body |= {
                        name: existing_values[name] for name in existing_values if name in case.body
                    }
            for token in tokens:
                response = case.call(headers=build_auth_header(token))
                case.validate_response(response, checks=CHECKS)
                if response.status_code < 300:
                    succeeded.add(operation.label)
            # Reset the class in case this request archived it, or later changes would all get 409.
            school.classroom.save()

        send_case()

    for operation in sorted(operations, key=lambda operation: operation.method == "delete"):
        fuzz_operation(operation, schemathesis.GenerationMode.POSITIVE)
        if operation.body or operation.query:
            fuzz_operation(operation, schemathesis.GenerationMode.NEGATIVE)
    assert len(succeeded) > len(operations) / 2
