"""A log formatter that redacts credentials and personal data."""

import logging
import re

from django.http import HttpRequest
from django.urls import Resolver404, resolve

REDACTED = "[hidden]"
# Minimum length of a request value that is redacted from the log. Shorter values are not
# credentials, and replacing them would corrupt unrelated text in a traceback.
_MIN_SECRET_LENGTH = 6
# Matches the DETAIL line of a PostgreSQL constraint error, which contains the rejected row's data.
_POSTGRESQL_DETAIL = re.compile(r"^DETAIL: .*", re.MULTILINE)
_ALLOWED_HOSTS_HINT = re.compile(r"You may need to add .* to ALLOWED_HOSTS\.")


class RedactingFormatter(logging.Formatter):
    """Redacts the request's values, which the logged path or an exception message may contain."""

    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        if record.name.startswith("django.security."):
            # A rejected request is a client error, so omit the traceback.
            text = _ALLOWED_HOSTS_HINT.sub(
                "If that is its name, set HARDOP_URL.", text.partition("\n")[0]
            )
        if isinstance(request := getattr(record, "request", None), HttpRequest):
            for secret in sorted(_collect_secrets(request), key=len, reverse=True):
                if len(secret) >= _MIN_SECRET_LENGTH:
                    text = text.replace(secret, REDACTED)
        return _POSTGRESQL_DETAIL.sub(f"DETAIL: {REDACTED}", text)


def _collect_secrets(request: HttpRequest) -> list[str]:
    """Return the request's path parameters, field values, cookies and bearer token."""
    try:
        path_values = [str(value) for value in resolve(request.path_info).kwargs.values()]
    except Resolver404:
        path_values = request.path.split("/")
    # Use `_post` only if it is already parsed: `request.POST` may be what raised the error.
    field_values = [*request.GET.values(), *getattr(request, "_post", {}).values()]
    return [
        *path_values,
        *map(str, field_values),
        *request.COOKIES.values(),
        *request.headers.get("Authorization", "").split()[1:],
    ]
