"""Writes small manifests of espeak-ng speech with fabricated ratings, for `hardop train`."""

import csv
import random
import subprocess
from dataclasses import dataclass
from pathlib import Path

from scoring.text import pronounce

TEXTS = {
    "en": ["The cat is big.", "We see a ship.", "Take my red bag."],
    "nl": ["De man is ziek.", "Ik zie een boom.", "Pak mijn tas."],
}
_TRAINING_VARIANTS = ("m1", "m3", "f2", "f4")
_NORM_VARIANTS = ("m2", "m4", "f1", "f3")
_SENTENCE_RATING_COLUMNS = ("accuracy", "fluency", "total")


@dataclass(frozen=True)
class ToyCorpus:
    training_manifests: list[Path]
    norm_manifests: list[Path]


def write_toy_corpus(directory):
    """Write the audio and manifests under `directory`. Only the English speech has ratings."""
    rng = random.Random(0)
    return ToyCorpus(
        training_manifests=[
            _write_manifest(directory / "en-rated", "en", _TRAINING_VARIANTS, rng, is_rated=True),
            _write_manifest(directory / "en-native", "en", ("m5",), rng),
            _write_manifest(directory / "nl-native", "nl", _TRAINING_VARIANTS, rng),
        ],
        norm_manifests=[
            _write_manifest(directory / f"{code}-norms", code, _NORM_VARIANTS, rng)
            for code in TEXTS
        ],
    )


def _write_manifest(directory, language, voice_variants, rng, *, is_rated=False):
    """Synthesize every text of `language` in every voice variant. Return the manifest's path."""
    directory.mkdir(parents=True)
    rows = []
    for variant in voice_variants:
        for index, text in enumerate(TEXTS[language]):
            identifier, words_per_minute = f"{variant}-{index}", rng.randint(130, 190)
            audio_path = directory / f"{identifier}.wav"
            options = ["-v", f"{language}+{variant}", "-s", str(words_per_minute), "-w", audio_path]
            subprocess.run(["espeak-ng", *options, text], check=True)
            row = {
                "id": identifier,
                "audio": audio_path.name,
                "language": language,
                "text": text,
                "speaker": variant,
            }
            if is_rated:
                rows.append(row | _fabricate_ratings(text, language, words_per_minute, rng))
            else:
                rows.append(row | {"accent": "native"})
    path = directory / "manifest.tsv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter="\t")
        writer.writeheader()
        writer.writerows(rows)
    return path


def _fabricate_ratings(text, language, words_per_minute, rng):
    """Return a row's rating columns. Sentence ratings rise from 6 to 10 with the speech rate."""
    words = [word.pronunciations[0].phones for word in pronounce(text, language)]
    phone_ratings = [rng.choices([2, 1], [19, 1])[0] for phones in words for _ in phones]
    return dict.fromkeys(_SENTENCE_RATING_COLUMNS, 6 + (words_per_minute - 130) // 15) | {
        "phones": " | ".join(" ".join(phones) for phones in words),
        "phone_accuracy": " ".join(map(str, phone_ratings)),
        "word_accuracy": " ".join(str(rng.randint(8, 10)) for _ in words),
    }
