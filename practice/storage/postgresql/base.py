"""PostgreSQL backend in which requests share a pool and other threads keep their own connection.

Each request runs in a new thread, so without a pool concurrent requests would exhaust
`max_connections`. The threads that store takes bypass the pool, so that page requests cannot delay
a take.
"""

from typing import Any

import psycopg
from django.core.signals import request_started
from django.db import connection
from django.db.backends.postgresql import base
from django.dispatch import receiver


class DatabaseWrapper(base.DatabaseWrapper):
    serves_request = False

    @property
    def pool(self) -> Any:
        return super().pool if self.serves_request else None

    def connect(self) -> None:
        super().connect()
        if not self.serves_request:
            self.close_at = None

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        if not self.serves_request:
            return super().get_new_connection(conn_params)
        pooled_connection = super().get_new_connection(conn_params)
        try:
            self.pool.check_connection(pooled_connection)
        except psycopg.OperationalError:
            # A database restart breaks every pooled connection. Check them all at once, because the
            # pool's `check` callback would back off after each one.
            self.pool.putconn(pooled_connection)
            self.pool.check()
            return super().get_new_connection(conn_params)
        return pooled_connection


@receiver(request_started)
def _enable_pool(**kwargs: Any) -> None:
    if connection.connection is None:
        connection.serves_request = True  # type: ignore[attr-defined]
