"""Loads the recordings that manifests list into memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import soxr
from tqdm import tqdm

from scoring.arrays import Floats
from scoring.audio.io import AudioFile, read_chunks
from scoring.audio.loudness import measure_loudness
from scoring.audio.telephone import SAMPLE_RATE, BandLimiter, compand_samples
from scoring.errors import InputError
from scoring.models.base import AcousticOutput, ScoringModel
from scoring.streaming.inference import ChunkedInference
from scoring.tables.manifest import ManifestRow, read_manifest
from scoring.text import Word


class Speaker(NamedTuple):
    """A speaker's identity. A name is unique only within one corpus directory."""

    corpus_directory: Path
    name: str


@dataclass(frozen=True, eq=False)
class Recording:
    """A manifest row with its pronounced words and its audio. Instances hash by identity."""

    row: ManifestRow
    words: list[Word]
    samples: Floats
    """Audio of shape (samples,) at 8 kHz, before band limiting and A-law companding."""
    origin: Literal["manifest", "synthesis", "excerpt"] = "manifest"
    """The audio's source: a manifest's file, espeak-ng, or one word cut from another recording."""

    @cached_property
    def speaker(self) -> Speaker:
        return Speaker(self.row.directory.resolve(), self.row["speaker"])

    @property
    def is_generated(self) -> bool:
        """Whether training created this recording, by synthesis or as a one-word excerpt."""
        return self.origin != "manifest"

    @property
    def is_rated(self) -> bool:
        return bool(self.row["total"])

    @property
    def is_native(self) -> bool:
        """Whether the recording is unrated and its `accent` column is not `other`."""
        return not self.is_rated and self.row["accent"] != "other"

    @property
    def is_scale_anchor(self) -> bool:
        """Whether the recording is unrated and has the accent `native`.

        Training gives such recordings the maximum sentence ratings, to fix the top of the scale.
        """
        return not self.is_rated and self.row["accent"] == "native"

    @property
    def phone_ratings(self) -> list[float]:
        """The expert rating of each phone of the prompt, from 0 (wrong) to 2 (correct)."""
        return [float(rating) for rating in self.row["phone_accuracy"].split()]


def count_speakers(recordings: Iterable[Recording]) -> int:
    """Count the distinct speakers in `recordings`, ignoring generated recordings."""
    return len({recording.speaker for recording in recordings if not recording.is_generated})


def apply_telephone_channel(samples: Floats) -> Floats:
    """Band-limit and A-law compand 8 kHz `samples`, normalized by the peak of the whole clip."""
    limited = BandLimiter(SAMPLE_RATE).filter_chunk(samples, is_last=True)
    return compand_samples(limited, measure_loudness(limited).peak_db)


def compute_frame_outputs(model: ScoringModel, recording: Recording) -> AcousticOutput:
    """Run the acoustic model of `model` on `recording` in windows, as `Scorer` does."""
    inference = ChunkedInference(model.acoustic_model)
    inference.add_samples(BandLimiter(SAMPLE_RATE).filter_chunk(recording.samples, is_last=True))
    return inference.finalize_output()


def read_samples(source: AudioFile, rate: int = SAMPLE_RATE) -> Floats:
    """Decode `source` to mono audio of shape (samples,), resampled to `rate` Hz."""
    chunks = list(read_chunks(source))
    return soxr.resample(np.concatenate([samples for _, samples in chunks]), chunks[0][0], rate)


def read_corpus(manifests: Sequence[Path]) -> list[Recording]:
    """Load every row of `manifests`. A row with invalid text or audio is reported and skipped."""
    rows = [row for manifest in manifests for row in read_manifest(manifest)]
    recordings = []
    for row in tqdm(rows, desc="Reading", disable=None):
        try:
            recordings.append(Recording(row, row.build_words(), read_samples(row.audio_path)))
        except InputError as error:
            tqdm.write(f"Skipped row {row['id']}: {error}")
    if not recordings:
        raise InputError("The manifests list no usable recording.")
    return recordings
