"""Tests of `/healthz` and of log redaction."""

import logging
import shutil
import sys
import threading
from types import SimpleNamespace

import pytest
from django.db import connection

from practice.config.logging import RedactingFormatter
from practice.server.health import endpoint
from tests.serving.client import send_request


@pytest.fixture
def get_health(isolated_settings, site_url, monkeypatch):
    monkeypatch.setattr(endpoint, "CACHE_SECONDS", 0)

    def request_health():
        response = send_request(f"{site_url}/healthz")
        return response.status, response.text.strip()

    return request_health


def test_healthz_reports_storage_failure_once_and_leaves_no_probe_file(
    get_health, settings, caplog
):
    settings.MEDIA_ROOT.write_text("a file instead of a directory")
    assert get_health() == get_health() == (503, "Recordings cannot be stored.")
    assert len([record for record in caplog.records if record.name == endpoint.__name__]) == 1
    settings.MEDIA_ROOT.unlink()
    assert get_health() == (200, "ok")
    assert list(settings.MEDIA_ROOT.iterdir()) == []


def test_healthz_reports_database_failure_and_recovery(get_health):
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE takes_take RENAME TO lost")
        try:
            assert get_health() == (503, "The database cannot be written.")
        finally:
            cursor.execute("ALTER TABLE lost RENAME TO takes_take")
    assert get_health() == (200, "ok")


def test_healthz_reports_full_disk_and_missing_models(get_health, monkeypatch, tmp_path):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1000))
    assert get_health() == (503, "The disk is full or lost.")
    monkeypatch.setenv("HARDOP_MODEL_DIR", str(tmp_path))
    assert get_health() == (503, "The speech models cannot be used.")


def test_healthz_requests_share_one_probe_that_times_out(get_health, monkeypatch):
    released, probe_calls = threading.Event(), []
    monkeypatch.setattr(endpoint, "_PROBES", {"": lambda: probe_calls.append(released.wait())})
    monkeypatch.setattr(endpoint, "TIMEOUT_SECONDS", 0.05)
    monkeypatch.setattr(endpoint, "CACHE_SECONDS", 3600)
    try:
        assert get_health() == get_health() == (503, "The database or the storage does not answer.")
    finally:
        released.set()
    monkeypatch.setattr(endpoint, "TIMEOUT_SECONDS", 3600)
    assert get_health() == get_health() == (200, "ok")
    assert len(probe_calls) == 1


@pytest.mark.parametrize("path", ["/reset/SECRET-1/", "/join/SECRET/", "/reset/SECRET-1/typo"])
def test_redacting_formatter_removes_request_secrets(rf, path):
    headers = {"Cookie": "hardop_session=SECRET-2", "Authorization": "Bearer SECRET-3"}
    request = rf.post(f"{path}?next=SECRET-4", {"password": "SECRET-5"}, headers=headers)
    message = f"{headers} {request.GET} {request.POST}\nDETAIL:  Key (SECRET-6) exists"
    try:
        raise ValueError(message)
    except ValueError:
        record = logging.LogRecord(
            "django.request", 40, "", 0, "Error: %s", (path,), sys.exc_info()
        )
    record.request = request
    text = RedactingFormatter().format(record)
    assert "SECRET" not in text
    assert text.startswith(f"Error: {path[:5]}") and "ValueError" in text
