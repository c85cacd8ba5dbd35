"""Fixtures that load the test recordings and score them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from scoring.models.registry import MODEL_MODULES
from scoring.scorer import Scorer
from scoring.tables.manifest import read_manifest
from scoring.text import pronounce
from scoring.training.corpus import read_samples
from tools.support.recordings import RECORDINGS_DIRECTORY

MANIFEST = RECORDINGS_DIRECTORY / "recordings.tsv"
ROWS = {row["id"]: row for row in read_manifest(MANIFEST)}
RATE = 16000


@dataclass
class Take:
    """A test recording with its prompt."""

    path: Path
    language: str
    text: str
    samples: np.ndarray
    rate: int = RATE

    def score_audio(self, model, samples=None, *, text=None, rate=RATE, chunk_size=None):
        """Score the recording. `samples` and `text` replace its own audio and prompt."""
        samples = (self.samples if samples is None else samples).astype(np.float32)
        scorer = Scorer(pronounce(text or self.text, self.language), self.language, rate, model)
        step = chunk_size or max(len(samples), 1)
        for start in range(0, len(samples), step):
            scorer.feed(samples[start : start + step])
        return scorer.finish("take")


@pytest.fixture(scope="session")
def manifest():
    return MANIFEST


@pytest.fixture(scope="session")
def takes():
    return {
        name: Take(row.audio_path, row.language, row["text"], read_samples(row.audio_path, RATE))
        for name, row in ROWS.items()
    }


@pytest.fixture(params=["nl-markt", "en-market"])
def take(request, takes):
    return takes[request.param]


@pytest.fixture(params=MODEL_MODULES)
def model(request):
    """Parametrizes a test with the name of each scoring model in `MODEL_MODULES`."""
    return request.param
