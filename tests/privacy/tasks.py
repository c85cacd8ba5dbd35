"""Tasks that the worker tests enqueue."""

import os
import time
from pathlib import Path

from django.tasks import task


@task
def hang_on_first_run(marker):
    """On the first run, write the PID to the file `marker` and hang. Later, return the niceness."""
    if Path(marker).exists():
        return os.nice(0)
    Path(f"{marker}.new").write_text(str(os.getpid()))
    Path(f"{marker}.new").rename(marker)
    time.sleep(600)


@task
def do_nothing():
    pass
