"""Tests WebSocket limits on size, message count and concurrency, and fuzzes the message order."""

import json
import random
from contextlib import ExitStack, suppress
from uuid import uuid4

import pytest
from websockets.exceptions import ConnectionClosed

from practice.accounts.models import User
from practice.takes.models import Take
from scoring.limits import MAX_AUDIO_SECONDS, MAX_SAMPLE_RATE, MIN_SAMPLE_RATE
from tests.limits.servers import assert_peak_memory_growth_below, request_path, upload_take
from tests.support.sockets import (
    STOP_MESSAGE,
    build_start_message,
    open_socket,
    receive_final_message,
    receive_message,
    send_take,
)
from tools.support.processes import wait_until


@pytest.fixture
def start_take(site, prompt):
    """A function that starts a take and returns the open socket and the server's first message."""
    with ExitStack() as sockets:

        def start_take(client=None, sample_rate=16_000, **options):
            socket = sockets.enter_context(open_socket(site.url, client, **options))
            send_messages(socket, [build_start_message(prompt.pk, sample_rate)])
            return socket, receive_message(socket)

        yield start_take
    wait_until(lambda: send_take(site.url, prompt.pk, b"")["type"] == "result")


def send_messages(socket, messages):
    with suppress(ConnectionClosed):
        for message in messages:
            socket.send(message)


def assert_busy_error(message):
    assert (message["code"], message["retry_after"]) == ("busy", 5)


@pytest.mark.parametrize(
    ("sample_rate", "expected_message"),
    [(MIN_SAMPLE_RATE, "longer than 6 minutes"), (MAX_SAMPLE_RATE, "larger than 40 MB")],
)
def test_audio_over_duration_or_size_limit_returns_too_long(
    site, start_take, learner, make_client, sample_rate, expected_message
):
    with assert_peak_memory_growth_below(site, 200):
        socket, _ = start_take(make_client(learner), sample_rate)
        send_messages(socket, [bytes(250_000)] * (sample_rate * MAX_AUDIO_SECONDS // 100_000))
        error = receive_final_message(socket)
    assert error["code"] == "too_long"
    assert expected_message in error["message"]
    assert not Take.objects.exists()


def test_many_tiny_audio_messages_are_rejected(start_take):
    socket, _ = start_take()
    send_messages(socket, [b"\0\0"] * 1100)
    assert "larger messages" in receive_final_message(socket)["message"]


def test_oversized_message_closes_socket_with_1009(start_take, settings):
    socket, _ = start_take()
    with pytest.raises(ConnectionClosed) as closed:
        socket.send(bytes(settings.SOCKET_MAX_MESSAGE_BYTES + 2))
        receive_message(socket)
    assert closed.value.rcvd is None or closed.value.rcvd.code == 1009


def test_concurrent_takes_are_limited_per_sender_and_for_anonymous_users(
    site, start_take, make_client, prompt, recording
):
    assert {start_take()[1]["type"] for _ in range(40)} == {"ready"}
    assert "Too many of your" in start_take()[1]["message"]
    other_address = {"source_address": ("127.0.0.2", 0)}
    assert {start_take(**other_address)[1]["type"] for _ in range(10)} == {"ready"}
    assert_busy_error(start_take(**other_address)[1])

    first_client, *other_clients, last_client = (
        make_client(User.objects.create_user(str(n))) for n in range(6)
    )
    first_user_takes = [start_take(first_client) for _ in range(10)]
    assert {message["type"] for _, message in first_user_takes} == {"ready"}
    assert "Too many of your" in start_take(first_client)[1]["message"]
    assert {start_take(client)[1]["type"] for client in other_clients * 10} == {"ready"}
    assert_busy_error(start_take(last_client)[1])
    upload_headers = {"Content-Length": "500000", "Content-Type": "multipart/form-data"}
    status, headers, text = request_path(site.url, "/takes/", b"", upload_headers, last_client)
    assert (status, headers["Retry-After"]) == (503, "5")
    assert_busy_error(json.loads(text))
    assert request_path(site.url, "/", client=last_client)[0] == 200

    # An admitted take is still scored at full capacity, and then frees its reservation.
    send_messages(first_user_takes[0][0], [recording.pcm, STOP_MESSAGE])
    assert receive_final_message(first_user_takes[0][0])["result"]["status"] == "scored"
    assert (
        upload_take(site.url, recording.path.read_bytes(), last_client, prompt=prompt.pk)[0] == 200
    )


def test_audio_memory_is_limited_and_halved_for_anonymous_users(
    site, start_take, learner, make_client
):
    def send_35_megabytes(client):
        socket, _ = start_take(client, MAX_SAMPLE_RATE)
        send_messages(socket, [bytes(250_000)] * 140)
        while (message := receive_message(socket, skipped_type=None)).get("seconds_heard", 45) < 45:
            pass
        return message

    client = make_client(learner)
    with assert_peak_memory_growth_below(site, 200):
        assert send_35_megabytes(None)["type"] == "progress"
        assert_busy_error(send_35_megabytes(None))
        assert send_35_megabytes(client)["type"] == "progress"
        assert_busy_error(send_35_megabytes(client))


def generate_value(rng, depth=2):
    scalars = [None, True, -1, 0, 1, 10**30, 1e400, 0.5, "", "\0", "\ud800", "nl", "ja", "1", "٣"]
    nested = (
        [[generate_value(rng, depth - 1)], {"type": generate_value(rng, depth - 1)}]
        if depth
        else []
    )
    return rng.choice([*scalars, *nested, str(uuid4()), "é" * 6000])


def generate_message(rng, start, pcm):
    fields = [*json.loads(start), "language", "text", "sitting", "assignment", "within", "account"]
    changes = {name: generate_value(rng) for name in rng.sample(fields, rng.randint(1, 3))}
    return rng.choice(
        [
            start,
            STOP_MESSAGE,
            json.dumps(json.loads(start) | changes),
            json.dumps(json.loads(start) | changes | {"prompt": None, "language": "nl"}),
            json.dumps(generate_value(rng)),
            start[: rng.randrange(len(start))],
            rng.randbytes(rng.randrange(5)),
            rng.randbytes(2 * rng.randrange(1, 4000)),
            pcm[: 2 * rng.randrange(1, 8000)],
        ]
    )


@pytest.mark.parametrize("seed", range(3))
def test_random_messages_get_one_final_message_and_only_acknowledged_takes_are_stored(
    site, prompt, recording, learner, make_client, seed
):
    rng, client = random.Random(seed), make_client(learner)
    stored_count, final_types = 0, set()
    for _ in range(60):
        start = build_start_message(prompt.pk)
        messages = [start, recording.pcm[:16_000], STOP_MESSAGE]
        for _ in range(rng.choice([1, 1, 2, 6])):
            index = rng.randrange(len(messages))
            messages[index : index + rng.randrange(2)] = [
                generate_message(rng, start, recording.pcm)
            ]
        with open_socket(site.url, rng.choice([client, None])) as socket:
            send_messages(socket, [*messages, STOP_MESSAGE])
            *earlier_messages, final_message = (
                message for message in map(json.loads, socket) if message["type"] != "progress"
            )
        message_types = [message["type"] for message in earlier_messages]
        if final_message["type"] == "result":
            assert message_types == ["ready", "received"], messages
            assert final_message["result"]["status"] != "error", messages
            stored_count += earlier_messages[-1]["stored"]
        else:
            assert message_types in ([], ["ready"]), messages
            assert final_message["code"] in (
                "bad_message",
                "unknown_prompt",
                "cannot_score",
                "signed_out",
            )
        final_types.add(final_message["type"])
    assert final_types == {"result", "error"}
    assert Take.objects.exclude(status=Take.WAITING).count() == Take.objects.count() == stored_count


def test_disconnected_sockets_release_their_reservations(site, prompt, learner, make_client):
    rng, client = random.Random(0), make_client(learner)
    for _ in range(30):
        with open_socket(site.url, client) as socket:
            messages = [build_start_message(prompt.pk), bytes(16_000), bytes(16_000), STOP_MESSAGE]
            send_messages(socket, messages[: rng.randrange(5)])
            socket.close_socket()

    def are_all_takes_admitted():
        with ExitStack() as stack:
            sockets = [stack.enter_context(open_socket(site.url, client)) for _ in range(10)]
            for socket in sockets:
                send_messages(socket, [build_start_message(prompt.pk)])
            return all(receive_message(socket)["type"] == "ready" for socket in sockets)

    wait_until(are_all_takes_admitted)
    assert not Take.objects.filter(status=Take.WAITING).exists()
