"""Isolates tests and benchmarks from a real site configured in the shell's environment."""

import os
import re

POSTGRESQL_URL_VARIABLE = "TEST_POSTGRESQL_URL"
"""The variable that holds the URL of a temporary database made by tests.integration."""
BUCKET = "TEST_BUCKET_STORAGE"
"""The variable that holds the JSON `STORAGES` entry of the integration tests' S3 bucket."""

_SITE_VARIABLE = re.compile(
    r"HARDOP_(DATABASE_URL|S3_.*|SECRET_KEY|URL|LAN|HOST|PORT|CERT|KEY|PROXIES)"
)


def clear_site_variables() -> None:
    """Unset the environment variables that configure a real site. Call it before Django setup."""
    for name in list(filter(_SITE_VARIABLE.fullmatch, os.environ)):
        del os.environ[name]
