"""Synthesizes speech with espeak-ng, for the tests, the demo and part of the training data.

Training includes synthetic speech so that the models can score the tests' and the demo's audio.
"""

import io
import random
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from scoring.arrays import Floats
from scoring.audio.telephone import SAMPLE_RATE
from scoring.errors import InputError
from scoring.language import load_language
from scoring.tables.manifest import ManifestRow
from scoring.training.corpus import Recording, read_samples

_VOICE_VARIANTS = ("m1", "m2", "m3", "m4", "f1", "f2", "f3", "f4")
_CORPUS_FRACTION = 0.08


def synthesize_speech(
    text: str, voice: str, rate: int, *, words_per_minute: int, pitch: int = 50
) -> Floats:
    """Return `text` in the espeak-ng `voice`, as (samples,) at `rate` Hz. `pitch` is 0 to 99."""
    command = ["espeak-ng", "--stdout", "--stdin", "-a", "80", "-v", voice]
    command += ["-s", str(words_per_minute), "-p", str(pitch)]
    try:
        process = subprocess.run(command, input=text.encode(), check=True, capture_output=True)
    except FileNotFoundError as error:
        raise InputError("Training needs espeak-ng on the path.") from error
    return read_samples(io.BytesIO(process.stdout), rate)


def synthesize_recordings(corpus: Sequence[Recording]) -> list[Recording]:
    """Synthesize a sample of the unrated texts in `corpus`, with random voice, speed and pitch."""
    rng = random.Random(0)
    sources = [r for r in corpus if not r.is_rated and not any(word.guessed for word in r.words)]
    sources = rng.sample(sources, min(len(sources), int(_CORPUS_FRACTION * len(corpus))))
    recordings = []
    for source in tqdm(sources, desc="Synthesising", disable=None):
        row, variant = source.row, rng.choice(_VOICE_VARIANTS + ("",) * 4)
        voice = rng.choice(load_language(row.language).synthetic_voices)
        speed, pitch = rng.randint(115, 190), rng.randint(30, 70)
        name = f"{voice}+{variant}" if variant else voice
        samples = synthesize_speech(
            row["text"], name, SAMPLE_RATE, words_per_minute=speed, pitch=pitch
        )
        cells = {"id": row["id"], "language": row.language, "text": row["text"], "speaker": name}
        recordings.append(
            Recording(ManifestRow(cells, Path("synthetic")), source.words, samples, "synthesis")
        )
    return recordings
