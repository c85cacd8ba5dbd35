"""Runs `hardop serve` on a temporary database for the benchmarks that need a real server."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings
from django.test import Client

from practice.config.bootstrap import set_up_django
from tools.support.processes import RunningSite, run_site


@dataclass(frozen=True)
class LearnerSession:
    """A signed-in learner on a running site. `directory` is deleted when the site stops."""

    url: str
    directory: Path
    learner: Any
    cookie: tuple[str, str]
    """The name and value of the learner's session cookie."""


@contextmanager
def run_empty_site() -> Iterator[RunningSite]:
    """Run a site and set up Django on its database. Import models only inside this context."""
    with tempfile.TemporaryDirectory() as directory, run_site(Path(directory, "data")) as site:
        os.environ["HARDOP_DATA_DIR"] = str(site.data_dir)
        set_up_django()
        yield site


@contextmanager
def run_site_with_learner() -> Iterator[LearnerSession]:
    with run_empty_site() as site:
        from practice.accounts.models import User

        learner, client = User.objects.create_user("learner"), Client()
        client.force_login(learner)
        name = settings.SESSION_COOKIE_NAME
        yield LearnerSession(
            site.url, site.data_dir.parent, learner, (name, client.cookies[name].value)
        )


def format_percentiles(milliseconds: Sequence[float]) -> str:
    median, p95 = np.percentile(milliseconds, [50, 95])
    return f"median {median:.0f} ms, p95 {p95:.0f} ms, of {len(milliseconds)}"
