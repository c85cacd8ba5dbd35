"""Regenerate the test recordings with espeak-ng: `python -m tools.synthesize_test_recordings`."""

import csv
import wave

import numpy as np

from scoring.training.synthesis import synthesize_speech
from tools.support.recordings import RECORDINGS_DIRECTORY

VOICES = {"nl": "nl", "en": "en-us"}
WORDS_PER_MINUTE = 155
SAMPLE_RATE = 16_000
MARGIN_SECONDS = 0.3


def synthesize_pcm(text: str, language: str) -> np.ndarray:
    samples = synthesize_speech(
        text, VOICES[language], SAMPLE_RATE, words_per_minute=WORDS_PER_MINUTE
    )
    padded = np.pad(samples, int(MARGIN_SECONDS * SAMPLE_RATE))
    return np.round(np.clip(padded, -1, 1) * 32767).astype("<i2")


def main() -> None:
    manifest_path = RECORDINGS_DIRECTORY / "recordings.tsv"
    with manifest_path.open(encoding="utf-8", newline="") as manifest:
        for row in csv.DictReader(manifest, delimiter="\t"):
            with wave.open(str(RECORDINGS_DIRECTORY / row["audio"]), "wb") as target:
                target.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
                target.writeframes(synthesize_pcm(row["text"], row["language"]).tobytes())


if __name__ == "__main__":
    main()
