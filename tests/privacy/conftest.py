import json
import os

import pytest
from django.core.files.storage import default_storage
from django.utils import translation
from django_tasks_db.management.commands.db_worker import Worker
from django_tasks_db.models import DBTaskResult

from practice.privacy import batches
from tools.support.environment import BUCKET


@pytest.fixture(autouse=True)
def _isolated_storage(isolated_settings, monkeypatch, settings):
    if bucket := os.environ.get(BUCKET):
        settings.STORAGES = settings.STORAGES | {"default": json.loads(bucket)}
        for name in list_stored_files():
            default_storage.delete(name)
    monkeypatch.setattr(batches, "PAUSE_SECONDS", 0)
    with translation.override("en"):
        yield


@pytest.fixture
def run_tasks(transactional_db):
    """A function that runs all queued tasks in-process, and returns failed tasks' exceptions."""

    def run_worker():
        Worker(
            queue_names=["*"],
            excluded_queue_names=[],
            interval=0,
            batch=True,
            backend_name="default",
            startup_delay=False,
            max_tasks=None,
            worker_id="test",
        ).run()
        return list(DBTaskResult.objects.failed().values_list("exception_class_path", flat=True))

    return run_worker


def list_stored_files(directory=""):
    try:
        directories, files = default_storage.listdir(directory)
    except FileNotFoundError:
        return set()
    names = {f"{directory}{name}" for name in files}
    return names.union(*(list_stored_files(f"{directory}{name}/") for name in directories))


@pytest.fixture
def stored_files():
    """A function that returns the names of all files in the storage."""
    return list_stored_files
