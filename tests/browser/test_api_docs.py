"""Tests the Swagger UI page, including that it causes no CSP violation or cross-origin request."""

import pytest
from playwright.sync_api import expect

from practice.core.wav import build_wav_file
from tests.api.client import issue_token


def authorize_page(page, token):
    page.get_by_role("button", name="Authorize").click()
    page.get_by_label("auth-bearer-value").fill(token)
    page.get_by_role("button", name="Apply credentials").click()
    page.get_by_role("button", name="Close", exact=True).last.click()


def open_operation(page, name):
    operation = page.locator(f"#operations-{name}")
    operation.locator(".opblock-summary-control").click()
    operation.get_by_role("button", name="Try it out").click()
    return operation


def test_api_docs_accept_token_created_on_site(open_page, learner):
    page = open_page(learner)
    page.goto("/tokens/")
    page.get_by_label("Name").fill("Trial")
    page.get_by_label("Your password").fill("first secret phrase")
    page.get_by_role("button", name="Make a token").click()
    token = page.locator("#secret").inner_text()
    page.get_by_role("link", name="API reference").click()

    authorize_page(page, token)
    for name, expected_text in (
        ("prompts-list_prompts", '"results"'),
        ("account-get_account", "learner"),
    ):
        operation = open_operation(page, name)
        operation.get_by_role("button", name="Execute").click()
        expect(operation.locator(".live-responses-table")).to_contain_text(expected_text)

    result = page.locator("#model-Result")
    result.get_by_role("button").click()
    result.get_by_role("row", name="op*").get_by_role("button").click()
    expect(result).to_contain_text("Overall pronunciation")


@pytest.mark.parametrize(
    ("name", "expected_statuses", "take_count"),
    [("score-score", [200, 200, 200], 0), ("attempts-create_attempt", [201, 200, 201], 2)],
)
def test_api_docs_upload_forms_score_each_file(
    open_page, learner, recording, name, expected_statuses, take_count
):
    page = open_page(learner)
    page.goto("/api/docs/")
    authorize_page(page, issue_token(learner))
    operation = open_operation(page, name)

    def get_field(field_name):
        return (
            operation.locator(f"[data-property-name={field_name}]").locator("input, select").first
        )

    def execute_request():
        with page.expect_response(lambda response: response.request.method == "POST") as event:
            operation.get_by_role("button", name="Execute").click()
        return event.value

    expect(get_field("prompt")).to_have_value("")
    get_field("prompt").fill("1")
    get_field("prompt").blur()
    operation.get_by_role("button", name="Reset").click()
    expect(get_field("prompt")).to_have_value("")
    get_field("text").fill(recording.text)
    # Swagger UI debounces its text inputs, and blurring commits the value at once.
    get_field("text").blur()
    get_field("language").select_option(recording.language)
    get_field("audio").set_input_files(recording.path)
    responses = [execute_request(), execute_request()]
    silence = build_wav_file(bytes(32_000), 16_000).open().read()
    get_field("audio").set_input_files(
        {"name": "a.wav", "mimeType": "audio/wav", "buffer": silence}
    )
    responses.append(execute_request())

    assert [response.status for response in responses] == expected_statuses
    assert [response.json()["status"] for response in responses] == [
        "scored",
        "scored",
        "no_speech",
    ]
    assert learner.takes.count() == take_count
