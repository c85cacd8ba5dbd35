"""A Uvicorn server that accepts both TLS and plain HTTP on one port.

Browsers default to http:// for a typed address with a port. A TLS-only port would give a connection
error, whereas this one can redirect to https://.
"""

import asyncio
import socket
import ssl
from contextlib import suppress

import uvicorn

_TLS_HANDSHAKE = b"\x16"
_FIRST_BYTE_TIMEOUT_SECONDS = 30


class TlsServer(uvicorn.Server):
    """Server that selects TLS or plain HTTP by the first byte of each connection."""

    def __init__(self, config: uvicorn.Config, context: ssl.SSLContext) -> None:
        super().__init__(config)
        self._context = context
        self._tasks: set[asyncio.Task[None]] = set()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets=[])
        self._tasks.update(
            asyncio.create_task(self._accept_connections(listener)) for listener in sockets or []
        )

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await super().shutdown(sockets)

    async def _accept_connections(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        while True:
            try:
                client, _ = await asyncio.get_running_loop().sock_accept(listener)
            except OSError:
                # `sock_accept` fails if the process is out of file descriptors or the client has
                # already disconnected. Retry after a short delay.
                await asyncio.sleep(0.1)
            else:
                self._tasks.add(task := asyncio.create_task(self._handle_connection(client)))
                task.add_done_callback(self._tasks.discard)

    async def _handle_connection(self, client: socket.socket) -> None:
        # A client that distrusts the certificate aborts the handshake, which is not a server error.
        with suppress(OSError), client:
            async with asyncio.timeout(_FIRST_BYTE_TIMEOUT_SECONDS):
                is_tls = await _peek_first_byte(client) == _TLS_HANDSHAKE
            await asyncio.get_running_loop().connect_accepted_socket(
                self._create_protocol, client.dup(), ssl=self._context if is_tls else None
            )

    def _create_protocol(self) -> asyncio.Protocol:
        return self.config.http_protocol_class(  # type: ignore[call-arg]
            config=self.config, server_state=self.server_state, app_state={}
        )


async def _peek_first_byte(client: socket.socket) -> bytes:
    """Return the first byte without consuming it. Polls, because asyncio has no portable peek."""
    delay_seconds = 0.002
    while True:
        with suppress(BlockingIOError):
            return client.recv(1, socket.MSG_PEEK)
        await asyncio.sleep(delay_seconds := min(delay_seconds * 1.5, 0.5))
