"""`hardop agreement`: reports the agreement among raters, and between raters and machine scores."""

import argparse
from pathlib import Path
from typing import Any

from scoring.cli.output import print_json, print_text


def add_command(subparsers: Any) -> None:
    """Register `hardop agreement` with the argparse `subparsers`."""
    parser = subparsers.add_parser("agreement", help="print how raters and machine scores agree")
    parser.add_argument("ratings", type=Path, help="a table of id, rater and op, sq, fl or sr")
    parser.add_argument(
        "--scores", type=Path, metavar="RESULTS", help="the output of `hardop score --json`"
    )
    parser.add_argument("--json", action="store_true")
    parser.set_defaults(run=_run_agreement)


def _run_agreement(args: argparse.Namespace) -> int:
    from scoring.agreement import analyse_ratings
    from scoring.agreement.files import read_ratings, read_scores

    ratings = read_ratings(args.ratings)
    scores = read_scores(args.scores, {rating.id for rating in ratings}) if args.scores else None
    report = analyse_ratings(ratings, scores)
    if args.json:
        print_json(report.to_dict())
    else:
        from scoring.agreement.formatting import format_report

        print_text(format_report(report))
    return 0
