"""The ASGI application: Django for HTTP, Channels for WebSockets."""

from channels.routing import ProtocolTypeRouter, URLRouter
from channels.security.websocket import WebsocketDenier
from django.core.asgi import get_asgi_application
from django.urls import path, re_path

from practice.config.security import require_same_origin
from practice.server.body_limits import limit_request_bodies
from practice.takes.websocket import handle_take_socket

take_route = path("ws/take/", handle_take_socket)  # type: ignore[arg-type]
websocket_router = URLRouter([take_route, re_path("", WebsocketDenier.as_asgi())])
application = ProtocolTypeRouter(
    {
        "http": limit_request_bodies(get_asgi_application()),
        "websocket": require_same_origin(websocket_router),
    }
)
