"""Database session backend that ignores malformed session keys."""

from django.contrib.sessions.backends import db


class SessionStore(db.SessionStore):
    def __init__(self, session_key: str | None = None) -> None:
        # An octal escape in a cookie can encode NUL, which PostgreSQL rejects in a query.
        super().__init__(session_key if session_key and session_key.isalnum() else None)
