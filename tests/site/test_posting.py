"""Tests `POST /takes/`, which receives uploads and recordings whose WebSocket failed."""

import json
from http.client import HTTPConnection
from urllib.request import urlopen
from uuid import uuid4

import pytest
from asgiref.sync import sync_to_async
from django.core.files.base import ContentFile
from django.db import connection
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from practice.core.wav import build_wav_file
from practice.prompts.models import Prompt
from practice.takes.models import SoundTotal, Take
from practice.takes.senders import derive_account_id
from practice.takes.views import recorder
from scoring.assessment.contrast_records import ContrastRecord
from scoring.limits import MAX_AUDIO_SECONDS, MIN_SAMPLE_RATE
from scoring.scorer import score_file
from scoring.text import pronounce
from tests.support.sockets import send_take
from tools.support.processes import wait_until

pytestmark = pytest.mark.django_db(transaction=True)


def post_take(client, content, **fields):
    audio = ContentFile(content, "take")
    return client.post("/takes/", {"id": uuid4(), "audio": audio, **fields})


def encode_wav(pcm, rate):
    return build_wav_file(pcm, rate).open().read()


def test_anonymous_post_matches_score_file_and_stores_nothing(client, prompt, recording, settings):
    result = post_take(client, recording.path.read_bytes(), prompt=prompt.pk).json()["result"]
    expected_result = score_file(
        recording.path, pronounce(prompt.text, "nl"), "nl", id=result["id"]
    )
    assert result == json.loads(json.dumps(expected_result.to_dict()))
    assert not Take.objects.exists()
    assert not settings.MEDIA_ROOT.exists()


def test_repeated_take_is_stored_and_counted_once_over_post_and_socket(
    site_url, prompt, recording, learner, make_client
):
    client, fields = make_client(learner), {"id": uuid4(), "prompt": prompt.pk}
    first_reply = post_take(client, recording.path.read_bytes(), **fields).json()
    totals = list(SoundTotal.objects.values())
    assert post_take(client, recording.path.read_bytes(), **fields).json() == first_reply
    assert send_take(site_url, prompt.pk, b"", client, fields["id"]) == first_reply
    assert Take.objects.get().recording.read()[44:] == recording.pcm
    assert list(SoundTotal.objects.values()) == totals


def test_posted_take_is_scored_after_client_disconnects(
    site_url, prompt, recording, learner, make_client, scoring_released
):
    client = make_client(learner)
    token = client.get(prompt.get_absolute_url()).context["csrf_token"]
    fields = {"id": uuid4(), "prompt": prompt.pk, "csrfmiddlewaretoken": token}
    body = encode_multipart(
        BOUNDARY, fields | {"audio": ContentFile(recording.path.read_bytes(), "a")}
    )
    cookies = "; ".join(f"{cookie.key}={cookie.value}" for cookie in client.cookies.values())
    connection = HTTPConnection(site_url.removeprefix("http://"))
    connection.request(
        "POST", "/takes/", body, {"Content-Type": MULTIPART_CONTENT, "Cookie": cookies}
    )
    wait_until(Take.objects.exists)
    connection.close()
    urlopen(site_url).close()
    scoring_released.set()
    assert wait_until(Take.objects.exclude(status=Take.WAITING).first).status == "scored"


def test_invalid_audio_returns_cannot_score_in_interface_language(
    prompt, learner, make_client, settings
):
    client = make_client(learner)
    client.cookies[settings.LANGUAGE_COOKIE_NAME] = "nl"
    too_long = bytes(2 * MIN_SAMPLE_RATE * MAX_AUDIO_SECONDS + 2)
    for content, message in [
        (b"", "geen geluid"),
        (encode_wav(b"", 16_000), "geen"),
        (b"#EXTM3U\nother.wav\n", "geen opname"),
        (encode_wav(bytes(100), 100), "100 Hz"),
        (encode_wav(too_long, MIN_SAMPLE_RATE), "langer dan 6 minuten"),
    ]:
        response = post_take(client, content, prompt=prompt.pk)
        assert (response.status_code, response.json()["code"]) == (400, "cannot_score")
        assert message in response.json()["message"]
    assert client.post("/takes/", {"id": uuid4(), "prompt": prompt.pk}).status_code == 400
    assert post_take(client, b"", prompt=prompt.pk + 1).status_code == 404
    assert not Take.objects.exists()


def test_post_returns_not_stored_when_storage_fails(
    prompt, recording, learner, make_client, settings
):
    settings.MEDIA_ROOT.write_text("a file where the directory should be")
    response = post_take(make_client(learner), recording.path.read_bytes(), prompt=prompt.pk)
    assert (response.status_code, response.json()["code"]) == (503, "not_stored")


def test_post_returns_signed_out_when_session_does_not_match_account(
    client, prompt, recording, learner, outsider, make_client
):
    expired_client = make_client(learner)
    expired_client.session.delete()
    account_fields = {"account": derive_account_id(learner)}
    for sender, fields in [
        (expired_client, {}),
        (client, account_fields),
        (make_client(outsider), account_fields),
    ]:
        response = post_take(sender, recording.path.read_bytes(), prompt=prompt.pk, **fields)
        assert (response.status_code, response.json()["code"]) == (403, "signed_out")
    assert not Take.objects.exists()


@pytest.mark.parametrize("has_content_length", [True, False])
def test_oversized_post_returns_413_before_body_is_complete(site_url, settings, has_content_length):
    settings.UPLOAD_MAX_BYTES = 0
    connection = HTTPConnection(site_url.removeprefix("http://"))
    headers = (
        {"Content-Length": str(10**9)} if has_content_length else {"Transfer-Encoding": "chunked"}
    )
    partial_body = b"" if has_content_length else b"30000\r\n" + bytes(0x30000)
    connection.request("POST", "/takes/", partial_body, headers)
    assert connection.getresponse().status == 413
    connection.close()


def test_listening_drill_stores_no_words_or_verdict(recording, learner, make_client, monkeypatch):
    record = ContrastRecord(cases=50, right=10)
    monkeypatch.setattr("practice.takes.results.load_contrast_record", lambda *_: record)
    drill = {"kind": "drill", "drill": "man-maan", "text": "man", "other_word": "maan"}
    prompt = Prompt.objects.create(language="nl", **drill)
    scored_result = score_file(recording.path, pronounce(recording.text, "nl"), "nl", id="id")
    assert scored_result.words
    monkeypatch.setattr("practice.takes.scorers.score_file", lambda *_, **__: scored_result)
    result = post_take(make_client(learner), recording.path.read_bytes(), prompt=prompt.pk).json()[
        "result"
    ]
    assert (result["words"], result["chosen"], Take.objects.get().op) == ([], None, None)
    assert not SoundTotal.objects.exists()


def test_post_releases_database_connection_before_scoring(
    prompt, recording, learner, make_client, monkeypatch
):
    async def record_connection_and_submit(*args):
        connections.append(await sync_to_async(lambda: connection.connection)())
        return await submit_file(*args)

    connections, submit_file = [], recorder.submit_file
    monkeypatch.setattr(recorder, "submit_file", record_connection_and_submit)
    response = post_take(make_client(learner), recording.path.read_bytes(), prompt=prompt.pk)
    assert (response.json()["type"], connections) == ("result", [None])
