"""Compares rater agreement with Tables 2, 5 and 6 of Cucchiarini et al. (2000).

It also tests which measures improve a prediction of the ratings from the rate of speech.
"""

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.utterances import LEARNERS, build_parser
from scoring.agreement import Correlation, MachineScores, Rating, Report, analyse_ratings
from scoring.agreement.files import read_ratings, read_scores
from scoring.agreement.formatting import format_estimate, get_measure_label
from scoring.cli.batch import score_rows
from scoring.tables.manifest import ManifestRow, read_manifest

# The published range of each statistic over the three rater groups of Cucchiarini et al. (2000). A
# key with one rating scale gives Cronbach's α without native speakers. A key with two names gives
# their correlation, corrected for attenuation.
_PAPER_RANGES = {
    ("op",): "0.87 to 0.89",
    ("sq",): "0.74 to 0.92",
    ("fl",): "0.83 to 0.96",
    ("op", "sq"): "0.91 to 0.97",
    ("op", "fl"): "0.77 to 0.87",
    ("sq", "fl"): "0.76 to 0.91",
    ("op", "td"): "-0.73 to -0.81",
    ("sq", "td"): "-0.70 to -0.77",
    ("fl", "td"): "-0.91 to -0.94",
    ("op", "ros"): "0.77 to 0.83",
    ("sq", "ros"): "0.76 to 0.79",
    ("fl", "ros"): "0.90 to 0.93",
    ("op", "lr"): "0.47 to 0.54",
    ("sq", "lr"): "0.44 to 0.55",
    ("fl", "lr"): "0.55 to 0.68",
}
_TOTAL_READING_COUNT = 2500


def main() -> None:
    parser = build_parser(__doc__, _TOTAL_READING_COUNT)
    for split in ("train", "dev"):
        parser.add_argument(
            f"--{split}", type=Path, metavar="RESULTS", help=f"{split}.tsv, already scored"
        )
    args = parser.parse_args()
    corpus_directory = args.data / "speech" / LEARNERS

    rows = read_manifest(corpus_directory / "train.tsv")
    ratings = read_ratings(corpus_directory / "train-raters.tsv")
    _print_agreement_tables(
        *_build_reports(ratings, rows, _load_or_compute_scores(rows, args.train, args))
    )

    rows = read_manifest(corpus_directory / "dev.tsv")
    ratings = [Rating(row["id"], "panel", {"op": float(row["total"])}) for row in rows]
    _print_stepwise_table(
        *_build_reports(ratings, rows, _load_or_compute_scores(rows, args.dev, args))
    )


def _load_or_compute_scores(
    rows: Sequence[ManifestRow], results_path: Path | None, args: argparse.Namespace
) -> dict[str, MachineScores]:
    if results_path:
        return read_scores(results_path, [row["id"] for row in rows])
    # Sample the manifest at a fixed stride, so that the subset covers as many speakers as possible.
    results = score_rows(rows[:: max(len(rows) // args.readings, 1)], args.model, jobs=1)
    return {r.id: MachineScores.from_result(r.to_dict()) for r in results if r.status == "scored"}


def _build_reports(
    ratings: Sequence[Rating], rows: Sequence[ManifestRow], scores: dict[str, MachineScores]
) -> tuple[Report, Report]:
    """Return two rater agreement reports: one over speakers and one over single sentences."""
    speakers = {row["id"]: row["speaker"] for row in rows}
    speaker_ratings = [replace(rating, speaker=speakers[rating.id]) for rating in ratings]
    return analyse_ratings(speaker_ratings, scores), analyse_ratings(ratings, scores)


def _print_agreement_tables(speakers: Report, sentences: Report) -> None:
    counts = speakers.counts
    print(f"train: {counts.items} sentences ({counts.scored_items} scored), ", end="")
    print(f"{counts.speakers} speakers, {counts.raters} raters\n")
    _print_table(
        ["Table 2", "Paper, without natives", "Per sentence", "Per speaker"],
        (
            [
                r.scale.upper(),
                _PAPER_RANGES[r.scale,],
                *map(format_estimate, (r.alpha, r.reliability)),
            ]
            for r in speakers.interrater
        ),
    )
    columns = ["Paper, corrected", "Per speaker, corrected", "Per speaker", "Per sentence"]
    _print_table(
        ["Table 5", *columns],
        (
            _format_comparison_row(a.scales, a.correlation, b.correlation)
            for a, b in zip(speakers.between_scales, sentences.between_scales, strict=True)
        ),
    )
    _print_table(
        ["Table 6", *columns],
        (
            _format_comparison_row((a.scale, a.measure), a.correlation, b.correlation)
            for a, b in zip(speakers.machine, sentences.machine, strict=True)
        ),
    )


def _format_comparison_row(
    pair: tuple[str, str], speakers: Correlation, sentences: Correlation
) -> list[str]:
    estimates = (speakers.corrected, speakers.observed, sentences.observed)
    return [
        ", ".join(map(get_measure_label, pair)),
        _PAPER_RANGES.get(pair, ""),
        *map(format_estimate, estimates),
    ]


def _print_stepwise_table(speakers: Report, sentences: Report) -> None:
    """Print how much each measure adds to predicting the overall rating from speech rate alone."""
    rows = []
    for unit, report in (("speakers", speakers), ("sentences", sentences)):
        (fit,) = report.stepwise
        for step in fit.after_ros:
            ros_alone = (step.multiple_r**2 - step.added_r_squared) ** 0.5
            rows.append(
                [
                    *(f"{fit.n} {unit}", get_measure_label(step.predictor)),
                    *(f"{ros_alone:.3f}", f"{step.multiple_r:.3f}"),
                    *(format_estimate(step.partial), f"{step.p:.2g}"),
                ]
            )
    _print_table(["dev, OP", "Added to ROS", "R of ROS alone", "R of both", "Partial r", "p"], rows)


def _print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
    print()


if __name__ == "__main__":
    main()
