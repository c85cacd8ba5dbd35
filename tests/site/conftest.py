import threading

import pytest
from django.utils import translation

from scoring.scorer import Scorer
from tools.support.processes import TIMEOUT_SECONDS


@pytest.fixture(autouse=True)
def _isolated(isolated_settings):
    # A request activates its language for this thread, which would affect the next test.
    with translation.override("en"):
        yield


@pytest.fixture
def scoring_released(monkeypatch):
    """An event on which `Scorer.finish` blocks until the test sets it."""
    released = threading.Event()
    finish = Scorer.finish

    def finish_when_released(self, *args, **kwargs):
        released.wait(TIMEOUT_SECONDS)
        return finish(self, *args, **kwargs)

    monkeypatch.setattr(Scorer, "finish", finish_when_released)
    yield released
    released.set()
