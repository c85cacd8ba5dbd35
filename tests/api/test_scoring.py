"""Tests scoring through the API. A live server starts slowly, so each test has several cases."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

from practice.takes.models import Take
from scoring.scorer import Scorer
from tests.api.client import assert_matches_schema, issue_token, upload_audio
from tests.support.sockets import send_take
from tools.support.processes import TIMEOUT_SECONDS, run_hardop, score_with_cli, wait_until


def test_api_socket_and_cli_return_same_result(site_url, learner, prompt, recording):
    token, audio = issue_token(learner), recording.path.read_bytes()
    text = {"language": recording.language, "text": recording.text}
    scored = upload_audio(site_url, "score/", token, audio, **text)
    assert not Take.objects.exists()
    stored = upload_audio(site_url, "attempts/", token, audio, id=uuid4(), prompt=prompt.pk)
    assert_matches_schema("post", "/api/score/", scored)
    assert_matches_schema("post", "/api/attempts/", stored)

    cli_output = score_with_cli(recording.path, **text)
    assert cli_output["status"] == "scored"
    socket_result = send_take(site_url, prompt.pk, recording.pcm)["result"]
    for result in (scored.json(), stored.json()["result"], socket_result):
        assert result | {"id": cli_output["id"]} == cli_output


def test_pronunciations_endpoint_matches_cli_output(learner_api):
    text = "Het huis – in 1984 bij Zwikkelaar."
    cli_output = json.loads(run_hardop("pronounce", "--language", "nl", text, "--json").stdout)
    assert learner_api.get(f"pronunciations/?language=nl&text={text}").json() == cli_output
    assert (
        learner_api.post("pronunciations/", {"language": "nl", "text": text}).json() == cli_output
    )


def test_create_attempt_is_idempotent_and_stores_nothing_for_bad_input(
    site_url, school, prompt, recording, settings
):
    token, audio = issue_token(school.learner), recording.path.read_bytes()
    fields = {"id": uuid4(), "prompt": prompt.pk, "assignment": school.assignment.pk}
    for content, changes, expected in (
        (b"no audio", {}, (400, "cannot_score")),
        (b"", {}, (400, "invalid")),
        (audio, {"id": None}, (400, "invalid")),
        (audio, {"language": "nl", "text": "Beide"}, (400, "invalid")),
        (audio, {"prompt": None, "language": "nl", "text": "ja " * 2000}, (400, "cannot_score")),
        (audio, {"prompt": prompt.pk + 1}, (404, "unknown_prompt")),
    ):
        response = upload_audio(site_url, "attempts/", token, content, **fields | changes)
        assert (response.status_code, response.json()["code"]) == expected
    assert not Take.objects.exists()

    with ThreadPoolExecutor() as pool:
        futures = [
            pool.submit(upload_audio, site_url, "attempts/", token, audio, **fields) for _ in "abc"
        ]
    responses = [future.result() for future in futures]
    assert sorted(response.status_code for response in responses) == [200, 200, 201]
    assert responses[0].json() == responses[1].json() == responses[2].json()
    assert responses[0].json()["classroom"] == school.classroom.pk
    assert school.learner.efforts.get().tries == 1

    settings.UPLOAD_MAX_BYTES = 1000
    too_large = upload_audio(site_url, "score/", token, bytes(110_000), prompt=prompt.pk)
    assert (too_large.status_code, too_large.json()["code"]) == (413, "too_large")


def test_slow_scoring_blocks_no_other_user_and_excess_upload_gets_503(
    site_url, learner, prompt, recording, monkeypatch, settings
):
    token, audio, take_id = issue_token(learner), recording.path.read_bytes(), str(uuid4())
    released, finish = threading.Event(), Scorer.finish

    def finish_when_released(self, result_id):
        if result_id == take_id:
            released.wait(TIMEOUT_SECONDS)
        return finish(self, result_id)

    monkeypatch.setattr(Scorer, "finish", finish_when_released)
    settings.MAX_CONCURRENT_TAKES_PER_ACCOUNT = 1
    with ThreadPoolExecutor() as pool:
        blocked_request = pool.submit(
            upload_audio, site_url, "attempts/", token, audio, id=take_id, prompt=prompt.pk
        )
        try:
            wait_until(Take.objects.exists)
            assert send_take(site_url, prompt.pk, recording.pcm)["type"] == "result"
            busy = upload_audio(site_url, "attempts/", token, audio, id=uuid4(), prompt=prompt.pk)
            assert not blocked_request.done()
        finally:
            released.set()
    assert (busy.status_code, busy.json()["code"]) == (503, "busy")
    assert int(busy.headers["Retry-After"]) > 0
    assert_matches_schema("post", "/api/attempts/", busy)
    assert blocked_request.result().json()["status"] == "scored"
