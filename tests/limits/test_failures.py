"""Tests recovery from a killed server, a full disk, a database outage and stalled clients."""

import json
import resource
import time
from contextlib import contextmanager, suppress
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from websockets.exceptions import ConnectionClosed

from practice.takes.models import SoundTotal, Take
from tests.limits.servers import request_path, run_limited_site, upload_take
from tests.support.sockets import (
    STOP_MESSAGE,
    build_start_message,
    open_socket,
    receive_final_message,
    receive_message,
    send_take,
)
from tools.support.processes import wait_until

IGNORE_TAKE_UPDATES_SQL = (
    "CREATE TRIGGER hold BEFORE UPDATE ON takes_take BEGIN SELECT RAISE(IGNORE); END",
    "DROP TRIGGER hold",
)


def build_rename_table_sql(table):
    return f"ALTER TABLE {table} RENAME TO lost", f"ALTER TABLE lost RENAME TO {table}"


@contextmanager
def apply_temporary_sql(apply_sql, revert_sql):
    connection.cursor().execute(apply_sql)
    try:
        yield
    finally:
        connection.cursor().execute(revert_sql)


@contextmanager
def simulate_full_disk(site):
    """Simulate a full disk: the server cannot write past the first byte of any file."""
    original_limit = resource.prlimit(
        site.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY)
    )
    try:
        yield
    finally:
        resource.prlimit(site.process.pid, resource.RLIMIT_FSIZE, original_limit)


def assert_not_stored_error(error):
    assert (error["code"], error["retry_after"]) == ("not_stored", 5)
    assert "disk is full or its database" in error["message"]


@pytest.mark.parametrize("scored_by", ["the next start", "a running server"])
def test_acknowledged_take_is_scored_after_server_is_killed(
    shared_site, transactional_db, prompt, recording, learner, make_client, scored_by
):
    data_dir = shared_site.data_dir
    # The trigger ignores updates to takes, so no result can be saved before the kill.
    with run_limited_site(data_dir) as killed_site, apply_temporary_sql(*IGNORE_TAKE_UPDATES_SQL):
        with open_socket(killed_site.url, make_client(learner)) as socket:
            for message in (build_start_message(prompt.pk), recording.pcm, STOP_MESSAGE):
                socket.send(message)
            assert receive_message(socket) == {"type": "ready"}
            assert receive_message(socket) == {"type": "received", "stored": True}
            killed_site.process.kill()
        killed_site.process.wait()
        assert Take.objects.get().status == Take.WAITING
    is_scored = Take.objects.filter(status="scored").exists
    if scored_by == "a running server":
        Take.objects.update(created=F("created") - timedelta(minutes=1))
        wait_until(is_scored)
    else:
        # Move `created` into the future, so that the running server's periodic sweep for unscored
        # takes skips this take. Only a new server's first sweep ignores a take's age.
        Take.objects.update(created=F("created") + timedelta(hours=1))
        with run_limited_site(data_dir):
            wait_until(is_scored)
    take = Take.objects.get()
    assert (data_dir / "recordings" / take.recording.name).read_bytes()[44:] == recording.pcm
    judged = sum(judged for judged, _ in take.sounds.values())
    assert sum(total.judged for total in SoundTotal.objects.all()) == judged > 0


def test_full_disk_returns_not_stored_until_space_is_available(
    shared_site, transactional_db, prompt, recording, learner, make_client
):
    client, url, wav = make_client(learner), shared_site.url, recording.path.read_bytes()
    files_before = set(shared_site.data_dir.rglob("*.wav"))
    with simulate_full_disk(shared_site):
        assert_not_stored_error(send_take(url, prompt.pk, recording.pcm, client))
        # Django spools the larger upload to a temporary file, so it fails before the view runs.
        for content in (wav, wav + bytes(3_000_000)):
            status, error = upload_take(url, content, client, prompt=prompt.pk)
            assert status == 503
            assert_not_stored_error(error)
        form_headers = {"Content-Type": "application/x-www-form-urlencoded"}
        status, _, page = request_path(
            url, "/nl/own-text/", "text=Goedemorgen", form_headers, client
        )
        assert (status, "disk is full" in page) == (503, True)
    assert not Take.objects.exists()
    assert set(shared_site.data_dir.rglob("*.wav")) == files_before
    assert send_take(url, prompt.pk, recording.pcm, client)["result"] == Take.objects.get().result


@pytest.mark.parametrize("table", ["django_session", "prompts_prompt", "takes_take"])
def test_missing_table_returns_not_stored_until_it_is_restored(
    shared_site, transactional_db, prompt, recording, learner, make_client, table
):
    client, url = make_client(learner), shared_site.url
    with apply_temporary_sql(*build_rename_table_sql(table)):
        with open_socket(url, client) as socket:
            with suppress(ConnectionClosed):
                socket.send(build_start_message(prompt.pk))
                socket.send(STOP_MESSAGE)
            assert_not_stored_error(receive_final_message(socket))
        assert_not_stored_error(
            upload_take(url, recording.path.read_bytes(), client, prompt=prompt.pk)[1]
        )
        status, headers, page = request_path(url, "/", client=client)
        assert (status, headers["Retry-After"], "its database" in page) == (503, "5", True)
    assert request_path(url, "/", client=client)[0] == 200
    assert send_take(url, prompt.pk, recording.pcm, client)["result"] == Take.objects.get().result


def test_silent_and_slow_clients_receive_idle_error(transactional_db, tmp_path):
    def generate_slow_chunks(size):
        for _ in range(30):
            time.sleep(0.05)
            yield bytes(size)

    with run_limited_site(tmp_path / "data", HARDOP_IDLE_SECONDS="1") as site:
        with open_socket(site.url) as silent_socket, open_socket(site.url) as slow_socket:
            with suppress(ConnectionClosed):
                slow_socket.send(build_start_message(None, language="nl", text="ja"))
                for chunk in generate_slow_chunks(20):
                    slow_socket.send(chunk)
                slow_socket.send(STOP_MESSAGE)
            assert (
                receive_final_message(silent_socket)["code"]
                == receive_final_message(slow_socket)["code"]
                == "idle"
            )
        status, _, text = request_path(site.url, "/takes/", b"a", {"Content-Length": "9"})
        assert (status, json.loads(text)["code"]) == (408, "idle")
