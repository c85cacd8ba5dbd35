"""Tests the teacher's dashboard: grid, trends, sound map, reviews and exports."""

import csv
import io
import zipfile
from importlib import import_module
from itertools import cycle

import pytest
from django.apps import apps
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from openpyxl import load_workbook
from praatio.textgrid import openTextgrid
from pytest_django.asserts import assertContains, assertNotContains

from practice.accounts.models import User
from practice.assignments.models import Assignment
from practice.assignments.services import create_assignment
from practice.prompts.models import Prompt
from practice.takes.models import Effort, Review, Take
from practice.takes.reviews import save_review
from practice.takes.services import delete_take
from scoring.result import Result
from tools.support.takes import add_submission, build_result

ESTIMATE_LABEL = "not yet checked against raters"
UI_SUBSTITUTION = {"œy": "ʌu"}


def get_cell(school):
    rows = school.client.get(school.url).context["rows"]
    return next(row.cells[0] for row in rows if row.learner == school.learner)


def test_grid_cell_state_tracks_submitted_takes(school, prompt):
    def submit_take(result):
        return add_submission(school.learner, school.assignment, result)

    assert get_cell(school).state == "not-started"
    submit_take(Result("id", "no_speech"))
    assert get_cell(school).state == "busy"
    submit_take(build_result(prompt.text, op=5))
    assert get_cell(school).state == "done"
    Assignment.objects.update(target=7)
    submit_take(build_result(prompt.text, op=5.2))
    assert (get_cell(school).state, get_cell(school).improved) == ("stuck", False)
    best = submit_take(build_result(prompt.text, op=6.96))
    assert (get_cell(school).state, get_cell(school).score, get_cell(school).improved) == (
        "done",
        7,
        True,
    )
    delete_take(best)
    assert (get_cell(school).try_count, get_cell(school).score) == (3, 5.2)


def test_grid_cell_averages_scores_of_latest_regression(school, prompt):
    def submit_take(text, op, regression):
        result = build_result(text.text, op=op, regression=regression)
        return add_submission(school.learner, school.assignment, result, text)

    other = Prompt.objects.create(language="nl", text="Een ander huis.")
    school.assignment.items.create(prompt=other)
    Assignment.objects.update(target=8)
    submit_take(prompt, 9, "mild")
    earlier = submit_take(other, 8, "mild")
    assert (get_cell(school).score, get_cell(school).state) == (8.5, "done")
    submit_take(prompt, 6, "strict")
    assert (get_cell(school).score, get_cell(school).state) == (6, "done")
    save_review(earlier, school.teacher, flagged_keys=[], op=7)
    assert get_cell(school).score == 6.5

    expected_rows = list(Effort.objects.order_by("pk").values())
    Effort.objects.update(best=F("highest"), highest=None, regression="")
    import_module("practice.takes.migrations.0003_marks_on_one_scale").recount(apps, None)
    assert list(Effort.objects.order_by("pk").values()) == expected_rows


def get_exported_result(school):
    text = school.client.get(f"{school.url}export/results.csv").content.decode("utf-8-sig")
    return next(row for row in csv.DictReader(io.StringIO(text)) if row["Username"] == "learner")


@pytest.mark.parametrize(
    ("scores", "expected"), [((7.5, 7.0), "7.3"), ((7.1, 7.6), "7.4"), ((7.05, 7.05), "7.1")]
)
def test_grid_and_export_round_half_up(school, prompt, scores, expected):
    second_prompt = Prompt.objects.create(language="nl", text="Een ander huis.")
    school.assignment.items.create(prompt=second_prompt)
    for assigned_prompt, op in zip((prompt, second_prompt), scores, strict=True):
        add_submission(
            school.learner,
            school.assignment,
            build_result(assigned_prompt.text, op=op),
            assigned_prompt,
        )
    assertContains(school.client.get(school.url), f"<b>{expected}<")
    assert get_exported_result(school)["Score"] == expected


@pytest.mark.parametrize(
    ("op", "target", "expected"),
    [(7.25, 7.3, "done"), (7.24, 7.3, "busy"), (7.2, 7.24, "done"), (7.2, 7.25, "busy")],
)
def test_score_and_target_are_compared_after_rounding(school, prompt, op, target, expected):
    Assignment.objects.update(target=target)
    add_submission(school.learner, school.assignment, build_result(prompt.text, op=op))
    assert get_cell(school).state == expected


def test_migration_rounds_stored_scores_half_up(school, prompt):
    add_submission(school.learner, school.assignment, build_result(prompt.text, op=7.25))
    Effort.objects.update(best=7.2, highest=7.2)
    import_module("practice.takes.migrations.0004_round_marks_half_up").round_marks(apps, None)
    assert list(Effort.objects.values_list("best", "highest")) == [(7.3, 7.3)]


def test_gain_of_exactly_half_a_point_counts_as_improved(school, prompt):
    for op in (7.7, 8.2):
        add_submission(school.learner, school.assignment, build_result(prompt.text, op=op))
    assert get_cell(school).improved


@pytest.mark.parametrize(
    ("op", "target", "expected"),
    [(9.3, None, "done"), (9.8, 8, "done"), (6, 5, "done"), (5, None, "stuck"), (9, 9.5, "stuck")],
)
def test_flagged_take_with_good_or_on_target_score_is_not_stuck(
    school, prompt, op, target, expected
):
    Assignment.objects.update(target=target)
    for _ in range(3):
        add_submission(
            school.learner,
            school.assignment,
            build_result(prompt.text, op=op, substitutions=UI_SUBSTITUTION),
        )
    assert get_cell(school).state == get_exported_result(school)["Status"] == expected


def test_grid_clears_stuck_state_if_finished_mean_reaches_threshold(school, prompt):
    second_prompt = Prompt.objects.create(language="nl", text="Een ander huis.")
    school.assignment.items.create(prompt=second_prompt)
    for _ in range(3):
        add_submission(
            school.learner,
            school.assignment,
            build_result(prompt.text, op=6.5, substitutions=UI_SUBSTITUTION),
        )
    assert get_cell(school).state == "stuck"
    add_submission(
        school.learner, school.assignment, build_result(second_prompt.text, op=10), second_prompt
    )
    assert get_cell(school).state == "done"


def test_class_trends_always_use_daily_means(school, prompt):
    for learner, op in zip(cycle([school.learner, school.classmate]), (10, 10, 8.6, 7.0, 8.6)):
        add_submission(learner, school.assignment, build_result(prompt.text, op=op))
    url = f"{school.url}trends/"
    assertContains(school.client.get(url), '<p class="figure">8.8</p>')
    for op in (7.1, 7.6):
        add_submission(
            school.learner, school.assignment, build_result(prompt.text, op=op), days_ago=1
        )
    assertContains(school.client.get(url), "8.8 <small>was 7.4</small>")


def test_stale_review_form_returns_409_and_merges_reviews(school, handed_in, make_client):
    school.classroom.teachers.add(school.other_teacher)
    url, colleague = f"{school.url}review/{handed_in.pk}/", make_client(school.other_teacher)
    first_review = {"op": 6, "comment": "Let op de ui", "wrong": ["0.0"], "version": ""}
    # Posting the same review twice simulates a double click, which is not a conflict.
    assert [school.client.post(url, first_review).status_code for _ in range(2)] == [302, 302]

    conflict = colleague.post(url, {"comment": "Goed tempo", "wrong": ["0.1"], "version": ""})
    assert list(Review.objects.values_list("op", "comment")) == [(6, "Let op de ui")]
    assertContains(conflict, "has not been saved yet", status_code=409)
    merged = {field.name: field.value() for field in conflict.context["form"]}
    phones = [phone for word in conflict.context["words"] for phone in word["phones"]]
    merged["wrong"] = [phone["key"] for phone in phones if phone["wrong"]]
    assert merged["wrong"] == ["0.0", "0.1"]
    assert colleague.post(url, merged).status_code == 302
    assert list(Review.objects.values_list("op", "comment")) == [(6, "Let op de ui\n\nGoed tempo")]

    current = {field.name: field.value() for field in school.client.get(url).context["form"]}
    assert school.client.post(url, current | {"op": 7}).status_code == 302
    assert colleague.post(url, current | {"op": 8}).status_code == 409
    assert Review.objects.get().op == 7


def test_grid_sorts_by_urgency_and_poll_returns_204_if_unchanged(school, handed_in):
    sort_query = {"sort": school.assignment.pk}
    for query, first in [
        (sort_query, school.classmate),
        (sort_query | {"reverse": 1}, school.learner),
    ]:
        assert school.client.get(school.url, query).context["rows"][0].learner == first
    poll = {
        "data": {"seen": school.client.get(school.url).context["seen"]},
        "headers": {"HX-Request": "true"},
    }
    assert school.client.get(school.url, **poll).status_code == 204
    add_submission(school.classmate, school.assignment, build_result(handed_in.text))
    assert school.client.get(school.url, **poll).status_code == 200


def test_assign_drill_targets_weak_learners_once(school, content, prompt):
    for learner, substitutions in [(school.learner, UI_SUBSTITUTION), (school.classmate, {})] * 2:
        result = build_result(prompt.text, substitutions=substitutions, unjudged="t")
        add_submission(learner, school.assignment, result, recording="take.wav")
    page = school.client.get(f"{school.url}sounds/")
    assert "t" in [sound.phone for sound in page.context["unscored_sounds"]]
    examples = school.client.get(f"{school.url}learners/{school.learner.pk}/examples/?sound=œy")
    assertContains(examples, "data-play=", count=2)
    for _ in range(2):
        school.client.post(f"{school.url}sounds/œy/assign/")
    drill = Assignment.objects.get(sound="œy")
    assert list(drill.learners.all()) == [school.learner]
    assert drill.get_prompts()[0].drill


def test_review_overrides_flags_and_keeps_stored_result(school, handed_in, make_client):
    assert school.learner.repetitions.exists()
    fields = {"op": 9, "comment": "<b>Goed</b>"}
    school.client.post(f"{school.url}review/{handed_in.pk}/", fields)
    take = Take.objects.get()
    assert (take.result, take.op, take.flagged) == (handed_in.result, handed_in.op, 0)
    assert not school.learner.repetitions.exists()
    assert (get_cell(school).score, get_cell(school).estimate_count) == (9, 0)
    assertContains(school.client.get(f"{school.url}review/"), "Nothing is waiting")

    learner = make_client(school.learner)
    assertContains(learner.get("/"), "&lt;b&gt;Goed")
    for text in ("&lt;b&gt;Goed", "Hardop: 7.6", "says that it was right", "No mistakes heard"):
        assertContains(learner.get(take.get_absolute_url()), text)
    assertNotContains(learner.get("/"), "From your teacher")


def test_pages_and_exports_label_unchecked_scores_as_estimates(school, handed_in):
    pages = ["", "trends/", f"learners/{school.learner.pk}/", f"review/{handed_in.pk}/"]
    for page in [*pages, "review/", "export/results.csv", "export/attempts.csv"]:
        assertContains(school.client.get(school.url + page), ESTIMATE_LABEL)


@pytest.mark.parametrize("sheet", ["results", "attempts"])
def test_exports_escape_spreadsheet_formulas(school, handed_in, sheet):
    User.objects.filter(pk=school.learner.pk).update(name="=Öztürk()")
    url = f"{school.url}export/{sheet}"
    for query, separator, score in [("", ",", "7.6"), ("?excel=nl", ";", "7,6")]:
        text = school.client.get(f"{url}.csv{query}").content.decode("utf-8-sig")
        rows = {row[0]: row for row in csv.reader(io.StringIO(text), delimiter=separator)}
        assert score in rows["'=Öztürk()"]
    workbook = load_workbook(io.BytesIO(school.client.get(f"{url}.xlsx").content))
    (row,) = (row for row in workbook.active.rows if row[0].value == "=Öztürk()")
    assert row[0].data_type == "s"
    assert 7.6 in [cell.value for cell in row]


def test_praat_archive_contains_audio_and_textgrid(school, handed_in, recording, tmp_path):
    handed_in.result["words"][0]["text"] = '"Het'
    handed_in.save()
    response = school.client.get(f"{school.url}review/{handed_in.pk}/praat.zip")
    zipfile.ZipFile(io.BytesIO(response.content)).extractall(tmp_path)
    stem = tmp_path / f"learner-{handed_in.pk}"
    assert stem.with_suffix(".wav").read_bytes().endswith(recording.pcm)
    textgrid = openTextgrid(f"{stem}.TextGrid", includeEmptyIntervals=False)
    assert [entry.label for entry in textgrid.getTier("words").entries][:2] == ['"Het', "oude"]
    assert "wrong: ʌu" in [entry.label for entry in textgrid.getTier("hardop").entries]


def test_dashboard_query_count_is_independent_of_class_size(school, handed_in, prompt):
    learner_path = f"learners/{school.learner.pk}/"
    pages = [
        "",
        "trends/",
        "sounds/",
        "review/",
        f"review/{handed_in.pk}/",
        "learners/",
        learner_path,
    ]
    pages += [f"{learner_path}examples/?sound=s", "export/results.csv", "export/attempts.csv"]

    def count_queries(page):
        with CaptureQueriesContext(connection) as queries:
            assert school.client.get(school.url + page).status_code == 200
        return len(queries)

    counts_before = {page: count_queries(page) for page in pages}
    for index in range(4):
        user = User.objects.create(username=f"extra{index}")
        school.classroom.memberships.create(learner=user)
        assignment = create_assignment(
            Assignment(classroom=school.classroom, due="2030-01-01"), [prompt]
        )
        for learner in (user, school.learner):
            add_submission(
                learner, assignment, build_result(prompt.text, substitutions=UI_SUBSTITUTION)
            )
    assert {page: count_queries(page) for page in pages} == counts_before
    assert max(counts_before.values()) <= 12
