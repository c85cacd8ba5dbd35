from django.apps import AppConfig


class RatingConfig(AppConfig):
    name = "practice.rating"

    def ready(self) -> None:
        import practice.rating.signals  # noqa: F401
