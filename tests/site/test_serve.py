"""Tests that run the `hardop` command as a subprocess."""

import os
import shutil
import socket
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from importlib.metadata import version
from urllib.request import urlopen

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from practice.prompts.models import Prompt
from practice.server.upgrade import upgrade_database
from practice.takes.models import Take
from scoring.errors import InputError
from scoring.language import LANGUAGES_DIRECTORY
from tests.support.data_directory import copy_site_data
from tools.support.processes import (
    HARDOP_EXECUTABLE,
    TIMEOUT_SECONDS,
    assert_one_line_error,
    run_hardop,
    run_site,
    wait_until,
)


def test_serve_creates_private_site_and_reuses_it_after_restart(tmp_path):
    data_dir = tmp_path / "data"
    # Simulate a data directory created by `hardop score`: only the Numba cache exists, with default
    # permissions.
    (data_dir / "numba").mkdir(parents=True)
    with run_site(data_dir) as first:
        assert first.url.startswith("http://127.0.0.1:")
        assert b"Practise Dutch" in urlopen(first.url).read()
        for path in (data_dir, data_dir / "secret-key", data_dir / "hardop.sqlite3"):
            assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    assert (first.process.returncode, first.errors) == (130, "")
    # After shutdown, the database file must be complete without its WAL.
    with closing(
        sqlite3.connect(shutil.copy(data_dir / "hardop.sqlite3", tmp_path))
    ) as database_copy:
        assert database_copy.execute("SELECT * FROM prompts_prompt").fetchone()

    with run_site(data_dir) as second:
        link = first.administrator_link.replace(first.url, second.url)
        assert b"Create the administrator" in urlopen(link).read()
        second.process.terminate()
        assert second.process.wait(TIMEOUT_SECONDS) == 0
    assert second.errors == ""


def test_concurrent_servers_initialize_one_site(tmp_path):
    data_dir = tmp_path / "data"
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        sites = list(pool.map(stack.enter_context, [run_site(data_dir) for _ in "12"]))
        # Both servers use the same secret key, so one accepts the other's signed link.
        link = sites[0].administrator_link.replace(sites[0].url, sites[1].url)
        assert b"Create the administrator" in urlopen(link).read()
    assert [site.errors for site in sites] == ["", ""]
    with closing(sqlite3.connect(data_dir / "hardop.sqlite3")) as database:
        texts = database.execute("SELECT * FROM prompts_prompt").fetchall()
    assert len(texts) == len({row[1:] for row in texts}) > 0


def test_serve_scores_waiting_take_at_startup(
    transactional_db, waiting_take, administrator, tmp_path
):
    data_dir = copy_site_data(tmp_path / "data")
    with (
        closing(sqlite3.connect(data_dir / "hardop.sqlite3")) as database,
        run_site(data_dir) as site,
    ):
        assert site.administrator_link is None
        query = "SELECT status FROM takes_take WHERE status != ?"
        rows = wait_until(lambda: database.execute(query, [Take.WAITING]).fetchall())
    assert rows == [("scored",)]


def test_serve_reports_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        process = run_hardop("serve", "--port", port)
    assert_one_line_error(process, f"port {port}: another program is using it")


def test_serve_reports_unwritable_data_directory(tmp_path):
    (tmp_path / "file").touch()
    directory = tmp_path / "file" / "data"
    process = run_hardop("serve", "--port", 0, env={"HARDOP_DATA_DIR": str(directory)})
    assert_one_line_error(process, f"Cannot write to the data directory {directory}")


def test_score_reports_corrupt_model(recording, tmp_path):
    shutil.copytree(LANGUAGES_DIRECTORY / "nl", tmp_path / "nl")
    (tmp_path / "networks").mkdir()
    for network in (LANGUAGES_DIRECTORY / "networks").iterdir():
        (tmp_path / "networks" / network.name).write_text("cut off")
    command = ["score", "--language", "nl", "--text", recording.text, recording.path]
    process = run_hardop(*command, env={"HARDOP_MODEL_DIR": str(tmp_path)})
    assert_one_line_error(process, "neural.npz is damaged")


def test_serve_reports_corrupt_database(tmp_path):
    (tmp_path / "hardop.sqlite3").write_text("not a database " * 100)
    process = run_hardop("serve", "--port", 0, env={"HARDOP_DATA_DIR": str(tmp_path)})
    assert_one_line_error(process, "Cannot use the database")


def test_upgrade_database_rejects_newer_database_without_writing(db):
    MigrationRecorder(connection).record_applied("takes", "9999_later")
    with pytest.raises(InputError, match="A newer Hardop"):
        upgrade_database()
    assert not Prompt.objects.exists()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("HARDOP_HOST", "school"),
        ("HARDOP_SECRET_KEY", "hunter2"),
        ("HARDOP_DATABASE_URL", "postgresql://user:hunter2@[/"),
        ("HARDOP_S3_URL", "nonsense"),
    ],
)
def test_serve_rejects_invalid_setting_in_one_line(name, value, tmp_path):
    process = run_hardop("serve", "--port", 0, env={"HARDOP_DATA_DIR": str(tmp_path), name: value})
    assert_one_line_error(process, name[:10])
    assert "hunter2" not in process.stderr


@pytest.mark.parametrize("args", [["serve", "--port", "70000"], ["demo", "--port", "x"]])
def test_invalid_port_is_rejected_in_one_line(args):
    assert_one_line_error(run_hardop(*args), "must be a number from 0 to 65535")


def test_missing_subcommand_prints_usage():
    process = run_hardop()
    assert process.returncode == 2
    assert process.stderr.startswith("usage: hardop")


def test_version_option_prints_package_version():
    assert run_hardop("--version").stdout == f"hardop {version('hardop')}\n"


def test_closed_stdout_pipe_exits_141_without_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    command = [HARDOP_EXECUTABLE, "pronounce", "--language", "nl", "huis"]
    process = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (process.returncode, process.stderr) == (141, b"")


def test_pronounce_imports_neither_django_nor_training():
    script = (
        "import sys; from practice.commands.cli import main; "
        "main(['pronounce', '--language', 'nl', 'ja']); "
        "print({'django', 'torch', 'scoring.training'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], encoding="utf-8")
    assert output.splitlines()[-1] == "set()"
