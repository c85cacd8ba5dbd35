"""Measures the scoring of wrong prompts, non-speech, omissions, restarts, truncation and tempo."""

import random

import numpy as np

from benchmarks.utterances import (
    CORPORA,
    LEARNERS,
    SAMPLE_RATE,
    Utterance,
    compute_score_deltas,
    concatenate_utterances,
    format_fraction,
    load_dev_utterances,
    load_utterances,
    parse_arguments,
    read_dev_rows,
)
from scoring.result import Result
from scoring.training.augmentation import (
    change_tempo,
    generate_noise_event,
    generate_non_speech,
    measure_speech_rms,
)

_TRUNCATION_SECONDS = 0.15


def evaluate_wrong_prompts(utterances: list[Utterance], model: str) -> None:
    pairs = [
        (a, b)
        for a, b in zip(utterances, utterances[1:] + utterances[:1], strict=True)
        if a.text != b.text
    ]
    rejected = [a.with_text(b.text).compute_result(model).status != "scored" for a, b in pairs]
    print(f"  another sentence is refused: {format_fraction(rejected)}")


def evaluate_non_speech(utterances: list[Utterance], model: str) -> None:
    rng = np.random.default_rng(1)
    rejected = []
    for utterance in utterances:
        # The generator produces 8 kHz audio. Repeating each sample upsamples it to 16 kHz.
        noises = generate_non_speech(rng).repeat(2)
        rejected.append(utterance.with_samples(noises).compute_result(model).status != "scored")
    print(f"  knocks and humming are refused: {format_fraction(rejected)}")


def evaluate_omissions(utterances: list[Utterance], model: str) -> None:
    rng = random.Random(0)
    vocabulary = [
        word.lower()
        for utterance in utterances
        for word in utterance.text.split()
        if word.isalpha()
    ]
    detected = []
    for utterance in utterances:
        words = utterance.text.split()
        index = rng.randint(0, len(words))
        extra = rng.choice(
            [word for word in vocabulary if word not in utterance.text.lower().split()]
        )
        words.insert(index, extra.upper() if utterance.text.isupper() else extra)
        results = utterance.with_text(" ".join(words)).compute_result(model).words
        detected.append(len(results) == len(words) and results[index].status == "omitted")
    print(f"  a word that was not spoken is omitted: {format_fraction(detected)}")


def evaluate_restarts(utterances: list[Utterance], baseline: list[Result], model: str) -> None:
    matched_baseline, perturbed = [], []
    for utterance, result in zip(utterances, baseline, strict=True):
        if len(result.words) > 3 and (end := result.words[2].end):
            pieces = [
                utterance.samples[: int(end * SAMPLE_RATE)],
                np.zeros(SAMPLE_RATE // 4),
                utterance.samples,
            ]
            matched_baseline.append(result)
            perturbed.append(utterance.with_samples(np.concatenate(pieces)).compute_result(model))
    _print_score_deltas("a restart after three words", matched_baseline, perturbed)


def evaluate_truncation(utterances: list[Utterance], baseline: list[Result], model: str) -> None:
    unjudged = [result.words[0].truncated for result in baseline if result.words]
    print(f"  as recorded, the first word is unjudged: {format_fraction(unjudged)}")
    matched_baseline, perturbed = [], []
    for utterance, result in zip(utterances, baseline, strict=True):
        if result.words and (start := result.words[0].start) is not None:
            samples = utterance.samples[int((start + _TRUNCATION_SECONDS) * SAMPLE_RATE) :]
            matched_baseline.append(result)
            perturbed.append(utterance.with_samples(samples).compute_result(model))
    flagged = [result.words[0].status != "ok" for result in perturbed if result.words]
    print(f"  without the first 150 ms, the first word is flagged: {format_fraction(flagged)}")
    _print_score_deltas("without the first 150 ms", matched_baseline, perturbed)


def evaluate_intrusions(utterances: list[Utterance], baseline: list[Result], model: str) -> None:
    rng = np.random.default_rng(0)
    cough_results, second_speaker_results = [], []
    for utterance, result, other in zip(
        utterances, baseline, utterances[1:] + utterances[:1], strict=True
    ):
        level = measure_speech_rms(utterance.samples)
        middle = result.words[len(result.words) // 2].start if result.words else None
        head, tail = np.split(utterance.samples, [int((middle or 0) * SAMPLE_RATE)])
        cough = np.pad(generate_noise_event(2000, rng).repeat(2), 1600) * level
        cough_results.append(
            utterance.with_samples(np.concatenate([head, cough, tail])).compute_result(model)
        )
        second_speaker = (
            other.samples[: 3 * SAMPLE_RATE] * level / measure_speech_rms(other.samples) / 3
        )
        second_speaker_results.append(
            utterance.with_samples(
                np.concatenate([utterance.samples, second_speaker])
            ).compute_result(model)
        )
    _print_score_deltas("a cough or hum in the middle", baseline, cough_results)
    _print_score_deltas(
        "a neighbour talks afterwards, 10 dB down", baseline, second_speaker_results
    )


def evaluate_tempo(name: str, utterances: list[Utterance], factor: float, model: str) -> None:
    perturbed = [
        t.with_samples(change_tempo(t.samples, SAMPLE_RATE, factor)).compute_result(model)
        for t in utterances
    ]
    _print_score_deltas(
        f"{name} at {factor} times their tempo",
        [t.compute_result(model) for t in utterances],
        perturbed,
    )


def evaluate_passage(utterances: list[Utterance], baseline: list[Result], model: str) -> None:
    passage_utterance, sentence_count = concatenate_utterances(utterances, seconds=240)
    result = passage_utterance.compute_result(model)
    mean_sentence_sq = np.mean([r.sq for r in baseline[:sentence_count] if r.sq is not None])
    flagged = format_fraction([word.status != "ok" for word in result.words])
    print(
        f"  {sentence_count} sentences as one passage: SQ {result.sq}, "
        f"alone {mean_sentence_sq:.2f}; flagged {flagged}"
    )


def _print_score_deltas(name: str, baseline: list[Result], perturbed: list[Result]) -> None:
    deltas = ", ".join(
        f"{f.upper()} {compute_score_deltas(baseline, perturbed, f).mean():+.2f}"
        for f in ("sq", "fl", "op")
    )
    scored = format_fraction([result.status == "scored" for result in perturbed])
    print(f"  {name}: {deltas}; scored {scored}")


def main() -> None:
    args = parse_arguments(__doc__)
    for corpus in CORPORA:
        print(corpus)
        utterances = load_dev_utterances(args, corpus)
        baseline = [utterance.compute_result(args.model) for utterance in utterances]
        for evaluate in (evaluate_wrong_prompts, evaluate_non_speech, evaluate_omissions):
            evaluate(utterances, args.model)
        evaluate_restarts(utterances, baseline, args.model)
        evaluate_truncation(utterances, baseline, args.model)
        evaluate_intrusions(utterances, baseline, args.model)
        if corpus == LEARNERS:
            low_rated_rows = [
                row for row in read_dev_rows(args, corpus) if float(row["accuracy"]) <= 5
            ]
            evaluate_tempo(
                "weak readings", load_utterances(low_rated_rows[: args.readings]), 1.3, args.model
            )
        else:
            evaluate_tempo("natives", utterances, 0.75, args.model)
            evaluate_passage(utterances, baseline, args.model)


if __name__ == "__main__":
    main()
