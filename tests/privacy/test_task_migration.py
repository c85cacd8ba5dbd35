"""Tests that tasks queued by the first release still run after an upgrade."""

from uuid import uuid4

from django.core.management import call_command
from django.utils import timezone
from django_tasks_db.models import DBTaskResult, get_date_max

from practice.accounts.models import User
from practice.background import queue
from practice.background.models import Export
from tools.support.rounds import create_started_round, rate_all_tasks

RELEASED_PERIODIC_TASKS = [
    "practice.background.tidying.tidy_up",
    "practice.privacy.erasure.finish_erasures",
    "practice.privacy.retention.expire_recordings",
    "practice.privacy.strays.delete_stray_files",
]


def insert_task(task_path, *args):
    return DBTaskResult.objects.create(
        task_path=task_path,
        args_kwargs={"args": list(args), "kwargs": {}},
        backend_name="default",
        run_after=get_date_max(),
    )


def insert_export(user, filename, writer_path, *arguments):
    export_id = uuid4()
    task = insert_task(
        "practice.background.exports.make_export", str(export_id), writer_path, arguments, "en"
    )
    return Export.objects.create(pk=export_id, user=user, filename=filename, task_id=task.pk)


def test_migration_lets_every_released_task_and_export_writer_run(run_tasks, rated_class):
    teacher, class_id = rated_class.teacher, rated_class.classroom.pk
    rate_all_tasks(round := create_started_round(rated_class.classroom, rated_class.raters))
    call_command("migrate", "background", "0001", verbosity=0)
    try:
        for task_path in RELEASED_PERIODIC_TASKS:
            insert_task(task_path)
        erased_user = User.objects.create_user("erased")
        erased_user.erasures.create(what="account", last_take=0)
        sheet_writer = "practice.dashboard.sheets.write"
        for name in ("results", "attempts"):
            for extension in ("csv", "xlsx"):
                arguments = class_id, name, extension, True
                insert_export(teacher, f"{name}.{extension}", sheet_writer, *arguments)
        insert_export(teacher, "ratings.csv", "practice.rating.files.write_ratings", round.pk)
        insert_export(teacher, "scores.jsonl", "practice.rating.files.write_scores", round.pk)
        interrupted = insert_export(
            teacher, "hardop.zip", "practice.privacy.archive.write_archive", teacher.pk
        )
        DBTaskResult.objects.filter(pk=interrupted.task_id).update(
            status="RUNNING",
            started_at=timezone.now() - 2 * queue.LEASE_DURATION,
            worker_ids=["stopped"],
        )
    finally:
        call_command("migrate", "background", verbosity=0)

    queue.retry_or_fail_tasks(queue.get_abandoned_tasks())
    assert run_tasks() == []
    assert DBTaskResult.objects.successful().count() == 11
    assert not User.objects.filter(pk=erased_user.pk).exists()
    assert [export.file.size > 0 for export in Export.objects.all()] == [True] * 7
