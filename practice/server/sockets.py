"""The listening socket and the open-file limit.

Startup binds the port first, to fail fast if it is in use, and listens only when the site is ready.
"""

import errno
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from scoring.errors import InputError

if sys.platform != "win32":
    import resource

_BACKLOG = 2048
# The soft open-file limit to request. It equals OPEN_MAX on macOS, which may reject a higher soft
# limit even if the hard limit is infinite.
_OPEN_FILE_LIMIT = 10_240


def raise_open_file_limit() -> None:
    """Raise the soft RLIMIT_NOFILE (256 on macOS): each client's browser opens about 7 sockets."""
    if sys.platform == "win32":
        return
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    target = _OPEN_FILE_LIMIT if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILE_LIMIT)
    if soft != resource.RLIM_INFINITY and soft < target:
        resource.setrlimit(resource.RLIMIT_NOFILE, (target, hard))


@contextmanager
def bind_port(host: str, port: int) -> Iterator[socket.socket]:
    """Yield a bound socket. It refuses connections until `start_listening`, so proxies retry."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.socket(family, proto=socket.IPPROTO_TCP) as listener:
        # On Windows, SO_REUSEADDR would let two processes bind the same port.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
        with _convert_socket_errors(host, port):
            listener.bind((host, port))
        yield listener


def start_listening(listener: socket.socket) -> None:
    with _convert_socket_errors(*listener.getsockname()[:2]):
        listener.listen(_BACKLOG)


@contextmanager
def _convert_socket_errors(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno == errno.EADDRNOTAVAIL:
            raise InputError(
                f"Cannot listen on {host}: this computer has no such address. Check --host."
            ) from error
        cause = "another program is using it" if error.errno == errno.EADDRINUSE else error.strerror
        raise InputError(
            f"Cannot listen on port {port}: {cause}. Choose another with --port."
        ) from error
