"""Backup and restore between PostgreSQL with S3, and SQLite with local files."""

from collections.abc import Mapping

from tests.backup.contents import FORMAT_1_BACKUP, dump_site_rows
from tests.integration.cluster import Cluster
from tools.support.processes import run_hardop


def run_command(settings: Mapping[str, str], *args: object, expected_error: str = "") -> str:
    process = run_hardop(*args, env=settings)
    assert (
        process.returncode == (2 if expected_error else 0) and expected_error in process.stderr
    ), process.stderr
    return process.stdout.strip()


def back_up_running_site(cluster: Cluster) -> None:
    """Back up from a separate data directory, and check that the site lock blocks a restore."""
    file = cluster.directory / "running.tar"
    run_command(cluster.settings, "backup", file)
    run_command(
        cluster.settings, "restore", file, "--replace", expected_error="Stop it on every server"
    )


def move_site_via_sqlite(cluster: Cluster) -> str:
    """Move the site through SQLite into the secondary database and bucket, replacing a site."""
    sqlite_settings = dict.fromkeys(cluster.settings, "") | {
        "HARDOP_DATA_DIR": str(cluster.directory / "sqlite-site")
    }
    running_backup, postgresql_backup, sqlite_backup = (
        cluster.directory / f"{name}.tar" for name in ("running", "postgresql", "sqlite")
    )
    run_command(cluster.settings, "backup", postgresql_backup)
    run_command(sqlite_settings, "restore", postgresql_backup)
    run_command(sqlite_settings, "backup", sqlite_backup)
    run_command(cluster.secondary_settings, "restore", FORMAT_1_BACKUP)
    run_command(cluster.secondary_settings, "restore", sqlite_backup, expected_error="--replace")
    summary = run_command(cluster.secondary_settings, "restore", sqlite_backup, "--replace")
    # This restore fails at the file upload, after inserting all rows, and must roll back.
    invalid_key_settings = {**cluster.secondary_settings, "HARDOP_S3_SECRET_KEY": "wrong"}
    run_command(
        invalid_key_settings,
        "restore",
        running_backup,
        "--replace",
        expected_error="Nothing was restored: The bucket",
    )
    assert dump_site_rows(cluster.secondary_settings) == dump_site_rows(cluster.settings), (
        "The rows differ"
    )
    return summary
