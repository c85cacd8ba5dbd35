"""Copies a test's database and recordings to a data directory for the `hardop` command."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from django.conf import settings
from django.db import connection


def copy_site_data(directory):
    if connection.vendor != "sqlite":
        pytest.skip("Copying the data directory requires SQLite.")
    directory.mkdir(mode=0o700)
    if settings.MEDIA_ROOT.exists():
        shutil.copytree(settings.MEDIA_ROOT, directory / "recordings")
    (directory / "secret-key").write_text(settings.SECRET_KEY)
    with closing(sqlite3.connect(directory / "hardop.sqlite3")) as database:
        connection.connection.backup(database)
    return directory
