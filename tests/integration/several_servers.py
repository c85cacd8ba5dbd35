"""Fault-injection test of two servers behind nginx, on PostgreSQL and SeaweedFS."""

import os
import signal
import time
from collections.abc import Callable

from django.db import connection

from practice.config.bootstrap import set_up_django
from tests.integration import backups
from tests.integration.cluster import Cluster, run_cluster

_STARTED = time.monotonic()


def run_step(title: str, action: Callable[[], object] = lambda: None) -> None:
    outcome = action()
    detail = f": {outcome}" if isinstance(outcome, str) else ""
    print(f"{time.monotonic() - _STARTED:4.0f} s  {title}{detail}", flush=True)


def run_scenario(cluster: Cluster) -> None:
    os.environ.update(cluster.settings, HARDOP_DATA_DIR=str(cluster.directory / "test-driver"))
    set_up_django()
    # Deferred import: this module imports models, which requires `django.setup()`.
    from tests.integration.lesson import LEARNER_COUNT, Lesson

    run_step(f"Two servers are ready behind {cluster.url}")
    lesson = Lesson(cluster)
    run_step(f"{LEARNER_COUNT} learners have signed in")
    run_step("One server was killed in mid-lesson", lesson.submit_during_server_kill)
    run_step("The database was restarted in mid-lesson", lesson.submit_during_database_restart)
    lesson.create_waiting_take()
    run_step("All learners uploaded concurrently, twice", lesson.upload_concurrently)
    backup = lambda: backups.back_up_running_site(cluster)  # noqa: E731
    run_step("A backup was made in mid-lesson", lambda: lesson.submit_takes(inject_fault=backup))
    run_step("The other server scored a take that was left waiting", lesson.wait_for_recovered_take)
    run_step("Takes are unique, scored and playable; aggregates match", lesson.check_takes)
    run_step("A learner cannot fetch another's recording", lesson.check_privacy)
    run_step("An export from the queue holds the recordings", lesson.check_export)

    cluster.servers[1].stop()
    run_step("The site has moved", lambda: backups.move_site_via_sqlite(cluster))
    connection.close()
    connection.settings_dict["NAME"] = "secondary"
    with cluster.build_server(1, cluster.secondary_settings) as server:
        server.wait_until_ready()
        lesson.sign_in_learners(learner_count=2)
        lesson.submit_takes()
        run_step("The moved site has its old takes and accepts new ones", lesson.check_takes)
        run_step("Without the bucket, a take fails with not_stored", lesson.check_bucket_outage)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with run_cluster() as running_cluster:
        run_scenario(running_cluster)
