"""Origin validation for WebSocket connections."""

from collections.abc import Callable
from typing import Any

from channels.security.websocket import AllowedHostsOriginValidator, OriginValidator


def require_same_origin(application: Callable[..., Any]) -> Callable[..., Any]:
    """Reject a WebSocket handshake unless its Origin matches its Host header, including the port.

    Channels' validator ignores the port, but browsers send the same cookies from pages on any port.
    """

    async def check_port(scope: dict[str, Any], receive: Any, send: Any) -> None:
        host = dict(scope["headers"]).get(b"host", b"").decode("latin-1")
        validator = OriginValidator(application, [f"http://{host}", f"https://{host}"])
        await validator(scope, receive, send)

    return AllowedHostsOriginValidator(check_port)
