"""Times the exports of a class and a rating round from request to last byte, with any polling."""

import argparse
from typing import Any

import requests
from django.conf import settings
from django.test import Client

from benchmarks import runner
from benchmarks.timing import Timings, get_children_cpu_seconds, wait_and_get_peak_memory
from tools.support.processes import run_site


def create_signed_in_session(user: Any) -> requests.Session:
    client, session = Client(), requests.Session()
    client.force_login(user)
    session.cookies[settings.SESSION_COOKIE_NAME] = client.session.session_key or ""
    return session


def download_export(session: requests.Session, url: str) -> str:
    """Download `url`. Return a note with its size and the peak RSS of any export worker process."""
    response, worker_note = session.get(url, stream=True), ""
    if response.history:
        status_url, htmx_headers = response.url, {"HX-Request": "true"}
        peak_megabytes = wait_and_get_peak_memory(
            lambda: session.get(status_url, headers=htmx_headers).status_code != 204
        )
        response, worker_note = (
            session.get(f"{status_url}file/", stream=True),
            f", worker {peak_megabytes} MB",
        )
    response.raise_for_status()
    return f"{sum(map(len, response.iter_content(2**20))) / 1e6:.1f} MB{worker_note}"


def measure_exports(scale: int, args: argparse.Namespace) -> Timings:
    from practice.accounts.models import User
    from practice.rating.models import Round

    timings, session = Timings(), create_signed_in_session(User.objects.get(username="teacher"))
    round = Round.objects.get(title="Running")
    sheets = (f"{name}.{suffix}" for name in ("results", "attempts") for suffix in ("csv", "xlsx"))
    paths = {name: f"{round.classroom.get_absolute_url()}export/{name}" for name in sheets}
    paths |= {name: round.get_absolute_url() + name for name in ("ratings.csv", "scores.jsonl")}
    with run_site(settings.DATA_DIR) as site:
        for name, path in [*paths.items()] * args.runs:
            with timings.record_run(name, get_children_cpu_seconds) as run:
                run.note = download_export(session, site.url + path)
    return timings


if __name__ == "__main__":
    runner.compare_scales(
        measure_exports, runner.build_parser(__doc__, runs=1).parse_args(), "Size"
    )
