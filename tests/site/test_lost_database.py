"""Tests that the server detects a moved SQLite file, which SQLite itself does not report."""

import sqlite3
from contextlib import closing

from tests.serving.client import send_request
from tests.support.data_directory import copy_site_data
from tests.support.sockets import send_take
from tools.support.processes import run_site


def test_takes_are_rejected_while_database_file_is_missing_and_stored_after_it_returns(
    transactional_db, prompt, recording, learner, make_client, tmp_path
):
    client, database = make_client(learner), copy_site_data(tmp_path / "data") / "hardop.sqlite3"
    with run_site(database.parent) as site:

        def send_recording():
            return send_take(site.url, prompt.pk, recording.pcm, client)

        assert send_recording()["type"] == "result"
        with closing(sqlite3.connect(database)) as connection:
            # The server truncates the WAL periodically, so detection must work with an empty WAL.
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        moved_path = database.rename(tmp_path / "elsewhere")
        assert send_recording().get("code") == "not_stored"
        statuses = [send_request(site.url + path).status for path in ("/privacy/", "/healthz")]
        assert statuses == [503, 503]
        assert not database.exists()
        moved_path.rename(database)
        assert send_recording()["type"] == "result"
        site.process.kill()
    with closing(sqlite3.connect(database)) as connection:
        assert connection.execute("SELECT status FROM takes_take").fetchall() == [("scored",)] * 2
