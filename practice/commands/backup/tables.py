"""Serialization of tables as gzipped JSON Lines chunks that load into SQLite or PostgreSQL."""

import gzip
import json
from base64 import b64encode
from collections.abc import Callable, Iterator
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections, models
from django.db.models.functions import Cast

from practice.storage.schema import ModelsByTable

_CHUNK_CHARACTERS = 2**20
_ROWS_PER_FETCH = 100
# Fields whose values need no conversion. A JSONField is copied as text, because parsing it would
# dominate the run time.
_JSON_NATIVE_FIELDS = (
    models.BooleanField,
    models.CharField,
    models.FloatField,
    models.IntegerField,
    models.JSONField,
    models.TextField,
)


def dump_chunks(model: Any) -> Iterator[bytes]:
    """Yield the rows of `model` in chunks. A chunk's first line lists the column names."""
    fields = [field for field in model._meta.local_concrete_fields if not field.generated]
    values = [
        Cast(f.attname, models.TextField()) if isinstance(f, models.JSONField) else f.attname
        for f in fields
    ]
    rows = model._base_manager.order_by("pk").values_list(*values).iterator(_ROWS_PER_FETCH)
    encode = json.JSONEncoder(default=_serialize_value, separators=(",", ":")).encode
    while True:
        lines, size = [encode([field.column for field in fields])], 0
        for row in rows:
            lines.append(encode(row))
            if (size := size + len(lines[-1])) > _CHUNK_CHARACTERS:
                break
        if not size:
            return
        yield gzip.compress("\n".join(lines).encode(), compresslevel=1)


def load_chunk(model: Any, chunk: bytes) -> None:
    """Insert the rows of `chunk` with raw SQL, so that `auto_now` fields keep their values."""
    columns, *rows = map(json.loads, gzip.decompress(chunk).splitlines())
    fields = {field.column: field for field in model._meta.local_concrete_fields}
    for index, column in enumerate(columns):
        if convert := _get_value_converter(fields[column]):
            for row in rows:
                row[index] = convert(row[index])
    table, *names = map(connection.ops.quote_name, [model._meta.db_table, *columns])
    placeholders = ", ".join(["%s"] * len(names))
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {table} ({', '.join(names)}) VALUES ({placeholders})", rows
        )


def iter_referenced_files(tables: ModelsByTable) -> Iterator[str]:
    """Yield the storage name in every non-empty FileField column of `tables`."""
    for model in tables.values():
        for field in model._meta.local_concrete_fields:
            if isinstance(field, models.FileField):
                names = model._base_manager.order_by().values_list(field.name, flat=True)
                yield from filter(None, names.iterator())


def _serialize_value(value: object) -> str:
    """Convert a non-JSON value to the string form that the field's `to_python` parses."""
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _get_value_converter(field: Any) -> Callable[[Any], Any] | None:
    """Return a function from a JSON value to a database value, or None if none is needed."""
    if isinstance(field.target_field if field.is_relation else field, _JSON_NATIVE_FIELDS):
        return None
    database = connections[DEFAULT_DB_ALIAS]
    return lambda value: field.get_db_prep_save(field.to_python(value), database)
