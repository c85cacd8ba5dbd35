import shutil
from importlib.util import find_spec

import pytest

from scoring.training.corpus import read_corpus
from tests.training.toy_corpus import write_toy_corpus
from tools.support.recordings import RECORDINGS_DIRECTORY


@pytest.fixture(scope="session")
def train_extra(skip_or_fail):
    """Skip the test, or fail it in CI, unless the packages of the `train` extra are installed."""
    if not all(map(find_spec, ("onnx", "sklearn", "torch", "transformers"))):
        skip_or_fail("The `train` extra is not installed: uv sync --extra train")


@pytest.fixture(scope="session")
def toy_corpus(skip_or_fail, tmp_path_factory):
    """Manifests of synthesized speech with ratings, just large enough for `hardop train`."""
    if not shutil.which("espeak-ng"):
        skip_or_fail("espeak-ng is not installed.")
    return write_toy_corpus(tmp_path_factory.mktemp("toy-corpus"))


@pytest.fixture(scope="session")
def recordings():
    """The six recordings in `RECORDINGS_DIRECTORY`, loaded as a training corpus."""
    return read_corpus([RECORDINGS_DIRECTORY / "recordings.tsv"])
