"""Measures score changes under silence, gain, codecs, babble, word substitutions and tempo."""

import random
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.utterances import (
    CORPORA,
    SAMPLE_RATE,
    Utterance,
    compute_score_deltas,
    format_fraction,
    load_dev_utterances,
    parse_arguments,
    write_audio,
)
from scoring.arrays import Floats
from scoring.result import Result
from scoring.training.augmentation import add_noise, change_tempo, generate_babble
from scoring.training.corpus import read_samples

_FORMATS = {"mp3": ("libmp3lame", 44100), "m4a": ("aac", 44100), "webm": ("libopus", 48000)}


def generate_room_noise(samples: Floats, seconds: int) -> Floats:
    """Return `seconds` of noise with the spectrum and level of the quietest 10% of `samples`."""
    blocks = samples[: len(samples) // 512 * 512].reshape(-1, 512)
    quietest = blocks[np.argsort(blocks.std(axis=1))[: max(len(blocks) // 10, 1)]]
    spectrum = np.sqrt((np.abs(np.fft.rfft(quietest * np.hanning(512))) ** 2).mean(axis=0))
    white = np.random.default_rng(len(samples)).normal(size=seconds * SAMPLE_RATE)
    noise = np.convolve(white, np.fft.fftshift(np.fft.irfft(spectrum)), "same")
    return noise * quietest.std() / (noise.std() + 1e-12)


def pad_with_room_noise(samples: Floats) -> Floats:
    noise = generate_room_noise(samples, 4)
    return np.concatenate([noise[: 2 * SAMPLE_RATE], samples, noise[2 * SAMPLE_RATE :]])


def round_trip_codec(suffix: str, samples: Floats) -> Floats:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, f"take.{suffix}")
        write_audio(path, samples, *_FORMATS[suffix])
        return read_samples(path, SAMPLE_RATE)


# Perturbations that should leave the scores unchanged.
_NEUTRAL_PERTURBATIONS: dict[str, Callable[[Floats], Floats]] = {
    "2 s of zeros at each end": lambda samples: np.pad(samples, 2 * SAMPLE_RATE),
    "2 s of room silence at each end": pad_with_room_noise,
    "20 dB less, in 16 bits": lambda samples: np.round(samples * 3276.8) / 32768,
    **{suffix: partial(round_trip_codec, suffix) for suffix in _FORMATS},
}


def evaluate_neutral_perturbations(
    utterances: list[Utterance], baseline: list[Result], model: str
) -> None:
    for name, perturb in _NEUTRAL_PERTURBATIONS.items():
        perturbed = [
            utterance.with_samples(perturb(utterance.samples)).compute_result(model)
            for utterance in utterances
        ]
        td = [
            abs(b.td / a.td - 1) for a, b in zip(baseline, perturbed, strict=True) if a.td and b.td
        ]
        op = np.abs(compute_score_deltas(baseline, perturbed, "op")).mean()
        print(f"  {name}: TD moves {np.mean(td):.1%}, OP {op:.2f} ({len(td)} readings)")


def evaluate_word_substitutions(
    utterances: list[Utterance], baseline: list[Result], model: str
) -> None:
    rng = random.Random(0)
    vocabulary = [
        word for utterance in utterances for word in utterance.text.split() if word.isalpha()
    ]
    perturbed = []
    for utterance in utterances:
        words = utterance.text.split()
        for index in rng.sample(range(len(words)), max(len(words) // 3, 1)):
            words[index] = rng.choice([word for word in vocabulary if word != words[index]])
        perturbed.append(utterance.with_text(" ".join(words)).compute_result(model))
    lr_deltas = compute_score_deltas(baseline, perturbed, "lr")
    print(
        f"  a third of the words swapped: LR {lr_deltas.mean():+.2f}, "
        f"lower in {format_fraction(list(lr_deltas < 0))}"
    )


def evaluate_tempo(utterances: list[Utterance], baseline: list[Result], model: str) -> None:
    for factor in (0.75, 1.3):
        perturbed = [
            t.with_samples(change_tempo(t.samples, SAMPLE_RATE, factor)).compute_result(model)
            for t in utterances
        ]
        sr, sq = (
            compute_score_deltas(baseline, perturbed, "sr"),
            compute_score_deltas(baseline, perturbed, "sq"),
        )
        same_direction = format_fraction(list(sr * (factor - 1) > 0))
        print(
            f"  tempo × {factor}: SR {sr.mean():+.2f}, "
            f"follows in {same_direction}; SQ {sq.mean():+.2f}"
        )


def evaluate_babble(utterances: list[Utterance], baseline: list[Result], model: str) -> None:
    rng = np.random.default_rng(0)
    perturbed = []
    for utterance in utterances:
        others = [other.samples for other in utterances if other is not utterance]
        noisy = add_noise(
            utterance.samples, generate_babble(others, len(utterance.samples), rng), 15
        )
        perturbed.append(utterance.with_samples(noisy).compute_result(model))
    scored = format_fraction([result.status == "scored" for result in perturbed])
    op_deltas = compute_score_deltas(baseline, perturbed, "op")
    print(f"  babble 15 dB below: OP {op_deltas.mean():+.2f}, scored {scored}")


def main() -> None:
    args = parse_arguments(__doc__)
    for corpus in CORPORA:
        print(corpus)
        utterances = load_dev_utterances(args, corpus)
        baseline = [utterance.compute_result(args.model) for utterance in utterances]
        for evaluate in (
            evaluate_neutral_perturbations,
            evaluate_word_substitutions,
            evaluate_tempo,
            evaluate_babble,
        ):
            evaluate(utterances, baseline, args.model)


if __name__ == "__main__":
    main()
