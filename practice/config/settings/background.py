"""Settings of the task queue, which is a table in the site's database."""

from datetime import timedelta

TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend"}}

# The periodic tasks. Each is idempotent, and runs shortly after startup and then at its interval.
PERIODIC_TASKS = {
    "practice.background.tasks.delete_expired_records": timedelta(hours=1),
    "practice.privacy.tasks.finish_erasures": timedelta(hours=1),
    "practice.privacy.tasks.expire_recordings": timedelta(hours=1),
    "practice.privacy.tasks.delete_orphaned_files": timedelta(days=1),
}
