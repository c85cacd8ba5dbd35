"""Tests of `run_periodically`."""

import threading

from practice.storage.periodic import run_periodically


class RecordingEvent(threading.Event):
    """An event that records the timeout of each `wait` and returns immediately."""

    def __init__(self):
        super().__init__()
        self.timeouts = []

    def wait(self, timeout=None):
        self.timeouts.append(timeout)
        return self.is_set()


def test_run_periodically_backs_off_after_failures_and_resets_after_success(caplog):
    stop_event, should_fail = RecordingEvent(), iter([True, True, True, False, True])

    def run_job():
        if (fails := next(should_fail, None)) is None:
            stop_event.set()
            raise RuntimeError("interrupted by shutdown")
        if fails:
            raise OSError("no connection")

    options = {"name": "Job", "interval_seconds": 10, "max_backoff_seconds": 3}
    run_periodically(run_job, stop_event, **options).join()
    assert stop_event.timeouts[:5] == [11, 12, 13, 10, 11]
    assert caplog.messages == ["Job failed and will be retried: no connection"] * 4
