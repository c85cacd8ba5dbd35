"""Shared options of the speech benchmarks, and corpus utterances to perturb and score."""

import argparse
import random
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from scoring.arrays import Floats
from scoring.models.registry import DEFAULT_MODEL, MODEL_MODULES
from scoring.result import Result
from scoring.scorer import Scorer, limit_thread_pools
from scoring.tables.manifest import ManifestRow, read_manifest
from scoring.text import pronounce
from scoring.training.augmentation import measure_speech_rms
from scoring.training.corpus import read_samples

SAMPLE_RATE = 16000
LEARNERS, ENGLISH_NATIVES, DUTCH_NATIVES = "en-learners", "en-voices", "nl-natives"
CORPORA = (LEARNERS, ENGLISH_NATIVES, DUTCH_NATIVES)


@dataclass(frozen=True)
class Utterance:
    """A corpus recording and its prompt. `samples` is mono float audio at `SAMPLE_RATE`."""

    row: ManifestRow
    text: str
    samples: Floats

    def with_samples(self, samples: Floats) -> Utterance:
        return replace(self, samples=samples.astype(np.float32))

    def with_text(self, text: str) -> Utterance:
        return replace(self, text=text)

    def compute_result(self, model: str) -> Result:
        language = self.row.language
        scorer = Scorer(pronounce(self.text, language), language, SAMPLE_RATE, model)
        scorer.feed(self.samples)
        return scorer.finish(self.row["id"])


def build_parser(description: str | None, readings: int = 150) -> argparse.ArgumentParser:
    """Build the shared options, and limit the numerical libraries to one thread."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the directory that contains speech/ and lexicon/")
    parser.add_argument("--model", choices=MODEL_MODULES, default=DEFAULT_MODEL)
    parser.add_argument("--readings", type=int, default=readings, help="maximum per corpus")
    parser.add_argument("--seed", type=int, default=0)
    limit_thread_pools()
    return parser


def parse_arguments(description: str | None, readings: int = 150) -> argparse.Namespace:
    return build_parser(description, readings).parse_args()


def read_dev_rows(args: argparse.Namespace, corpus: str) -> list[ManifestRow]:
    """Return the manifest rows of the `dev` split of `corpus`, shuffled with `args.seed`."""
    rows = read_manifest(args.data / "speech" / corpus / "dev.tsv")
    random.Random(args.seed).shuffle(rows)
    return rows


def load_utterances(rows: list[ManifestRow]) -> list[Utterance]:
    return [Utterance(row, row["text"], read_samples(row.audio_path, SAMPLE_RATE)) for row in rows]


def load_dev_utterances(args: argparse.Namespace, corpus: str) -> list[Utterance]:
    return load_utterances(read_dev_rows(args, corpus)[: args.readings])


def compute_score_deltas(baseline: list[Result], perturbed: list[Result], field: str) -> Floats:
    """Return `field` of `perturbed` minus `baseline`, for each pair in which both have a value."""
    pairs = [
        (getattr(a, field), getattr(b, field)) for a, b in zip(baseline, perturbed, strict=True)
    ]
    return np.array([b - a for a, b in pairs if a is not None and b is not None])


def format_fraction(outcomes: list[bool]) -> str:
    return f"{np.mean(outcomes):.1%} of {len(outcomes)}" if outcomes else "no cases"


def write_audio(path: Path, samples: Floats, codec: str, rate: int = SAMPLE_RATE) -> None:
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=rate, layout="mono")
        assert isinstance(stream, av.AudioStream)
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate, frame.pts, frame.time_base = SAMPLE_RATE, 0, Fraction(1, SAMPLE_RATE)
        container.mux([*stream.encode(frame), *stream.encode(None)])


def concatenate_utterances(utterances: list[Utterance], seconds: float) -> tuple[Utterance, int]:
    """Join the leading utterances that fit in `seconds`, at equal RMS. Also return their count."""
    ends = np.cumsum([len(utterance.samples) for utterance in utterances])
    selected = utterances[: np.searchsorted(ends, seconds * SAMPLE_RATE, "right")]
    samples = np.concatenate([t.samples * 0.05 / measure_speech_rms(t.samples) for t in selected])
    text = " ".join(t.text if t.text[-1] in ".?!" else f"{t.text}." for t in selected)
    return Utterance(selected[0].row, text, samples), len(selected)
