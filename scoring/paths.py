"""Resolves the data directory and other paths that environment variables configure."""

import os
from pathlib import Path

import platformdirs


def get_data_directory() -> Path:
    """Return `HARDOP_DATA_DIR` as an absolute path, or else the platform's user data directory."""
    if configured := read_environment_path("HARDOP_DATA_DIR"):
        return configured.absolute()
    return platformdirs.user_data_path("hardop", appauthor=False)


def read_environment_path(name: str) -> Path | None:
    """Return the path in the environment variable `name` with `~` expanded, or None if blank."""
    value = os.environ.get(name, "").strip()
    # For `~unknown_user`, os.path.expanduser returns the path unchanged; Path.expanduser raises.
    return Path(os.path.expanduser(value)) if value else None  # noqa: PTH111


def redirect_numba_cache() -> None:
    """Move Numba's cache from the data directory to the user's cache directory.

    Commands that must not write to the data directory call this before Numba is imported.
    """
    if os.environ.get("NUMBA_CACHE_DIR") == str(get_data_directory() / "numba"):
        cache_directory = platformdirs.user_cache_path("hardop", appauthor=False)
        os.environ["NUMBA_CACHE_DIR"] = str(cache_directory / "numba")
