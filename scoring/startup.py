"""Reduces process start-up time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def suspend_gc() -> Iterator[None]:
    """Disable garbage collection in the block, then exclude all live objects from collection.

    Use it around imports such as Numba's, whose objects live until the process exits. Scanning
    them, during the import and at exit, takes a third of a short command's run time.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
