"""Runs the site in a temporary data directory that is deleted at shutdown."""

import os
import tempfile

from django.conf import settings

from practice.server.lifecycle import serve_site
from scoring.paths import redirect_numba_cache


def run_demo(port: str) -> None:
    redirect_numba_cache()
    # Unset the HARDOP_ variables, so that the demo cannot use a real site's database, bucket or
    # URL.
    for name in list(os.environ):
        if name.startswith("HARDOP_") and name != "HARDOP_MODEL_DIR":
            del os.environ[name]
    with tempfile.TemporaryDirectory(
        prefix="hardop-demo-", ignore_cleanup_errors=True
    ) as directory:
        os.environ.update(HARDOP_DATA_DIR=directory, HARDOP_PORT=port)
        serve_site(_populate_site)


def _populate_site(site_url: str) -> None:
    # Deferred imports: these modules import models, which requires `django.setup()`.
    from practice.commands.demo.sample import create_sample_class
    from practice.server.demo.views import build_sign_in_path

    settings.DEMO = True
    # A separate cookie name, so that the demo does not overwrite the session cookie of a real site
    # on the same host.
    settings.SESSION_COOKIE_NAME = "hardop_demo_session"
    print("Scoring the sample recordings...", flush=True)
    teacher, learner = create_sample_class()
    print(f"Open the sample class as its teacher: {site_url}{build_sign_in_path(teacher)}")
    print(f"Or be one of its learners: {site_url}{build_sign_in_path(learner)}")
    print("This is a demo. Everything in it is deleted when it stops.")
