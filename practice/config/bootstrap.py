"""Initialization of the data directory and of Django."""

import os
import tempfile
from pathlib import Path

import django
from django.core.checks.security.base import SECRET_KEY_MIN_LENGTH
from django.core.management.utils import get_random_secret_key

from practice.config.environment import get_variable
from practice.storage.locks import hold_startup_lock
from scoring.errors import InputError
from scoring.paths import get_data_directory

SECRET_FILE = "secret-key"


def set_up_django() -> None:
    prepare_data_dir()
    load_django()


def prepare_data_dir() -> None:
    """Create the data directory and its secret key. Raises InputError if it is not writable."""
    directory = get_data_directory()
    # Only the owner may access the database, the recordings and the secret key.
    os.umask(0o077)
    try:
        _initialize_data_dir(directory)
    except OSError as error:
        raise InputError(
            f"Cannot write to the data directory {directory}: {error.strerror}. "
            "Set HARDOP_DATA_DIR to a folder that you can write to."
        ) from error


def load_django() -> None:
    """Run `django.setup()` with Hardop's settings, without writing to the data directory."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "practice.config.settings"
    django.setup()


def read_secret(directory: Path) -> str:
    """Return HARDOP_SECRET_KEY, or else the content of the key file in `directory`.

    Before the first start it returns "", which is safe because Django does not sign with an empty
    key.
    """
    if secret := get_variable("HARDOP_SECRET_KEY"):
        if len(secret) < SECRET_KEY_MIN_LENGTH:
            raise InputError(
                f"HARDOP_SECRET_KEY needs at least {SECRET_KEY_MIN_LENGTH} characters. "
                "Make one with `openssl rand -hex 32`."
            )
        return secret
    try:
        return (directory / SECRET_FILE).read_text("ascii", "replace").strip()
    except FileNotFoundError, NotADirectoryError:
        return ""
    except OSError as error:
        raise InputError(
            f"Cannot read {error.filename}: {error.strerror}. Run Hardop as the user who owns it."
        ) from error


def _initialize_data_dir(directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    # `hardop score` may have created the directory for its Numba cache, with default permissions.
    # Do not change the mode of a directory that contains other files.
    if {entry.name for entry in directory.iterdir()} <= {"numba"}:
        directory.chmod(0o700)
    tempfile.TemporaryFile(dir=directory).close()
    if not read_secret(directory):
        with hold_startup_lock():
            if not read_secret(directory):
                (directory / SECRET_FILE).write_text(get_random_secret_key(), "ascii")
