"""Tests of absolute URLs that are opened on other devices."""

from django.urls import reverse


def test_join_link_uses_public_url_instead_of_request_host(school, settings):
    settings.PUBLIC_URL = "https://192.168.1.20:8000"
    page = school.client.get(reverse("classes:learners", args=[school.classroom.pk]))
    assert f"{settings.PUBLIC_URL}/join/{school.classroom.code}/" in page.text
