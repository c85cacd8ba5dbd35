"""Entry point of the worker process, which runs all ready tasks and then exits."""

import os
import shutil
import sys
import tempfile
import threading

import django
from django.conf import settings
from django.core.management import call_command
from django.utils.module_loading import import_string

# Lower the worker's CPU priority only moderately: it sometimes holds SQLite's write lock, and
# requests that write must wait until it releases the lock.
_NICENESS = 5


def main(worker_id: str, scratch_directory: str, database_name: str, media_root: str) -> None:
    if sys.platform != "win32":
        os.nice(_NICENESS)
    tempfile.tempdir = scratch_directory
    settings.DATABASES["default"]["NAME"], settings.MEDIA_ROOT = database_name, media_root
    django.setup()
    # Import the task modules before starting the thread that reads standard input: on Windows,
    # loading an extension module can hang while another thread reads it.
    for path in settings.PERIODIC_TASKS:
        import_string(path)
    threading.Thread(target=_exit_with_parent, args=[scratch_directory], daemon=True).start()
    call_command("db_worker", batch=True, startup_delay=False, interval=0, worker_id=worker_id)


def _exit_with_parent(scratch_directory: str) -> None:
    """Exit the worker when the server exits or is killed, which closes its standard input pipe."""
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(scratch_directory, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
