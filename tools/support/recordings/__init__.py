"""Test recordings synthesised with espeak-ng. `RECORDINGS` maps each id to its recording."""

import csv
import wave
from dataclasses import dataclass
from pathlib import Path

RECORDINGS_DIRECTORY = Path(__file__).parent


@dataclass(frozen=True)
class Recording:
    path: Path
    language: str
    text: str
    sample_rate: int
    pcm: bytes

    @property
    def seconds(self) -> float:
        return len(self.pcm) / 2 / self.sample_rate


def _load_recording(row: dict[str, str]) -> Recording:
    path = RECORDINGS_DIRECTORY / row["audio"]
    with wave.open(str(path)) as wav:
        pcm = wav.readframes(wav.getnframes())
        return Recording(path, row["language"], row["text"], wav.getframerate(), pcm)


with (RECORDINGS_DIRECTORY / "recordings.tsv").open(encoding="utf-8", newline="") as _manifest:
    RECORDINGS = {
        row["id"]: _load_recording(row) for row in csv.DictReader(_manifest, delimiter="\t")
    }
