"""`hardop serve`: the HTTP server, TLS, health checks, startup and shutdown."""
