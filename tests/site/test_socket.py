"""Tests storing, acknowledging and scoring a take over a real WebSocket connection."""

import json
import os
import threading
import wave
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import timedelta
from pathlib import Path
from urllib.request import urlopen
from uuid import uuid4

import numpy as np
import pytest
import soxr
from django.apps import apps
from django.contrib.sessions.models import Session
from django.utils import timezone
from websockets.exceptions import ConnectionClosed, InvalidStatus

from practice.accounts.models import User
from practice.prompts.models import Prompt
from practice.takes import executors, websocket
from practice.takes.models import Take
from practice.takes.protocol import build_take
from practice.takes.senders import ANONYMOUS_ACCOUNT_ID, derive_account_id
from practice.takes.services import score_abandoned_takes
from practice.throttling.request_limiter import RequestLimiter
from scoring.scorer import Scorer, score_file
from scoring.text import pronounce
from tests.support.sockets import (
    STOP_MESSAGE,
    build_start_message,
    open_socket,
    receive_final_message,
    receive_message,
    send_take,
    stream_audio,
)
from tools.support.processes import TIMEOUT_SECONDS, wait_until

SILENCE = bytes(32000)


def list_stored_files(settings):
    return list(settings.MEDIA_ROOT.rglob("*.wav"))


@pytest.mark.parametrize("chunk_bytes", [202, 100_000])
def test_streamed_audio_matches_score_file(site_url, prompt, recording, chunk_bytes):
    take_id = str(uuid4())
    reply = send_take(site_url, prompt.pk, recording.pcm, None, take_id, chunk_bytes)
    expected_result = score_file(recording.path, pronounce(prompt.text, "nl"), "nl", id=take_id)
    assert expected_result.status == "scored"
    assert reply["result"] == json.loads(json.dumps(expected_result.to_dict()))


def test_common_sample_rates_give_same_rate_of_speech(site_url, prompt, recording):
    def measure_ros(rate):
        pcm = soxr.resample(np.frombuffer(recording.pcm, "<i2"), recording.sample_rate, rate)
        return send_take(site_url, prompt.pk, pcm.tobytes(), sample_rate=rate)["result"]["ros"]

    assert [measure_ros(44_100), measure_ros(48_000)] == pytest.approx(
        [measure_ros(16_000)] * 2, rel=0.01
    )


def test_progress_messages_reach_last_word(site_url, prompt, recording):
    with open_socket(site_url) as socket:
        socket.send(build_start_message(prompt.pk))
        stream_audio(socket, recording.pcm + 3 * SILENCE)
        progress_messages = [receive_message(socket, skipped_type="ready")]
        while not progress_messages[-1]["finished"]:
            progress_messages.append(receive_message(socket, skipped_type=None))
    assert progress_messages[-1]["words_read"] == len(prompt.text.split())
    assert progress_messages[-1]["seconds_heard"] >= 3


def test_start_with_text_is_scored_and_answered_in_interface_language(site_url, recording):
    with open_socket(site_url, path="/ws/take/?interface=nl") as socket:
        socket.send(build_start_message(None, language="nl", text=recording.text))
        stream_audio(socket, recording.pcm)
        socket.send(STOP_MESSAGE)
        assert "Er is niets bewaard" in receive_final_message(socket)["html"]


def test_other_users_own_text_returns_unknown_prompt(
    site_url, prompt, learner, outsider, make_client
):
    prompt.owner = learner
    prompt.save()
    for client in (None, make_client(outsider)):
        assert send_take(site_url, prompt.pk, b"", client)["code"] == "unknown_prompt"


def test_learner_take_is_stored_with_audio_and_versions(
    site_url, prompt, recording, learner, make_client
):
    result = send_take(site_url, prompt.pk, recording.pcm, make_client(learner))["result"]
    take = learner.takes.get()
    assert take.result == result
    assert (take.model_version, take.regression_version) == (result["model"], result["regression"])
    with wave.open(take.recording.path) as wav:
        assert wav.getframerate() == recording.sample_rate
        assert wav.readframes(wav.getnframes()) == recording.pcm


def test_anonymous_take_stores_no_rows_or_files(site_url, prompt, recording, settings):
    rows_before = {model: model.objects.count() for model in apps.get_models()}
    with open_socket(site_url) as socket:
        socket.send(build_start_message(prompt.pk))
        stream_audio(socket, recording.pcm)
        socket.send(STOP_MESSAGE)
        assert receive_message(socket) == {"type": "ready"}
        assert receive_message(socket) == {"type": "received", "stored": False}
        assert receive_message(socket)["result"]["status"] == "scored"
    assert {model: model.objects.count() for model in apps.get_models()} == rows_before
    assert not settings.MEDIA_ROOT.exists()


def test_take_is_stored_before_acknowledgement_and_scored_after_disconnect(
    site_url, prompt, recording, learner, make_client, scoring_released
):
    with open_socket(site_url, make_client(learner)) as socket:
        socket.send(build_start_message(prompt.pk))
        stream_audio(socket, recording.pcm)
        socket.send(STOP_MESSAGE)
        assert receive_message(socket) == {"type": "ready"}
        assert receive_message(socket) == {"type": "received", "stored": True}
        assert learner.takes.get().status == Take.WAITING
    scoring_released.set()
    assert wait_until(learner.takes.exclude(status=Take.WAITING).first).status == "scored"


def test_blocked_scoring_does_not_block_other_sockets_or_pages(
    site_url, prompt, recording, scoring_released
):
    with open_socket(site_url) as blocked_socket, open_socket(site_url) as other_socket:
        blocked_socket.send(build_start_message(prompt.pk))
        blocked_socket.send(recording.pcm)
        blocked_socket.send(STOP_MESSAGE)
        assert [
            receive_message(blocked_socket)["type"],
            receive_message(blocked_socket)["type"],
        ] == [
            "ready",
            "received",
        ]
        other_socket.send(build_start_message(prompt.pk))
        other_socket.send(recording.pcm)
        other_socket.send(STOP_MESSAGE)
        assert [receive_message(other_socket)["type"], receive_message(other_socket)["type"]] == [
            "ready",
            "received",
        ]
        assert urlopen(site_url).status == 200
        scoring_released.set()
        assert (
            receive_message(blocked_socket)["result"]["op"]
            == receive_message(other_socket)["result"]["op"]
        )


def test_resent_take_returns_first_result_and_stores_nothing(
    site_url, prompt, recording, learner, make_client, settings
):
    client, take_id = make_client(learner), uuid4()
    first = send_take(site_url, prompt.pk, recording.pcm, client, take_id)
    assert send_take(site_url, prompt.pk, SILENCE, client, take_id) == first
    assert Take.objects.count() == len(list_stored_files(settings)) == 1


def test_concurrently_resent_take_is_stored_once(
    site_url, prompt, recording, learner, make_client, settings
):
    arguments = (site_url, prompt.pk, recording.pcm, make_client(learner), uuid4())
    with ThreadPoolExecutor(6) as executor:
        replies = list(executor.map(lambda _: send_take(*arguments), range(6)))
    assert [reply["result"] for reply in replies] == [Take.objects.get().result] * 6
    assert len(list_stored_files(settings)) == 1


def test_resent_waiting_take_is_scored_from_stored_audio(site_url, waiting_take, make_client):
    client = make_client(waiting_take.learner)
    reply = send_take(site_url, waiting_take.prompt_id, SILENCE, client, waiting_take.client_id)
    assert reply["result"]["status"] == Take.objects.get().status == "scored"


def test_same_client_id_from_other_user_is_a_separate_take(
    site_url, waiting_take, outsider, make_client
):
    for client in (make_client(outsider), None):
        reply = send_take(site_url, waiting_take.prompt_id, SILENCE, client, waiting_take.client_id)
        assert reply["result"]["status"] == "no_speech"
    waiting_take.refresh_from_db()
    assert waiting_take.status == Take.WAITING
    assert outsider.takes.get().recording != waiting_take.recording


def test_take_without_audio_returns_message_and_no_score(site_url, prompt, learner, make_client):
    reply = send_take(site_url, prompt.pk, b"", make_client(learner))
    assert reply["result"]["op"] is None
    assert reply["result"]["message"]


def test_storage_failure_returns_not_stored_without_acknowledgement(
    site_url, prompt, learner, make_client, settings
):
    settings.MEDIA_ROOT.write_text("a file where the directory should be")
    with open_socket(site_url, make_client(learner)) as socket:
        socket.send(build_start_message(prompt.pk))
        socket.send(STOP_MESSAGE)
        assert receive_message(socket) == {"type": "ready"}
        assert receive_message(socket)["code"] == "not_stored"
    assert not Take.objects.exists()


def test_scorer_exception_gives_error_result_and_keeps_recording(
    site_url, prompt, learner, make_client, settings, monkeypatch
):
    monkeypatch.setattr(Scorer, "finish", lambda *_: 1 / 0)
    reply = send_take(site_url, prompt.pk, SILENCE, make_client(learner))
    assert reply["result"]["status"] == learner.takes.get().status == "error"
    assert len(list_stored_files(settings)) == 1


def test_invalid_messages_return_expected_error_codes(site_url, prompt):
    start = build_start_message(prompt.pk)
    cases = [
        (["not JSON"], "bad_message"),
        (["[" * 50_000], "bad_message"),
        (['{"type": "start"}'], "bad_message"),
        ([build_start_message(prompt.pk, take_id="../x")], "bad_message"),
        ([build_start_message(prompt.pk, sample_rate="16000")], "bad_message"),
        ([build_start_message(True)], "bad_message"),
        ([b"\0\0"], "bad_message"),
        ([STOP_MESSAGE], "bad_message"),
        ([start, start], "bad_message"),
        ([start, b"\0\0\0"], "bad_message"),
        ([start, b""], "bad_message"),
        ([build_start_message(None)], "bad_message"),
        ([build_start_message(None, language="fr", text="oui")], "bad_message"),
        ([build_start_message(None, language="nl", text="?!")], "cannot_score"),
        ([build_start_message(None, language="nl", text="ja \ud800")], "bad_message"),
        ([build_start_message(prompt.pk, sitting=[1])], "bad_message"),
        ([build_start_message(prompt.pk + 1)], "unknown_prompt"),
        ([build_start_message(10**30)], "unknown_prompt"),
        ([build_start_message(prompt.pk, sample_rate=0)], "cannot_score"),
        ([build_start_message(prompt.pk, sample_rate=10**30)], "cannot_score"),
    ]
    for messages, code in cases:
        with open_socket(site_url) as socket:
            for message in messages:
                socket.send(message)
            assert receive_final_message(socket).get("code") == code, messages


REVOKE_SESSION = {
    "signed out": lambda user: Session.objects.all().delete(),
    "expired": lambda user: Session.objects.update(expire_date=timezone.now()),
    "password changed": lambda user: (user.set_password("another"), user.save()),
    "deactivated": lambda user: User.objects.update(is_active=False),
    "deleted": lambda user: user.delete(),
}


@pytest.mark.parametrize("cause", REVOKE_SESSION)
def test_socket_returns_signed_out_after_session_is_revoked(
    site_url, prompt, learner, make_client, settings, cause
):
    client = make_client(learner)
    with (
        open_socket(site_url, client) as unstarted_socket,
        open_socket(site_url, client) as stopping_socket,
        open_socket(site_url, client) as streaming_socket,
    ):
        for socket in (stopping_socket, streaming_socket):
            socket.send(build_start_message(prompt.pk))
            assert receive_message(socket) == {"type": "ready"}
        REVOKE_SESSION[cause](learner)
        unstarted_socket.send(build_start_message(prompt.pk))
        stopping_socket.send(STOP_MESSAGE)
        assert (
            receive_message(unstarted_socket)["code"]
            == receive_message(stopping_socket)["code"]
            == "signed_out"
        )
        settings.SOCKET_RECHECK_SECONDS = 0
        streaming_socket.send(SILENCE)
        assert receive_message(streaming_socket)["code"] == "signed_out"
    assert send_take(site_url, prompt.pk, SILENCE, client)["code"] == "signed_out"
    assert not Take.objects.exists()
    # With the revoked cookie, a page rendered for an anonymous user can still send takes.
    assert (
        send_take(site_url, prompt.pk, SILENCE, client, account=ANONYMOUS_ACCOUNT_ID)["type"]
        == "result"
    )


def test_account_id_of_other_user_returns_signed_out(
    site_url, prompt, learner, outsider, make_client
):
    account = derive_account_id(learner)
    for client in (None, make_client(outsider)):
        assert send_take(site_url, prompt.pk, b"", client, account=account)["code"] == "signed_out"
    send_take(site_url, prompt.pk, b"", make_client(learner), account=account)
    assert Take.objects.get().learner == learner


def test_take_is_not_submitted_if_learner_is_removed_while_recording(
    site_url, school, prompt, make_client
):
    classroom_prompt = Prompt.objects.create(
        language="nl", text="Van ons.", classroom=school.classroom
    )
    client = make_client(school.learner)
    with (
        open_socket(site_url, client) as assignment_socket,
        open_socket(site_url, client) as classroom_prompt_socket,
    ):
        assignment_socket.send(build_start_message(prompt.pk, assignment=school.assignment.pk))
        classroom_prompt_socket.send(build_start_message(classroom_prompt.pk))
        assert (
            receive_message(assignment_socket)
            == receive_message(classroom_prompt_socket)
            == {"type": "ready"}
        )
        school.classroom.memberships.filter(learner=school.learner).delete()
        assignment_socket.send(STOP_MESSAGE)
        classroom_prompt_socket.send(STOP_MESSAGE)
        assert receive_final_message(assignment_socket)["type"] == "result"
        assert receive_final_message(classroom_prompt_socket)["code"] == "unknown_prompt"
    assert Take.objects.values_list("assignment", "classroom").get() == (None, None)


def test_queue_delay_rejects_new_takes_but_anonymous_queue_does_not_reject_learners(
    site_url, prompt, learner, make_client, settings, scoring_released
):
    client = make_client(learner)
    settings.MAX_CONCURRENT_TAKES_PER_ACCOUNT = settings.MAX_CONCURRENT_TAKES_PER_ADDRESS = 10_000
    settings.MAX_CONCURRENT_TAKES, settings.SCORING_MAX_DELAY_SECONDS = 10_000, 0
    with ExitStack() as stack:
        acknowledged_sockets = []

        def is_admitted(sender):
            socket = stack.enter_context(open_socket(site_url, sender))
            with suppress(ConnectionClosed):
                socket.send(build_start_message(prompt.pk))
                socket.send(STOP_MESSAGE)
            if (message := receive_message(socket, skipped_type="ready"))["type"] == "received":
                acknowledged_sockets.append(socket)
            return message.get("code") != "busy"

        wait_until(lambda: not is_admitted(None))
        assert is_admitted(client)
        wait_until(lambda: not is_admitted(client))
        scoring_released.set()
        assert {receive_message(socket)["type"] for socket in acknowledged_sockets} == {"result"}
    assert send_take(site_url, prompt.pk, b"", client)["type"] == "result"


def test_blocked_alignment_executor_does_not_block_scoring(site_url, prompt, recording):
    expected = send_take(site_url, prompt.pk, recording.pcm, None, take_id := uuid4())
    released = threading.Event()
    try:
        for _ in range(os.cpu_count()):
            executors._alignment_executor.submit(released.wait)
        assert send_take(site_url, prompt.pk, recording.pcm, None, take_id) == expected
    finally:
        released.set()


def test_slow_anonymous_texts_do_not_block_learners(
    site_url, prompt, learner, make_client, monkeypatch
):
    released = threading.Event()

    def build_take_blocking_anonymous(fields, user):
        assert user.is_authenticated or released.wait(TIMEOUT_SECONDS)
        return build_take(fields, user)

    monkeypatch.setattr("practice.takes.websocket.build_take", build_take_blocking_anonymous)
    with ExitStack() as stack:
        anonymous_sockets = [stack.enter_context(open_socket(site_url)) for _ in range(20)]
        stack.callback(released.set)
        for socket in anonymous_sockets:
            socket.send(build_start_message(prompt.pk))
        assert send_take(site_url, prompt.pk, SILENCE, make_client(learner))["type"] == "result"
        released.set()
        assert {receive_message(socket)["type"] for socket in anonymous_sockets} == {"ready"}


@pytest.mark.parametrize("clears_field", [True, False])
def test_resent_take_with_deleted_recording_returns_same_error_result(
    site_url, waiting_take, recording, make_client, settings, clears_field
):
    waiting_take.recording.delete(save=clears_field)
    client = make_client(waiting_take.learner)
    arguments = (site_url, waiting_take.prompt_id, recording.pcm, client, waiting_take.client_id)
    assert "deleted" in (first := send_take(*arguments))["result"]["message"]
    assert send_take(*arguments) == first
    assert not list_stored_files(settings)


def test_score_abandoned_takes_retries_after_storage_failure_and_respects_min_age(waiting_take):
    path = Path(waiting_take.recording.path)
    moved_path = path.rename(path.with_name("moved"))
    path.mkdir()
    with pytest.raises(OSError):
        score_abandoned_takes(None)
    path.rmdir()
    moved_path.rename(path)
    score_abandoned_takes(timedelta(hours=1))
    assert Take.objects.get().status == Take.WAITING
    score_abandoned_takes(None)
    assert Take.objects.get().status == "scored"


@pytest.mark.parametrize("origin", [None, "null", "http://other.example", "http://127.0.0.1:1"])
def test_handshake_from_other_origin_returns_403(site_url, origin):
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(site_url, origin=origin)


def test_handshake_to_unknown_path_returns_403(site_url):
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(site_url, path="/ws/other/")


def test_sockets_over_rate_limit_return_too_many_requests(site_url, prompt, settings, monkeypatch):
    monkeypatch.setattr(websocket, "_request_limiter", RequestLimiter())
    settings.REQUESTS_PER_MINUTE = {"sockets": {"address": 1}}
    first, second = (send_take(site_url, prompt.pk, SILENCE) for _ in range(2))
    assert first["type"] == "result"
    assert second["code"] == "too_many_requests"
    assert 0 < second["retry_after"] <= 60
