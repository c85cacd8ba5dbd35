"""Measures the automatic end of a take: premature stops, the stop delay, and CPU load."""

import random
import time

import numpy as np

from benchmarks.robustness import generate_room_noise
from benchmarks.utterances import (
    DUTCH_NATIVES,
    LEARNERS,
    SAMPLE_RATE,
    Utterance,
    build_parser,
    format_fraction,
    load_dev_utterances,
)
from scoring.arrays import Floats
from scoring.scorer import Scorer
from scoring.text import pronounce
from scoring.training.augmentation import add_noise, generate_babble

_PAUSE_SECONDS, _TRAILING_NOISE_SECONDS = 3, 5


def measure_stop_time(
    utterance: Utterance, samples: Floats, model: str, step: float
) -> tuple[float, float]:
    """Feed `samples` in chunks of `step` seconds until the online aligner reports the end.

    Returns the stop time in seconds of audio (inf if none), and CPU seconds per audio second.
    """
    language = utterance.row.language
    scorer = Scorer(pronounce(utterance.text, language), language, SAMPLE_RATE, model)
    cpu_start = time.process_time()
    chunk_size = round(step * SAMPLE_RATE)
    for end in range(chunk_size, len(samples), chunk_size):
        scorer.feed(samples[end - chunk_size : end].astype(np.float32))
        if finished := scorer.progress().finished:
            break
    fed_seconds = end / SAMPLE_RATE
    return fed_seconds if finished else np.inf, (time.process_time() - cpu_start) / fed_seconds


def build_variants(
    utterance: Utterance, others: list[Utterance], model: str
) -> dict[str, tuple[Floats, float]]:
    """Return copies of `utterance` under each test condition, such as a pause or babble noise.

    Each condition's name maps to (samples, the time in seconds at which the last word ends).
    """
    ends = [word.end for word in utterance.compute_result(model).words if word.end]
    if len(ends) < 2:
        return {}
    noise = generate_room_noise(utterance.samples, _TRAILING_NOISE_SECONDS)
    padded = np.concatenate([utterance.samples, noise])
    pause_index = int(random.Random(utterance.row["id"]).choice(ends[:-1]) * SAMPLE_RATE)
    paused = np.concatenate(
        [padded[:pause_index], noise[: _PAUSE_SECONDS * SAMPLE_RATE], padded[pause_index:]]
    )
    babble = generate_babble(
        [o.samples for o in others], len(padded), np.random.default_rng(len(padded))
    )
    return {
        "as recorded": (padded, ends[-1]),
        "with a 3-second pause": (paused, ends[-1] + _PAUSE_SECONDS),
        "with babble 15 dB below": (add_noise(padded, babble, 15), ends[-1]),
    }


def main() -> None:
    parser = build_parser(__doc__)
    parser.add_argument("--step", type=float, default=0.1, help="chunk length in seconds")
    args = parser.parse_args()
    for corpus in (LEARNERS, DUTCH_NATIVES):
        utterances = load_dev_utterances(args, corpus)
        outcomes_by_variant: dict[str, list[tuple[float, float]]] = {}
        for utterance in utterances:
            others = [other for other in utterances if other is not utterance]
            for name, (samples, end) in build_variants(utterance, others, args.model).items():
                stop_seconds, cpu_load = measure_stop_time(
                    utterance, samples, args.model, args.step
                )
                outcomes_by_variant.setdefault(name, []).append((stop_seconds - end, cpu_load))
        print(corpus)
        for name, outcomes in outcomes_by_variant.items():
            delays, cpu_loads = np.array(outcomes).T
            print(
                f"  {name}: cut short {format_fraction(list(delays < 0))}; "
                f"stopped within 2 s {format_fraction(list((delays >= 0) & (delays <= 2)))}; "
                f"median wait {np.median(delays):.2f} s; {cpu_loads.mean():.1%} of a core"
            )


if __name__ == "__main__":
    main()
