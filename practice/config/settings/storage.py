"""Settings of the database and the file storage. See docs/several-servers.md."""

import os
import re
from importlib.util import find_spec
from typing import Any

import dj_database_url

from practice.config.environment import get_variable
from scoring.errors import InputError
from scoring.paths import get_data_directory

DATA_DIR = get_data_directory()


def _configure_sqlite() -> dict[str, Any]:
    return {
        "ENGINE": "practice.storage.sqlite",
        "NAME": DATA_DIR / "hardop.sqlite3",
        "OPTIONS": {
            # Acquire the write lock when a transaction begins. Under contention, a DEFERRED
            # transaction that reads and then writes fails with SQLITE_BUSY without waiting for the
            # timeout.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            # `secure_delete` overwrites deleted rows, which may contain personal data.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; "
            "PRAGMA secure_delete=ON",
        },
        # The test database is a file, because threads do not wait for an in-memory database's
        # locks.
        "TEST": {"NAME": DATA_DIR / "test.sqlite3"},
    }


def _configure_postgresql(url: str) -> dict[str, Any]:
    try:
        parsed = dj_database_url.parse(url)
    except ValueError:
        parsed = {}
    if parsed.get("ENGINE") != "django.db.backends.postgresql" or not parsed.get("NAME"):
        # The error message omits the database URL, which contains a password.
        raise InputError(
            "HARDOP_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/DATABASE. "
            "In a password, write / as %2F, ? as %3F, # as %23 and % as %25."
        )
    _require_modules("HARDOP_DATABASE_URL", "psycopg", "psycopg_pool")
    options = {
        "application_name": "hardop",
        "connect_timeout": 5,
        # TCP timeouts and keepalives detect a database host that becomes unreachable without
        # closing the connection.
        "tcp_user_timeout": 10_000,
        "keepalives_idle": 10,
        "keepalives_interval": 5,
        # A short `reconnect_timeout` ends the pool's backoff, so the next request reconnects
        # immediately.
        "pool": {"min_size": 2, "max_size": 16, "timeout": 10, "reconnect_timeout": 3},
    }
    return {
        **parsed,
        "ENGINE": "practice.storage.postgresql",
        "OPTIONS": options | parsed.get("OPTIONS", {}),
    }


def _configure_bucket() -> dict[str, Any]:
    # With explicit keys, boto3 does not search credential files or the instance metadata service.
    required = [f"HARDOP_S3_{name}" for name in ("URL", "BUCKET", "ACCESS_KEY", "SECRET_KEY")]
    if missing := [name for name in required if not get_variable(name)]:
        raise InputError(f"To keep recordings in a bucket, also set {', '.join(missing)}.")
    url, bucket, access_key, secret_key = map(get_variable, required)
    if not re.fullmatch(r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:[0-9]+)?(/\S*)?", url, re.I):
        raise InputError("HARDOP_S3_URL must look like https://s3.school.example.")
    if not re.fullmatch(r"[\w.-]+", bucket, re.ASCII):
        raise InputError("HARDOP_S3_BUCKET holds only the name of the bucket, such as hardop.")
    _require_modules("HARDOP_S3_URL", "storages", "boto3")
    return {
        "BACKEND": "practice.storage.bucket.BucketStorage",
        "OPTIONS": {
            "endpoint_url": url,
            "bucket_name": bucket,
            "access_key": access_key,
            "secret_key": secret_key,
            "region_name": get_variable("HARDOP_S3_REGION") or "us-east-1",
        },
    }


def _require_modules(setting: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise InputError(
            f"{setting} needs libraries that are not installed. "
            "In the clone, run `uv sync --extra servers`, or on a server `deploy/install servers`."
        )


_DATABASE_URL = get_variable("HARDOP_DATABASE_URL")
DATABASES = {
    "default": _configure_postgresql(_DATABASE_URL) if _DATABASE_URL else _configure_sqlite()
}
SESSION_ENGINE = "practice.storage.sessions"

MEDIA_ROOT = DATA_DIR / "recordings"
_USES_BUCKET = any(get_variable(name) for name in os.environ if name.startswith("HARDOP_S3_"))
STORAGES = {
    "default": _configure_bucket()
    if _USES_BUCKET
    else {"BACKEND": "practice.storage.disk.DiskStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
