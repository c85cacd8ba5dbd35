"""Tests the attempt pages, and the querysets that define who may see a take."""

from pathlib import Path
from urllib.request import Request, urlopen

from pytest_django.asserts import assertContains, assertNotContains

from practice.takes.models import Take
from tools.support.takes import add_submission, add_take, build_result


def test_attempt_list_shows_only_own_takes(waiting_take, learner, outsider, make_client):
    assertContains(make_client(learner).get("/attempts/"), waiting_take.text)
    assertNotContains(make_client(outsider).get("/attempts/"), waiting_take.text)


def test_attempt_page_polls_only_while_take_is_waiting(waiting_take, learner, make_client):
    client, url = make_client(learner), waiting_take.get_absolute_url()
    assertContains(client.get(url), f'hx-get="{url}"')
    Take.objects.update(status="no_speech", result={"status": "no_speech"})
    assertContains(client.get(url), "No speech was heard")
    assertNotContains(client.get(url), "hx-get")


def test_recording_is_served_whole_and_by_range(site_url, waiting_take, learner, make_client):
    content = Path(waiting_take.recording.path).read_bytes()
    url = f"{site_url}/attempts/{waiting_take.pk}/recording.wav"
    cookie = {"Cookie": f"hardop_session={make_client(learner).session.session_key}"}
    with urlopen(Request(url, headers=cookie)) as full_response:
        assert full_response.read() == content
        assert "no-store" in full_response.headers["Cache-Control"]
    with urlopen(Request(url, headers=cookie | {"Range": "bytes=20000-20009"})) as partial_response:
        assert (partial_response.status, partial_response.read()) == (206, content[20000:20010])
        assert partial_response.headers["Content-Range"] == f"bytes 20000-20009/{len(content)}"


def test_missing_recording_file_returns_404(waiting_take, learner, make_client):
    Path(waiting_take.recording.path).unlink()
    assert make_client(learner).get(f"/attempts/{waiting_take.pk}/recording.wav").status_code == 404


def test_delete_attempt_removes_take_and_recording_for_owner_only(
    transactional_db, waiting_take, learner, outsider, make_client
):
    url, recording_path = f"/attempts/{waiting_take.pk}/delete/", Path(waiting_take.recording.path)
    assert make_client(outsider).post(url).status_code == 404
    assert recording_path.exists()
    make_client(learner).post(url)
    assert not Take.objects.exists()
    assert not recording_path.exists()


def test_visible_to_returns_own_takes_and_submissions_of_current_members(school, prompt):
    result = build_result(prompt.text)
    submission = add_submission(school.learner, school.assignment, result)
    private_take = add_take(school.learner, prompt, result)
    assert set(Take.objects.visible_to(school.learner)) == {submission, private_take}
    assert list(Take.objects.visible_to(school.teacher)) == [submission]
    assert list(Take.objects.submitted_to(school.classroom)) == [submission]
    assert not Take.objects.visible_to(school.other_teacher).exists()

    school.learner.memberships.all().delete()
    assert Take.objects.visible_to(school.learner).count() == 2
    assert not Take.objects.visible_to(school.teacher).exists()
    assert not Take.objects.submitted_to(school.classroom).exists()
