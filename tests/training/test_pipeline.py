"""Runs `hardop train` on a toy corpus, and scores with the model that it writes."""

import json
import subprocess

import pytest

from scoring.errors import InputError
from scoring.training.pipeline import train_models
from tests.training.toy_corpus import TEXTS
from tools.support.processes import HARDOP_EXECUTABLE, build_environment

# Timeout of the `hardop train` subprocess. It is long enough to download Whisper on a busy machine,
# so that only a hung process reaches it.
TRAINING_TIMEOUT_SECONDS = 1200


@pytest.mark.parametrize("model_type", ["paper", "neural"])
def test_train_command_writes_models_that_score_unseen_speakers(
    model_type, toy_corpus, tmp_path, request
):
    if model_type == "neural":
        request.getfixturevalue("train_extra")
    command = [HARDOP_EXECUTABLE, "train", model_type, *toy_corpus.training_manifests]
    command += ["--norms", *toy_corpus.norm_manifests, "--release", "7", "--out", tmp_path]
    process = subprocess.run(
        command, capture_output=True, text=True, timeout=TRAINING_TIMEOUT_SECONDS
    )
    assert process.returncode == 0, process.stderr

    for language, manifest in zip(TEXTS, toy_corpus.norm_manifests, strict=True):
        output = subprocess.check_output(
            [
                HARDOP_EXECUTABLE,
                "score",
                "--manifest",
                manifest,
                "--model",
                model_type,
                "--json",
                "--jobs=1",
            ],
            env=build_environment({"HARDOP_MODEL_DIR": str(tmp_path)}),
            timeout=TRAINING_TIMEOUT_SECONDS,
        )
        results = [json.loads(line) for line in output.splitlines()]
        scored = [result for result in results if result["status"] == "scored"]
        # Require scores for only half of the recordings: networks trained on under a minute of
        # speech fail to align some of them.
        assert len(results) == 12
        assert len(scored) >= 6
        for result in scored:
            assert result["model"] == f"{language}-{model_type}-7"
            assert result["regression"] == f"{language}-{model_type}-7.0"
            assert result["checked_against_raters"] == (language == "en")
            assert 1 <= result["op"] <= 10


def test_train_models_rejects_norm_speakers_that_are_trained_on(toy_corpus, tmp_path):
    manifests, norm_manifests = toy_corpus.training_manifests, toy_corpus.norm_manifests
    with pytest.raises(InputError, match="speaker of row m2-0 is in both"):
        train_models("paper", [*manifests, norm_manifests[0]], norm_manifests, tmp_path, "1")


def test_train_models_rejects_a_neural_corpus_without_native_speech(toy_corpus, tmp_path):
    manifests = [path for path in toy_corpus.training_manifests if path.parent.name != "en-native"]
    with pytest.raises(InputError, match="native readings to train on in en"):
        train_models("neural", manifests, toy_corpus.norm_manifests, tmp_path, "1")
    assert not list(tmp_path.iterdir())
