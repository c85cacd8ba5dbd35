"""Uvicorn configuration."""

import ssl
from collections.abc import Sequence

import uvicorn
from django.conf import settings

from practice.server.tls import TlsServer


def build_web_server(
    proxies: Sequence[str] = (), ssl_context: ssl.SSLContext | None = None
) -> uvicorn.Server:
    """Build the server. It trusts X-Forwarded-For and X-Forwarded-Proto only from `proxies`."""
    # Deferred imports: these modules import models, which requires `django.setup()`.
    from practice.config.asgi import application
    from practice.server.middleware import add_health_and_https_redirect

    config = uvicorn.Config(
        add_health_and_https_redirect(application),
        lifespan="off",
        # Disable the access log, which would record one-time links and every client's IP address.
        access_log=False,
        log_config=None,
        log_level="error",
        server_header=False,
        proxy_headers=bool(proxies),
        forwarded_allow_ips=list(proxies),
        # The keep-alive timeout must exceed the reverse proxy's idle timeout, or the proxy may
        # reuse a connection that this server is closing.
        timeout_keep_alive=130 if proxies else 5,
        timeout_graceful_shutdown=5,
        ws_max_size=settings.SOCKET_MAX_MESSAGE_BYTES,
        # Disable the ping timeout: a pong is queued behind the client's unsent audio, so a slow
        # connection would time out. Pings still keep proxies from closing the socket, and
        # CLIENT_IDLE_SECONDS closes a dead one.
        ws_ping_timeout=None,
        # Disable WebSocket compression: PCM compresses poorly, and it would block the event loop.
        ws_per_message_deflate=False,
    )
    return TlsServer(config, ssl_context) if ssl_context else uvicorn.Server(config)
