"""Additions to django-tasks-db: periodic tasks, and retries of tasks whose worker has died."""

import logging
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.tasks import TaskResultStatus
from django.utils import timezone
from django.utils.module_loading import import_string
from django_tasks_db.models import DBTaskResult, get_date_max

logger = logging.getLogger(__name__)

LEASE_DURATION = timedelta(seconds=60)
TASK_TIMEOUT = timedelta(hours=2)
MAX_ATTEMPTS = 3


def enqueue_periodic_tasks(server_started_at: datetime) -> None:
    """Enqueue each task in `PERIODIC_TASKS` once after startup, and then once per interval."""
    for path, interval in settings.PERIODIC_TASKS.items():
        since = max(timezone.now() - interval, server_started_at)
        if not DBTaskResult.objects.filter(task_path=path, enqueued_at__gte=since).exists():
            # Enqueue periodic tasks at low priority, because a user may be waiting for another
            # task, such as an export.
            import_string(path).using(priority=-1).enqueue()


def get_worker_tasks(worker_id: str) -> QuerySet[DBTaskResult]:
    """Return the running tasks that `worker_id` was the last to claim."""
    running = DBTaskResult.objects.running()
    worker_ids_by_task = running.values_list("pk", "worker_ids")
    return running.filter(pk__in=[pk for pk, ids in worker_ids_by_task if ids[-1] == worker_id])


def renew_lease(tasks: QuerySet[DBTaskResult]) -> None:
    """Extend the lease on running `tasks`, which shows other servers that their worker is alive.

    The `run_after` column of a running task stores the lease's expiry time.
    """
    tasks.update(run_after=timezone.now() + LEASE_DURATION)


def get_abandoned_tasks() -> QuerySet[DBTaskResult]:
    """Return the running tasks whose lease was not renewed in time, as after a server crash."""
    now = timezone.now()
    overdue = DBTaskResult.objects.running().filter(started_at__lt=now - LEASE_DURATION)
    return overdue.exclude(run_after__gt=now, run_after__lt=get_date_max())


def retry_or_fail_tasks(tasks: QuerySet[DBTaskResult]) -> None:
    """Requeue each of `tasks`, or mark it as failed after `MAX_ATTEMPTS` attempts."""
    for task in tasks:
        # The filter on `started_at` skips a task that another server has already restarted.
        unchanged = DBTaskResult.objects.running().filter(pk=task.pk, started_at=task.started_at)
        if len(task.worker_ids) < MAX_ATTEMPTS:
            unchanged.update(status=TaskResultStatus.READY, run_after=timezone.now())
        elif unchanged.update(status=TaskResultStatus.FAILED, finished_at=timezone.now()):
            logger.error("Task %s failed: its worker died %d times", task.task_path, MAX_ATTEMPTS)
