"""Tests rating rounds: setup, rating, privacy and the report."""

import json
from typing import get_args
from uuid import uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from pytest_django.asserts import assertContains, assertNotContains

from practice.core.wav import build_wav_file
from practice.prompts.models import Kind
from practice.prompts.queries import get_library_prompts
from practice.rating import labels, queries, services
from practice.rating.models import Clip, Round, Task
from practice.takes.services import delete_take
from scoring.agreement import MachineScores, analyse_ratings
from scoring.agreement.report import FindingCode
from scoring.agreement.statistics import Reason
from scoring.result import Result
from tools.support.processes import run_hardop
from tools.support.rounds import create_draft_round, create_started_round, rate_all_tasks
from tools.support.takes import add_submission, build_result


@pytest.fixture
def started_round(rated_class):
    return create_started_round(rated_class.classroom, rated_class.raters)


def test_create_round_combines_sentence_set_into_one_item(content, school):
    sitting, sentences = uuid4(), list(get_library_prompts("nl", Kind.TEST))
    for number, prompt in enumerate(sentences[:9]):
        result = build_result(prompt.text, op=4 + number)
        add_submission(
            school.learner, school.assignment, result, prompt, sitting=sitting, recording="a"
        )
    new_round_url = f"{school.url}rounds/new/"
    assert (
        school.client.post(new_round_url, {"title": "x", "sources": "set2"}).context["form"].errors
    )
    data = {"title": "<b>Mine</b>", "sources": "set1", "natives": school.learner.pk}
    assertContains(school.client.post(new_round_url, data, follow=True), "&lt;b&gt;Mine")
    item = Round.objects.get().items.get()
    assert [clip.text for clip in item.clips.all()] == [prompt.text for prompt in sentences[:5]]
    assert (item.native, item.scores["op"], item.scores["td"]) == (True, 6, pytest.approx(11.5))

    delete_take(item.clips.last().take)
    assert not Clip.objects.exists()
    assert school.learner.takes.count() == 8


def test_create_round_selects_latest_scored_take_with_recording(school, prompt):
    def submit_take(result, recording):
        return add_submission(school.learner, school.assignment, result, recording=recording)

    *_, expected = (submit_take(build_result(prompt.text), name) for name in ("first", "second"))
    submit_take(build_result(prompt.text), "")
    submit_take(Result("id", "no_speech"), "silence")
    assert create_draft_round(school.classroom).items.get().clips.get().take == expected


def test_show_round_query_count_is_independent_of_rater_count(
    rated_class, started_round, django_assert_num_queries
):
    with CaptureQueriesContext(connection) as captured:
        page = rated_class.client.get(started_round.get_absolute_url())
    assertContains(page, "Part 2: 0 of ", count=3)
    query_count = len(captured)
    for speaker in rated_class.speakers:
        services.invite_rater(started_round, speaker, "B")
    with django_assert_num_queries(query_count):
        rated_class.client.get(started_round.get_absolute_url())


def test_invite_and_start_reject_invalid_input(rated_class):
    client, round = rated_class.client, create_draft_round(rated_class.classroom)
    url = round.get_absolute_url()
    assertContains(client.post(f"{url}raters/", {"username": "x", "group": "A"}), "Nobody has")
    client.post(f"{url}raters/", {"username": "TEACHER", "group": "A"})
    assertContains(client.post(f"{url}start/"), "at least two raters")
    client.post(f"{url}raters/", {"username": "guest", "group": "B"})
    assertContains(client.post(f"{url}start/", {"overlap": 15}), "At most 14 recordings")
    assertContains(client.post(f"{url}start/", {"anchors": 15}), "at most 14 warm-up")
    assert not Task.objects.exists()
    for _ in range(2):
        client.post(f"{url}start/", {"overlap": 4})
    # Expected task count: 2 raters × 2 parts × (5 anchors + 14 items + 4 repeats).
    assert Task.objects.count() == 2 * 2 * (5 + 14 + 4)


def test_add_native_item_scores_upload_and_delete_round_removes_file(
    rated_class, recording, django_capture_on_commit_callbacks
):
    round = create_draft_round(rated_class.classroom)
    url, wav = round.get_absolute_url(), build_wav_file(recording.pcm, recording.sample_rate)
    spoken, silence = wav.open().read(), build_wav_file(bytes(16_000), 16_000).open().read()

    def upload_files(*contents):
        files = [SimpleUploadedFile("a.wav", content) for content in contents]
        data = {"speaker": 1, "text": 0, "agreed": "on", "audio": files}
        return rated_class.client.post(f"{url}natives/", data, follow=True)

    assertContains(upload_files(), "required")
    assertContains(upload_files(b"text"), "not a recording")
    assertContains(upload_files(silence), "did not hear")
    assertContains(upload_files(spoken, spoken), "as many files")
    assertContains(upload_files(spoken), "Native speaker 1")
    item = round.items.get(learner=None)
    assert item.native
    assert item.scores["predictors"]
    file = item.clips.get().upload
    assert file.storage.exists(file.name)
    with django_capture_on_commit_callbacks(execute=True):
        rated_class.client.post(f"{url}delete/")
    assert not file.storage.exists(file.name)
    assert rated_class.speakers[0].takes.exists()


def test_rate_task_accepts_only_next_or_last_rated_task(rated_class, started_round, make_client):
    client, rater_url = make_client(rated_class.guest), f"/rate/{started_round.pk}/"
    assertContains(client.get("/"), rater_url)
    assert client.get(f"{rater_url}2/").url == rater_url
    for invalid_data in ({}, {"op": 11}, {"op": "7.5"}):
        assert client.post(f"{rater_url}1/", invalid_data).context["form"].errors
    for position, op in [(1, 3), (1, 4), (2, 5), (1, 9)]:
        client.post(f"{rater_url}{position}/", {"op": op})
    rated = Task.objects.exclude(rated=None)
    assert [task.scores for task in rated] == [{"op": 4}, {"op": 5}]
    assertContains(make_client(rated_class.guest).get(rater_url), f"{rater_url}3/")
    assert queries.load_ratings(started_round) == ([], {}), "ratings of anchors must be excluded"

    rated_class.client.post(f"{started_round.get_absolute_url()}close/")
    client.post(f"{rater_url}3/", {"op": 5})
    assert rated.count() == 2
    assert client.get(f"{rater_url}3/1.wav").status_code == 404


def test_rater_views_expose_no_identities_or_results(rated_class, started_round, make_client):
    client, task = make_client(rated_class.guest), f"/rate/{started_round.pk}/1/"
    page, audio = client.get(task), client.get(f"{task}1.wav", headers={"Range": "bytes=0-9"})
    for secret in ("speaker0", "speaker1", "colleague", "/attempts/1", "/review/", "nl-neural"):
        assertNotContains(page, secret)
    assert audio.status_code == 206
    assert not {"ETag", "Last-Modified", "Content-Disposition"} & set(audio.headers)
    url = started_round.get_absolute_url()
    for name in ("report/", "ratings.csv", "scores.jsonl", "calibration/"):
        assert client.get(url + name).status_code == 404
        assert rated_class.client.get(url + name).url == url, "the teacher is still rating"


def test_serve_clip_requires_current_consent_for_outsider(rated_class, make_client):
    school, consent = rated_class, f"{rated_class.url}consent/"
    add_submission(
        school.learner, school.assignment, build_result("Ons huis."), recording="take.wav"
    )
    teachers_only_round = create_started_round(
        school.classroom, dict.fromkeys([school.teacher, school.colleague], "A")
    )
    assert Task.objects.filter(
        rater__round=teachers_only_round, item__learner=school.learner
    ).exists()
    round = create_started_round(school.classroom, school.raters)
    assert not Task.objects.filter(rater__round=round, item__learner=school.learner).exists()

    guest, rater_url = make_client(school.guest), f"/rate/{round.pk}/"
    speaker = round.raters.get(user=school.guest).tasks.first().item.learner
    teacher_task = round.raters.get(user=school.teacher).tasks.filter(item__learner=speaker).first()
    assert guest.get(f"{rater_url}1/1.wav").status_code == 200
    make_client(speaker).post(consent)
    assert guest.get(f"{rater_url}1/1.wav").status_code == 404
    assertContains(guest.post(f"{rater_url}1/", {"op": 5}, follow=True), f"{rater_url}2/")
    assert school.client.get(f"{rater_url}{teacher_task.position}/1.wav").status_code == 200
    make_client(speaker).post(consent, {"agreed": "on"})
    assert guest.get(f"{rater_url}1/1.wav").status_code == 200


def test_show_report_excludes_deleted_take_and_former_member(rated_class, started_round):
    rate_all_tasks(started_round)
    delete_take(rated_class.speakers[0].takes.get())
    rated_class.speakers[1].memberships.all().delete()
    report = rated_class.client.get(f"{started_round.get_absolute_url()}report/")
    assert report.context["counts"].speakers == 12
    assertContains(rated_class.client.get(f"/rate/{started_round.pk}/"), "rated everything")


def test_show_report_gives_reason_for_missing_estimate(rated_class, started_round):
    client, url = rated_class.client, started_round.get_absolute_url()
    client.post(f"{url}close/")
    assertContains(client.get(f"{url}report/"), "when the first ratings are in")
    rate_all_tasks(started_round, position=6)
    assertContains(client.get(f"{url}report/"), "too little data")
    assertContains(client.post(f"{url}calibration/", follow=True), "at least 12 speakers")
    assert not started_round.fits.exists()
    rate_all_tasks(started_round, part="overall")
    started_round.raters.last().tasks.exclude(rated=None).update(scores={"op": 7})
    assertContains(client.get(f"{url}report/"), "Rater R3 gave one OP throughout")
    dutch = client.get(f"{url}report/", headers={"Accept-Language": "nl"})
    assertContains(dutch, "Beoordelaar R3 gaf steeds dezelfde OP")


def test_labels_define_text_for_every_finding_and_reason():
    assert labels.FINDING_TEMPLATES.keys() == set(get_args(FindingCode))
    assert labels.REASON_LABELS.keys() == set(get_args(Reason))


def test_exports_reproduce_report_and_contain_no_names(rated_class, outsider, tmp_path):
    round = create_started_round(rated_class.classroom, rated_class.raters | {outsider: "B"})
    rate_all_tasks(round)
    files = [tmp_path / "ratings.csv", tmp_path / "scores.jsonl"]
    for file in files:
        file.write_bytes(rated_class.client.get(round.get_absolute_url() + file.name).content)
        for name in ("speaker1", "teacher", "guest", "Autumn", "huis"):
            assert name not in file.read_text()
    process = run_hardop("agreement", files[0], "--scores", files[1], "--json")
    ratings, scores = queries.load_ratings(round)
    report = analyse_ratings(
        ratings,
        {
            item_id: MachineScores.from_result(item_scores)
            for item_id, item_scores in scores.items()
        },
    )
    assert json.loads(process.stdout) == json.loads(json.dumps(report.to_dict()))
    assert all(MachineScores.from_result(item_scores).sounds for item_scores in scores.values())
    page = rated_class.client.get(f"{round.get_absolute_url()}report/")
    assertContains(page, f"{report.interrater[0].alpha.value:.2f} <small>")
