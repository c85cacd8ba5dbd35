"""Middleware that activates the school's time zone."""

from django.http import HttpRequest
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

from practice.accounts.models import School


class TimeZoneMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> None:
        # Skip the time zone query for anonymous users, whose pages show no local dates.
        timezone.activate(School.get_current().zone if request.user.is_authenticated else "UTC")
