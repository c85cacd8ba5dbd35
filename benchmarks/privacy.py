"""Times the download, erasure and expiry of recordings, and how long each blocks a writer."""

import argparse
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from django.conf import settings
from django.db import connection, transaction

from benchmarks import runner
from benchmarks.downloads import create_signed_in_session, download_export
from benchmarks.timing import Timings, get_children_cpu_seconds, wait_and_get_peak_memory
from tools.support.processes import run_site

# The number of recordings of the learner whose download and erasure are timed, and the number of
# other learners' recordings that are due to expire.
LEARNER_RECORDING_COUNT, EXPIRED_RECORDING_COUNT = 500, 2000
# The size of one recording: five seconds of 16-bit mono audio at 48 kHz.
RECORDING_BYTES = 480_000


def time_with_concurrent_writer(
    timings: Timings, label: str, operation: Callable[[], object]
) -> None:
    """Time `operation`, and note the longest wait for the database write lock, polled at 50 Hz."""
    max_wait_seconds = 0.0
    with timings.record_run(label, get_children_cpu_seconds) as run, ThreadPoolExecutor(1) as pool:
        future = pool.submit(operation)
        while not future.done():
            start = time.perf_counter()
            with transaction.atomic():
                max_wait_seconds = max(max_wait_seconds, time.perf_counter() - start)
            time.sleep(0.02)
        future.result()
        run.note = f"{1000 * max_wait_seconds:,.0f}"


def post_and_wait_for_worker(user: Any, url: str, pending_rows: Any, **data: Any) -> None:
    """Post `data` to `url`, then wait until the worker has emptied the QuerySet `pending_rows`."""
    session = create_signed_in_session(user)
    token = session.get(url).cookies[settings.CSRF_COOKIE_NAME]
    response = session.post(url, data | {"csrfmiddlewaretoken": token}, allow_redirects=False)
    assert response.status_code == 302, response.text
    wait_and_get_peak_memory(lambda: not pending_rows.exists())
    connection.close()


def measure_privacy_operations(scale: int, args: argparse.Namespace) -> Timings:
    from benchmarks.school import add_recordings
    from practice.accounts.models import User
    from practice.classes.credentials import derive_card_password
    from practice.privacy.models import Erasure
    from practice.privacy.retention import get_expired_takes
    from practice.takes.models import Take

    learner, admin = (User.objects.get(username=name) for name in ("learner.0", "administrator"))
    learner_take_ids = learner.takes.values("pk")[: LEARNER_RECORDING_COUNT * scale]
    expired_take_ids = (
        get_expired_takes(1)
        .exclude(learner=learner)
        .values("pk")[: EXPIRED_RECORDING_COUNT * scale]
    )
    Take.objects.exclude(pk__in=learner_take_ids).exclude(pk__in=expired_take_ids).update(
        recording=""
    )
    add_recordings(Take.objects.exclude(recording=""), os.urandom(RECORDING_BYTES))
    timings = Timings()
    with run_site(settings.DATA_DIR) as site:
        time_operation = partial(time_with_concurrent_writer, timings)
        data_url = f"{site.url}/my-data/"
        time_operation(
            "Download one's data",
            partial(download_export, create_signed_in_session(learner), f"{data_url}hardop.zip"),
        )
        for target in ("recordings", "account"):
            # Confirming an erasure can rehash the learner's password, which would invalidate a
            # session created from the stale `learner` object, so reload it.
            learner.refresh_from_db()
            arguments: tuple[Any, ...] = (
                learner,
                f"{data_url}delete/{target}/",
                Erasure.objects.all(),
            )
            password = derive_card_password(learner)
            time_operation(
                f"Delete one's {target}",
                partial(post_and_wait_for_worker, *arguments, password=password),
            )
        arguments = admin, f"{site.url}/manage/privacy/", get_expired_takes(1)
        time_operation(
            "Expiry", partial(post_and_wait_for_worker, *arguments, recording_days=1, confirmed="")
        )
    return timings


if __name__ == "__main__":
    runner.compare_scales(
        measure_privacy_operations,
        runner.build_parser(__doc__).parse_args(),
        "A writer's longest wait in ms",
    )
