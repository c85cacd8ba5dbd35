"""Django settings, the root URL configuration and the ASGI application."""
