"""Database upgrade at startup."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from practice.storage.locks import hold_migration_lock
from practice.storage.schema import has_unknown_migrations
from scoring.errors import InputError


def upgrade_database() -> None:
    """Apply pending migrations and update the prompt library, under the migration lock."""
    # Deferred import: this module imports models, which requires `django.setup()`.
    from practice.prompts.services import update_library

    with convert_database_errors(), hold_migration_lock():
        if count_pending_migrations():
            call_command("migrate", interactive=False, verbosity=0)
        update_library()


def count_pending_migrations() -> int:
    """Count the unapplied migrations. Raises InputError for a database of a newer release."""
    executor = MigrationExecutor(connection)
    if has_unknown_migrations(executor.loader.applied_migrations):
        raise InputError(
            "A newer Hardop has used this database. "
            "Upgrade, or restore a backup from before that one."
        )
    return len(executor.migration_plan(executor.loader.graph.leaf_nodes()))


@contextmanager
def convert_database_errors() -> Iterator[None]:
    """Re-raise a DatabaseError as a one-line InputError that names the database's location."""
    try:
        yield
    except DatabaseError as error:
        location = settings.DATA_DIR if connection.vendor == "sqlite" else "HARDOP_DATABASE_URL"
        cause = str(error).partition("\n")[0]
        raise InputError(f"Cannot use the database in {location}: {cause}.") from error
