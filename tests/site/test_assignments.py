"""Tests assignments, class texts, pronunciation corrections and model recordings."""

import io
import wave
from datetime import UTC, date, datetime
from uuid import uuid4

import pytest
from django.core.files.base import ContentFile
from django.utils import timezone
from pytest_django.asserts import assertContains, assertNotContains

from practice.assignments.models import Assignment
from practice.core.wav import build_wav_file, convert_to_wav
from practice.prompts.models import Kind
from practice.prompts.queries import get_library_prompts
from practice.prompts.services import set_model_recording
from practice.takes.protocol import build_take
from tests.api.client import ApiClient


def load_edit_form(client, url):
    """Return the POST data of the unchanged assignment form at `url`."""
    return get_form_data(client.get(url))


def get_form_data(response):
    form = response.context["form"]
    values = {field.name: field.value() for field in form if field.name != "everyone"}
    values["learners"] = [box.data["value"] for box in form["learners"] if box.data["selected"]]
    return {name: "" if value is None else value for name, value in values.items()}


def test_add_assignment_expands_drill_and_test_for_selected_learners(
    school, content, prompt, make_client
):
    fields = {"title": "Extra", "due": "2030-01-01", "learners": [school.learner.pk]}
    url = f"{school.url}assignments/new/"
    assertContains(school.client.post(url, fields), "Choose at least one")
    school.client.post(url, fields | {"items": [prompt.pk, "drill-man-maan", "test"]})
    assignment = Assignment.objects.with_size().get(title="Extra")
    assert assignment.size == 1 + 14 + 10
    assertContains(make_client(school.learner).get("/"), "Extra")
    assertNotContains(make_client(school.classmate).get("/"), "Extra")

    def resolve_assignment(**fields):
        return build_take({"id": uuid4(), **fields}, school.learner).assignment

    test_prompt_id = get_library_prompts("nl", Kind.TEST).first().pk
    assert resolve_assignment(prompt=test_prompt_id, sitting=assignment.sitting) == assignment
    assert resolve_assignment(prompt=test_prompt_id, sitting=uuid4()) is None
    assert resolve_assignment(prompt=test_prompt_id, assignment=school.assignment.pk) is None
    school.client.post(f"{school.url}assignments/{assignment.pk}/withdraw/")
    assert resolve_assignment(prompt=prompt.pk, assignment=assignment.pk) is None


def test_overdue_status_uses_school_time_zone(
    school, prompt, administrator, make_client, monkeypatch
):
    monkeypatch.setattr(timezone, "now", lambda: datetime(2020, 1, 1, 23, 30, tzinfo=UTC))
    Assignment.objects.update(due=date(2020, 1, 1))
    learner = make_client(school.learner)
    assertNotContains(learner.get("/assignments/"), "overdue")
    make_client(administrator).post("/manage/time-zone/", {"time_zone": "Europe/Amsterdam"})
    assertContains(learner.get("/assignments/"), "overdue")
    timezone.deactivate()
    assert build_take({"id": uuid4(), "prompt": prompt.pk}, school.learner).day == date(2020, 1, 2)


def test_add_class_text_splits_sentences_without_duplicates(school):
    text = "Dag mevr. Smit! Zeg “blarfen.” Hoe gaat het?\n\nGoed"
    for _ in range(2):
        school.client.post(f"{school.url}texts/", {"text": text, "split": "on"})
    texts = dict(school.classroom.texts.values_list("text", "has_guesses"))
    assert list(texts) == ["Dag mevr. Smit!", "Zeg “blarfen.”", "Hoe gaat het?", "Goed"]
    assert texts["Zeg “blarfen.”"] and not texts["Goed"]
    assertContains(school.client.post(f"{school.url}texts/", {"text": "ж"}), "cannot read")


@pytest.mark.django_db(transaction=True)
def test_pronunciation_correction_applies_to_new_takes(school, prompt, recording, make_client):
    url = f"/manage/texts/{prompt.pk}/pronunciation/?word=2"
    assertContains(school.client.post(url, {"phones": "h q s"}), "not one of the sounds")
    school.client.post(url, {"phones": "ɦ œy s t"})
    fields = {"id": uuid4(), "prompt": prompt.pk, "audio": io.BytesIO(recording.path.read_bytes())}
    result = make_client(school.learner).post("/takes/", fields).json()["result"]
    assert [phone["phone"] for phone in result["words"][2]["phones"]] == ["ɦ", "œy", "s", "t"]
    retry = {"id": uuid4(), "language": "nl", "text": "huis", "within": prompt.pk}
    assert build_take(retry, school.learner).corrections == {"huis": "ɦ œy s t"}

    school.client.post(url, {"undo": ""})
    prompt.refresh_from_db()
    assert prompt.corrections == {}
    assert school.learner.takes.get().corrections == {"huis": "ɦ œy s t"}


def test_recording_queue_stores_audio_for_each_selected_prompt(school, content, recording):
    prompts = get_library_prompts("nl", Kind.SENTENCE)[:2]
    url = school.client.post(f"{school.url}texts/record/", {"items": [p.pk for p in prompts]}).url
    for _ in prompts:
        url = school.client.post(url, {"audio": io.BytesIO(recording.path.read_bytes())}).url
    assert url == f"{school.url}texts/"
    assert all(prompt.model_recording for prompt in prompts.all())


def test_convert_to_wav_limits_sample_rate_to_48_khz():
    upload = ContentFile(build_wav_file(b"\0\1" * 384_000, 384_000).open().read())
    with wave.open(convert_to_wav(upload).open()) as stored:
        assert (stored.getframerate(), stored.getnframes()) == (48_000, 48_000)


@pytest.mark.parametrize("account_is_deleted", [False, True])
def test_edit_assignment_stays_restricted_after_last_learner_leaves(school, account_is_deleted):
    assignment = school.assignment
    url = f"{school.url}assignments/{assignment.pk}/"
    school.client.post(url, load_edit_form(school.client, url) | {"learners": [school.learner.pk]})
    fields = load_edit_form(school.client, url) | {"learners": []}
    assertContains(school.client.post(url, fields), "Tick at least one learner")
    (school.learner if account_is_deleted else school.learner.memberships.get()).delete()

    assert school.client.post(url, load_edit_form(school.client, url)).status_code == 302
    assert not Assignment.objects.assigned_to(school.classmate)
    assert assignment.learners.exists() != account_is_deleted

    teacher, path = ApiClient(school.teacher), f"assignments/{assignment.pk}/"
    stored = teacher.get(path).json()
    assert teacher.patch(path, {"learners": stored["learners"]}).json() == stored
    assert teacher.patch(path, {"everyone": True}).json()["learners"] == []
    assert Assignment.objects.assigned_to(school.classmate).get() == assignment


def test_edit_assignment_rejects_stale_form_and_merges_changes(school, make_client):
    school.classroom.teachers.add(school.other_teacher)
    url = f"{school.url}assignments/{school.assignment.pk}/"
    stale_data = load_edit_form(school.client, url)
    changes = {"title": "<b>First", "due": "2030-01-01", "learners": [school.classmate.pk]}
    assert make_client(school.other_teacher).post(url, stale_data | changes).status_code == 302
    stored = Assignment.objects.values_list("title", "due", "target", "learners")

    conflict = school.client.post(url, stale_data | {"title": "Second", "target": 7})
    assertContains(conflict, "&lt;b&gt;First", status_code=409)
    assert stored.get() == ("<b>First", date(2030, 1, 1), None, school.classmate.pk)

    assert school.client.post(url, get_form_data(conflict)).status_code == 302
    assert stored.get() == ("Second", date(2030, 1, 1), 7, school.classmate.pk)


@pytest.mark.parametrize("changes", [{"title": "Other"}, {"due": "2030-01-01"}, {"target": 7}])
def test_edit_assignment_does_not_revert_concurrent_api_change(school, changes):
    path = f"assignments/{school.assignment.pk}/"
    stale_data = load_edit_form(school.client, school.url + path)
    teacher = ApiClient(school.teacher)
    expected = teacher.patch(path, changes).json()
    for version in ({}, {"version": ""}):
        assert school.client.post(school.url + path, stale_data | version).status_code == 409
    assert teacher.get(path).json() == expected


def test_edit_assignment_accepts_repeated_post(school):
    url = f"{school.url}assignments/{school.assignment.pk}/"
    for changes in ({"learners": [school.learner.pk]}, {"everyone": "on"}):
        data = load_edit_form(school.client, url) | changes
        assert [school.client.post(url, data).status_code for _ in range(2)] == [302, 302]
        assert Assignment.objects.get().everyone == ("everyone" in changes)


@pytest.mark.django_db(transaction=True)
def test_removed_prompt_serves_model_recording_while_assigned(school, recording, make_client):
    text = school.classroom.texts.create(kind=Kind.CLASS, language="nl", text=recording.text)
    set_model_recording(text, build_wav_file(recording.pcm, recording.sample_rate))
    school.client.post(f"{school.url}texts/{text.pk}/remove/")
    learner, url = make_client(school.learner), f"/read/{text.pk}/model.wav"
    assert learner.head(url).status_code == 404
    school.assignment.items.create(prompt=text)
    assert learner.head(url).status_code == 200
    assert make_client(school.other_teacher).head(url).status_code == 404
    school.client.post(f"/manage/texts/{text.pk}/recording/remove/")
    assert learner.head(url).status_code == 404
