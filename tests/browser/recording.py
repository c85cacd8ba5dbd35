"""Speech for the fake microphone, and a helper that records a take of a given duration."""

import numpy as np

from tools.support.recordings import RECORDINGS

SPEECH = np.frombuffer(RECORDINGS["nl-huis"].pcm, "<i2")


def record_and_stop(page, duration="0:03"):
    """Record until the page's timer shows `duration` (m:ss), then press Stop.

    The timer counts recorded samples, so the take's length does not depend on the machine's speed.
    """
    page.locator(".record").click()
    page.wait_for_function("s => document.querySelector('.clock').textContent >= s", arg=duration)
    page.get_by_role("button", name="Stop").click()
