"""Migration state, and historical models that are independent of the current model classes."""

from collections.abc import Collection, Iterable
from typing import Any

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

MigrationKey = tuple[str, str]
ModelsByTable = dict[str, Any]
"""Model classes, keyed by table name."""


def get_applied_migrations() -> list[MigrationKey]:
    return sorted(MigrationRecorder(connection).applied_migrations())


def has_unknown_migrations(migrations: Iterable[MigrationKey]) -> bool:
    """Return whether `migrations` names an unknown migration, which implies a newer release."""
    loader = MigrationLoader(None, replace_migrations=False)
    squashed = {key for migration in loader.replacements.values() for key in migration.replaces}
    return not set(migrations) <= {*loader.graph.nodes, *squashed}


def get_historical_models(migrations: Collection[MigrationKey]) -> ModelsByTable:
    """Return the models as of `migrations`, including automatic many-to-many through models."""
    loader = MigrationLoader(None)
    state = loader.project_state([key for key in migrations if key in loader.graph.nodes])
    return {
        model._meta.db_table: model
        for model in state.apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy
    }


def drop_tables() -> None:
    with connection.schema_editor() as editor:
        for table in connection.introspection.table_names():
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})


def apply_migrations(migrations: Collection[MigrationKey] | None = None) -> None:
    """Apply the unapplied `migrations`, by default all. It can run inside one transaction."""

    def check_deferred_constraints(action: str, *args: object) -> None:
        # PostgreSQL rejects ALTER TABLE on a table with pending deferred constraint checks.
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()

    executor = MigrationExecutor(connection, check_deferred_constraints)
    graph = executor.loader.graph
    full_plan = executor.migration_plan(graph.leaf_nodes())
    plan = [
        (step, backwards)
        for step, backwards in full_plan
        if migrations is None or (step.app_label, step.name) in migrations
    ]
    executor.migrate(graph.leaf_nodes(), plan)
