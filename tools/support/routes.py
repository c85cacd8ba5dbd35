"""Enumeration of the site's routes, for checks that must cover every one."""

from collections.abc import Iterable, Iterator

from django.urls import URLPattern, URLResolver


def get_route_names(
    patterns: Iterable[URLPattern | URLResolver], namespace: str | None = None
) -> Iterator[str]:
    """Yield "namespace:name" for each route, except the REST API's class-based endpoints."""
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from get_route_names(pattern.url_patterns, pattern.namespace or namespace)
        elif not hasattr(pattern.callback, "cls"):
            yield f"{namespace}:{pattern.name}"
