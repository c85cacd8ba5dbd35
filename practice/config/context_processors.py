"""Template context processors."""

from django.conf import settings
from django.http import HttpRequest


def get_demo_context(request: HttpRequest) -> dict[str, bool]:
    return {"demo": settings.DEMO}
