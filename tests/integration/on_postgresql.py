"""Runs pytest with the given arguments on a temporary PostgreSQL server instead of SQLite."""

import os
import signal
import subprocess
import sys

from tests.integration.services import run_postgresql
from tools.support.environment import POSTGRESQL_URL_VARIABLE

if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with run_postgresql(["hardop"]) as (_, (database_url,)):
        # Pass --reuse-db: the live server's threads keep their connections, so pytest could not
        # drop the test database.
        command = [sys.executable, "-m", "pytest", "--reuse-db", *sys.argv[1:]]
        sys.exit(subprocess.call(command, env=os.environ | {POSTGRESQL_URL_VARIABLE: database_url}))
