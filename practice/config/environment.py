"""Parsing of the HARDOP_ environment variables. An invalid value raises InputError."""

import os

from scoring.errors import InputError

VARIABLES = [
    f"HARDOP_{name}"
    for name in (
        *("DATA_DIR", "MODEL_DIR", "PORT", "HOST", "LAN", "CERT", "KEY", "URL", "PROXIES"),
        *("SECRET_KEY", "DATABASE_URL", "TAKES_AT_ONCE", "AUDIO_MEGABYTES", "IDLE_SECONDS"),
        *("S3_URL", "S3_BUCKET", "S3_ACCESS_KEY", "S3_SECRET_KEY", "S3_REGION"),
    )
]
_TRUE_VALUES, _FALSE_VALUES = ("1", "true", "yes", "on"), ("", "0", "false", "no", "off")


def get_variable(name: str) -> str:
    """Return the variable without surrounding whitespace, or "" if it is unset."""
    return os.environ.get(name, "").strip()


def get_boolean(name: str) -> bool:
    if (text := get_variable(name).lower()) not in _TRUE_VALUES + _FALSE_VALUES:
        raise InputError(f"{name} must be 1 or 0, not {text!r}.")
    return text in _TRUE_VALUES


def get_positive_integer(name: str, default: int) -> int:
    text = get_variable(name) or str(default)
    if not text.isdecimal() or not int(text):
        raise InputError(f"{name} must be a whole number above 0, such as {default}.")
    return int(text)
