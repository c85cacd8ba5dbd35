import pytest
from django.utils import translation

from practice.throttling.request_limiter import RequestLimiter
from tests.api.client import ApiClient


@pytest.fixture(autouse=True)
def _isolated_api_state(isolated_settings, monkeypatch):
    monkeypatch.setattr("practice.api.endpoint._rate_limiter", RequestLimiter())
    with translation.override("en"):
        yield


@pytest.fixture
def teacher_api(school):
    return ApiClient(school.teacher)


@pytest.fixture
def learner_api(learner):
    return ApiClient(learner)
