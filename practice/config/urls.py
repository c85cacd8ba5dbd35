"""The root URL configuration."""

from django.urls import include, path, register_converter
from django.urls.converters import StringConverter

from scoring.language import list_language_codes


class LanguageConverter(StringConverter):
    """Matches the code of a practice language, which is independent of the interface language."""

    regex = "|".join(list_language_codes())


register_converter(LanguageConverter, "language")

urlpatterns = [
    path("", include(f"practice.{package}.urls"))
    for package in (
        *("accounts", "classes", "prompts", "assignments", "takes", "learner"),
        *("dashboard", "regressions", "rating", "server.demo"),
        *("background", "privacy", "api"),
    )
]

handler500 = "practice.core.error_handlers.handle_server_error"
