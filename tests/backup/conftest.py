from contextlib import contextmanager

import pytest
from django.db import connection
from django.test import override_settings

from practice.commands.backup.create import create_backup


@pytest.fixture(autouse=True)
def _isolated_settings(isolated_settings):
    pass


@pytest.fixture
def backup(transactional_db, handed_in, tmp_path):
    create_backup(path := tmp_path / "monday.tar")
    return path


@pytest.fixture
def use_empty_site(transactional_db, tmp_path):
    """A context manager that switches Django to a second, initially empty data directory."""
    if connection.vendor != "sqlite":
        pytest.skip("tests/integration/ restores into PostgreSQL")
    (directory := tmp_path / "second-site").mkdir()

    @contextmanager
    def switch_site():
        original_name = connection.settings_dict["NAME"]
        connection.close()
        connection.settings_dict["NAME"] = directory / "hardop.sqlite3"
        try:
            with override_settings(DATA_DIR=directory, MEDIA_ROOT=directory / "recordings"):
                yield directory
        finally:
            connection.close()
            connection.settings_dict["NAME"] = original_name

    return switch_site
