"""Tests of range requests, the storage backends and their settings."""

import errno
import os
import random
import runpy
import socket
import sys
from pathlib import Path

import pytest
from asgiref.sync import async_to_sync
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from scoring.errors import InputError

BUCKET_VARIABLES = {
    "HARDOP_S3_URL": "http://127.0.0.1:1",
    "HARDOP_S3_BUCKET": "school",
    "HARDOP_S3_ACCESS_KEY": "key",
    "HARDOP_S3_SECRET_KEY": "hunter2",
}


@pytest.fixture
def load_storage_settings(monkeypatch):
    def load_settings(**environment):
        for name, value in (environment | {"AWS_EC2_METADATA_DISABLED": "true"}).items():
            monkeypatch.setenv(name, value)
        return runpy.run_path(sys.modules["practice.config.settings.storage"].__file__)

    return load_settings


@pytest.fixture
def fetch_recording(waiting_take, learner, make_client):
    async def read_body(response):
        return b"".join([chunk async for chunk in response])

    def get_recording(**headers):
        response = client.get(f"/attempts/{waiting_take.pk}/recording.wav", headers=headers)
        return response, async_to_sync(read_body)(
            response
        ) if response.streaming else response.content

    client = make_client(learner)
    return get_recording


def test_range_request_returns_requested_bytes(fetch_recording, waiting_take):
    rng, content = random.Random(0), Path(waiting_take.recording.path).read_bytes()
    for _ in range(10):
        first, length = rng.randrange(len(content)), rng.randrange(1, 2 * len(content))
        for byte_range, start, expected in [
            (f"{first}-{first + length - 1}", first, content[first : first + length]),
            (f"{first}-", first, content[first:]),
            (f"-{length}", max(0, len(content) - length), content[-length:]),
        ]:
            response, body = fetch_recording(Range=f"bytes={byte_range}")
            assert (response.status_code, body) == (206, expected)
            assert (
                response["Content-Range"]
                == f"bytes {start}-{start + len(expected) - 1}/{len(content)}"
            )
            assert response["Content-Length"] == str(len(expected))
    for unsatisfiable_range in (f"{len(content)}-", "-0"):
        assert fetch_recording(Range=f"bytes={unsatisfiable_range}")[0].status_code == 416
    for unsupported_range in ("bytes=0-1,5-6", "bytes=-", "lines=1-2", f"bytes={'9' * 5000}-"):
        assert fetch_recording(Range=unsupported_range)[1] == content
    assert fetch_recording(Range="bytes=0-1", If_Range='"another"')[1] == content
    assert fetch_recording(If_None_Match=fetch_recording()[0]["ETag"])[0].status_code == 304


def test_session_cookie_with_nul_character_is_ignored(db, client):
    response = client.get("/attempts/", headers={"Cookie": 'hardop_session="abcdefgh\\000"'})
    assert response.url.startswith("/sign-in/")


def test_disk_storage_save_never_overwrites():
    first, second = (
        default_storage.save("a.wav", ContentFile(data)) for data in (b"first", b"second")
    )
    assert Path(default_storage.path(first)).read_bytes() == b"first"
    assert Path(default_storage.path(second)).read_bytes() == b"second"


def test_disk_storage_save_leaves_no_partial_file_on_full_disk(settings):
    class DiskFullFile(ContentFile):
        def chunks(self):
            yield bytes(100_000)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(OSError, match="No space"):
        default_storage.save("1/a.wav", DiskFullFile(b""))
    assert not list(settings.MEDIA_ROOT.rglob("*.wav"))


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot fsync a directory")
def test_disk_storage_save_fsyncs_file_and_new_directories(settings, monkeypatch):
    synced_inodes = set()
    monkeypatch.setattr(
        os, "fsync", lambda descriptor: synced_inodes.add(os.fstat(descriptor).st_ino)
    )
    path = Path(default_storage.path(default_storage.save("1/a.wav", ContentFile(b"sound"))))
    assert synced_inodes == {entry.stat().st_ino for entry in (path, *path.parents[:3])}


@pytest.mark.parametrize(
    ("environment", "expected_error"),
    [
        ({"HARDOP_DATABASE_URL": "mysql://hardop:hunter2@localhost/hardop"}, "must look like"),
        ({"HARDOP_DATABASE_URL": "postgresql://hardop:hunter2/x@localhost/hardop"}, "%2F"),
        ({"HARDOP_DATABASE_URL": "postgresql://hardop:hunter2@localhost"}, "must look like"),
        ({"HARDOP_S3_BUCKET": "school"}, "also set HARDOP_S3_URL, HARDOP_S3_ACCESS_KEY"),
        (BUCKET_VARIABLES | {"HARDOP_S3_SECRET_KEY": " "}, "also set HARDOP_S3_SECRET_KEY"),
        (BUCKET_VARIABLES | {"HARDOP_S3_URL": "127.0.0.1"}, "must look like"),
        (BUCKET_VARIABLES | {"HARDOP_S3_URL": "https://[::1"}, "must look like"),
        (BUCKET_VARIABLES | {"HARDOP_S3_BUCKET": "s3://school"}, "only the name"),
    ],
)
def test_invalid_storage_setting_raises_without_revealing_password(
    load_storage_settings, environment, expected_error
):
    with pytest.raises(InputError, match=expected_error) as raised:
        load_storage_settings(**environment)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    "setting", [BUCKET_VARIABLES, {"HARDOP_DATABASE_URL": "postgresql:///hardop"}]
)
def test_missing_library_error_includes_install_command(
    load_storage_settings, monkeypatch, setting
):
    for module in ("psycopg", "boto3"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match="uv sync --extra servers"):
        load_storage_settings(**setting)


def test_bucket_storage_raises_os_error_when_unreachable(load_storage_settings, settings):
    pytest.importorskip("storages")
    # The port is bound but not listening, so connections to it are refused.
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{bound_socket.getsockname()[1]}"
        settings.STORAGES = load_storage_settings(**BUCKET_VARIABLES | {"HARDOP_S3_URL": url})[
            "STORAGES"
        ]
        for operation in (
            default_storage.open,
            lambda name: default_storage.save(name, ContentFile(b"a")),
        ):
            with pytest.raises(OSError, match="bucket") as raised:
                operation("1/a.wav")
            assert not isinstance(raised.value, FileNotFoundError)
