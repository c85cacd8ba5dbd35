"""Tests the pronunciation assessment: sittings (single runs), skipped sentences and the report."""

import json
from io import BytesIO
from uuid import uuid4
from zipfile import ZipFile

import pytest
from pytest_django.asserts import assertContains, assertNotContains

from practice.assignments.models import Assignment
from practice.assignments.services import create_assignment
from practice.content import load_content
from practice.learner.report import build_report
from practice.privacy.models import Erasure
from practice.privacy.services import request_erasure
from practice.privacy.tasks import finish_erasures
from practice.prompts.models import Kind
from practice.prompts.queries import get_library_prompts
from practice.takes.feedback.receipts import sign_receipt
from practice.takes.models import SkippedSentence, Take
from scoring.result import Result
from tools.support.takes import add_submission, add_take, build_result

SITTING = uuid4()
URL = f"/nl/test/{SITTING}/"


@pytest.fixture
def prompts(content):
    return list(get_library_prompts("nl", Kind.TEST))


def test_build_report_averages_two_combined_sets():
    first_set = [
        build_result("Ja hoor", op=op, td=td, ros=12 / td) for op, td in [(4, 1)] * 4 + [(9, 6)]
    ]
    second_set = [build_result("Ja hoor", op=8, td=1, ros=10)] * 5
    report = build_report([result.to_dict() for result in first_set + second_set], "nl")
    measures = [(scores["op"], scores["td"], scores["ros"]) for scores, _ in report["sets"]]
    assert measures == [(5, 10, 6), (8, 5, 10)]
    assert [report["result"][name] for name in ("op", "td", "ros")] == [6.5, 7.5, 8]
    assert report["result"]["native"]["td"] == pytest.approx([7.5, 10.5])


def test_sitting_resumes_at_first_unscored_sentence_and_ends_in_report(
    prompts, learner, outsider, make_client
):
    assert [prompt.text for prompt in prompts] == list(sum(load_content("nl").test_sets, ()))
    client = make_client(learner)
    add_take(learner, prompts[0], build_result(prompts[0].text, op=2), sitting=SITTING)
    add_take(learner, prompts[1], Result("id", "no_speech"), sitting=SITTING)
    assertContains(client.get(URL), "Sentence 2 of 10")
    assertContains(client.get("/nl/test/"), "continue")

    for prompt in prompts:
        add_take(learner, prompt, build_result(prompt.text, op=7), sitting=SITTING)
    report = client.get(URL)
    assert report.context["result"]["op"] == 7
    assertContains(report, "not yet checked against raters")
    assertContains(client.get("/nl/test/"), URL)
    assertNotContains(make_client(outsider).get(URL), "Test report")


def test_anonymous_receipts_are_valid_only_for_their_sitting(prompts, client):
    receipts = [
        sign_receipt(
            Take(prompt=prompt, sitting=SITTING, result=build_result(prompt.text).to_dict())
        )
        for prompt in prompts
    ]
    assertContains(client.post(URL, {"receipt": receipts[:9]}), "Sentence 10 of 10")
    assertContains(client.post(URL, {"receipt": receipts}), "Test report")
    assert client.post(URL, {"receipt": [receipts[0][1:]]}).status_code == 400
    assert client.post(f"/nl/test/{uuid4()}/", {"receipt": receipts}).status_code == 400


def test_sitting_with_skipped_sentence_is_complete_and_allows_retry(
    prompts, learner, outsider, make_client
):
    client = make_client(learner)
    add_take(learner, prompts[0], build_result(prompts[0].text, op=1), sitting=SITTING)
    assertContains(client.post(URL, {"skip": prompts[0].pk}, follow=True), "Sentence 2 of 10")
    assertContains(make_client(outsider).get(URL), "Sentence 1 of 10")
    for prompt in prompts[1:]:
        add_take(learner, prompt, build_result(prompt.text, op=7), sitting=SITTING)
    assertContains(client.get("/nl/test/"), '<span class="tag">report</span>')
    report = client.get(URL)
    assertContains(report, "One sentence was skipped")
    assert report.context["result"]["op"] == 7

    assertContains(report, f"?retry={prompts[0].pk}")
    assertContains(client.get(URL, {"retry": prompts[0].pk}), "Sentence 1 of 10")
    add_take(learner, prompts[0], build_result(prompts[0].text, op=2), sitting=SITTING)
    report = client.get(URL, {"retry": prompts[0].pk})
    assert (report.context["skipped_count"], report.context["result"]["op"]) == (0, 6.5)


def test_skipping_all_sentences_gives_no_report(prompts, learner, client, make_client):
    fields = {"skip": [prompt.pk for prompt in prompts]}
    for user_client in (client, make_client(learner)):
        assertContains(user_client.post(URL, fields, follow=True), "no report")


def test_anonymous_skip_discards_receipt_of_sentence(prompts, client):
    results = [build_result(p.text, op=1 if p == prompts[0] else 7).to_dict() for p in prompts]
    receipts = [
        sign_receipt(Take(prompt=prompt, sitting=SITTING, result=result))
        for prompt, result in zip(prompts, results, strict=True)
    ]
    report = client.post(URL, {"receipt": receipts, "skip": prompts[0].pk})
    assert (report.context["skipped_count"], report.context["result"]["op"]) == (1, 7)


def test_skipped_assigned_sentence_has_no_score_and_stays_open(prompts, school, make_client):
    assignment = create_assignment(
        Assignment(classroom=school.classroom, due="2030-01-01"), prompts
    )
    client, url = make_client(school.learner), f"/nl/test/{assignment.sitting}/"
    for prompt in prompts:
        result = build_result(prompt.text, op=1 if prompt == prompts[2] else 7)
        add_submission(school.learner, assignment, result, prompt, sitting=assignment.sitting)
    client.post(url, {"skip": prompts[2].pk})
    rows = school.client.get(school.url).context["rows"]
    cell = next(row.cells[0] for row in rows if row.learner == school.learner)
    assert (cell.score, cell.done_count) == (7, 9)
    assertContains(client.get(f"/assignments/{assignment.pk}/3/", follow=True), "Sentence 3 of 10")


@pytest.mark.parametrize("what", [Erasure.What.ATTEMPTS, Erasure.What.ACCOUNT])
def test_skipped_sentence_is_exported_and_erased_with_user_data(
    prompts, learner, make_client, what
):
    client = make_client(learner)
    client.post(URL, {"skip": prompts[0].pk})
    account = json.loads(
        ZipFile(BytesIO(client.get("/my-data/hardop.zip").content)).read("account.json")
    )
    assert [skip["text"] for skip in account["skipped_test_sentences"]] == [prompts[0].text]
    request_erasure(learner, what)
    finish_erasures.call()
    assert not SkippedSentence.objects.exists()


def test_report_rounds_set_mean_half_up(prompts, learner, make_client):
    for prompt, op in zip(prompts, (7.1, 7.6), strict=False):
        add_take(learner, prompt, build_result(prompt.text, op=op), sitting=SITTING)
    report = make_client(learner).post(URL, {"skip": [p.pk for p in prompts[2:]]}, follow=True)
    assertContains(report, ">7.4</data>")
    assertContains(report, "The whole set</th><td>7.4<")
