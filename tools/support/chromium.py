"""Launches the Chromium on PATH, with a WAV file as its microphone."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from playwright.sync_api import Browser, expect, sync_playwright

from practice.core.wav import build_wav_file

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
TIMEOUT_MS = 30_000
SAMPLE_RATE = 16_000


class FakeMicrophone:
    """A WAV file that Chromium plays from the start whenever a page opens the microphone."""

    def __init__(self, directory: Path) -> None:
        self.path = directory / "microphone.wav"

    def set_samples(self, samples: NDArray[np.int16]) -> None:
        self.path.write_bytes(
            build_wav_file(samples.astype("<i2").tobytes(), SAMPLE_RATE).open().read()
        )


@contextmanager
def launch_browser(microphone: FakeMicrophone, *flags: str) -> Iterator[Browser]:
    """Launch Chromium. A browser context needs the "microphone" permission to record."""
    expect.set_options(timeout=TIMEOUT_MS)
    arguments = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone.path}%noloop",
        "--deny-permission-prompts",
        *flags,
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=arguments)
        yield browser
        browser.close()
