"""Update the dotted paths of tasks and export writers that are stored in task rows."""

from typing import Any

from django.db import migrations

EXPORT_TASK_PATH = "practice.background.tasks.build_export"
TASK_PATHS = {
    "practice.background.exports.make_export": EXPORT_TASK_PATH,
    "practice.background.tidying.tidy_up": "practice.background.tasks.delete_expired_records",
    "practice.privacy.erasure.finish_erasures": "practice.privacy.tasks.finish_erasures",
    "practice.privacy.retention.expire_recordings": "practice.privacy.tasks.expire_recordings",
    "practice.privacy.strays.delete_stray_files": "practice.privacy.tasks.delete_orphaned_files",
}
WRITER_PATHS = {
    "practice.dashboard.sheets.write": "practice.dashboard.spreadsheets.write_spreadsheet",
}


def rename_task_paths(apps: Any, schema_editor: Any) -> None:
    """Replace the old dotted paths in all task rows, whatever their status.

    Running tasks are retried by their path, and `hardop doctor` lists failed ones by it.
    """
    tasks = apps.get_model("django_tasks_database", "DBTaskResult").objects
    for old_path, new_path in TASK_PATHS.items():
        tasks.filter(task_path=old_path).update(task_path=new_path)
    for task in tasks.filter(task_path=EXPORT_TASK_PATH):
        # An export task's arguments are (export id, writer path, writer arguments, language).
        arguments = task.args_kwargs["args"]
        arguments[1] = WRITER_PATHS.get(arguments[1], arguments[1])
        task.save(update_fields=["args_kwargs"])


class Migration(migrations.Migration):
    dependencies = [
        ("background", "0001_initial"),
        ("django_tasks_database", "0021_conditional_partial_index_ordering"),
    ]

    operations = [migrations.RunPython(rename_task_paths, migrations.RunPython.noop)]
