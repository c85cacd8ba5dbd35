"""ASGI middleware that answers health checks and redirects HTTP to HTTPS before Django runs."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.utils.encoding import iri_to_uri

from practice.server.health.endpoint import HealthMonitor

# Load balancers probe by IP address over plain HTTP, which Django would reject or redirect.
_HEALTH_PATHS = ("/healthz", "/healthz/")


def add_health_and_https_redirect(application: Callable[..., Any]) -> Callable[..., Any]:
    health_monitor = HealthMonitor()

    async def handle_request(scope: dict[str, Any], receive: Any, send: Any) -> None:
        if scope["type"] == "http" and scope["path"] in _HEALTH_PATHS:
            failure = await health_monitor.get_failure()
            await _send_text_response(send, 503 if failure else 200, failure or "ok")
        elif settings.SECURE_SSL_REDIRECT and scope["scheme"] == "ws":
            await send({"type": "websocket.close"})
        elif settings.SECURE_SSL_REDIRECT and scope["scheme"] == "http":
            # Use 307: browsers cache Django's 301 redirect, even after the site restarts without
            # --lan.
            https_url = _build_https_url(scope)
            await _send_text_response(
                send, 307, f"Use {https_url}", (b"location", https_url.encode())
            )
        else:
            await application(scope, receive, send)

    return handle_request


def _build_https_url(scope: dict[str, Any]) -> str:
    query = b"?" + scope["query_string"] if scope["query_string"] else b""
    target = (scope["raw_path"].removeprefix(b"/") + query).decode("latin-1")
    return f"{settings.PUBLIC_URL}/{iri_to_uri(target)}"


async def _send_text_response(
    send: Any, status: int, text: str, *extra_headers: tuple[bytes, bytes]
) -> None:
    headers = [(b"content-type", b"text/plain"), (b"cache-control", b"no-store"), *extra_headers]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": f"{text}\n".encode()})
