"""Test configuration: sets HARDOP_DATA_DIR to a temporary directory before Django is set up."""

import atexit
import os
import shutil
import signal
import tempfile
from pathlib import Path

from tools.support.environment import POSTGRESQL_URL_VARIABLE, clear_site_variables

pytest_plugins = ["tests.support.fixtures"]


def _set_up_environment() -> None:
    # Restore the default SIGINT handler. A shell starts background jobs with SIGINT ignored, and
    # server subprocesses would inherit that and not stop on SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    clear_site_variables()
    if address := os.environ.get(POSTGRESQL_URL_VARIABLE):
        os.environ["HARDOP_DATABASE_URL"] = address
    scratch = Path(tempfile.mkdtemp(prefix="hardop-tests-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    os.environ["HARDOP_DATA_DIR"] = str(scratch / "data")
    # Subprocesses and parallel workers inherit NUMBA_CACHE_DIR, so Numba compiles only once.
    os.environ.setdefault("NUMBA_CACHE_DIR", str(scratch / "numba"))

    from practice.config.bootstrap import set_up_django

    set_up_django()
    # Restore the default umask, so that tests can check that a subprocess restricts its own files.
    os.umask(0o022)


# Set up Django at import time, because the other conftest files import the models before any pytest
# hook runs.
_set_up_environment()
