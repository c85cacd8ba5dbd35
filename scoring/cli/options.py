"""Command-line options that `hardop score` and `hardop evaluate` share."""

import argparse
import os

from scoring.models.registry import DEFAULT_MODEL, MODEL_MODULES


def add_scoring_options(parser: argparse.ArgumentParser) -> None:
    """Add `--json`, `--model` and `--jobs` to `parser`."""
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--model", choices=MODEL_MODULES, default=DEFAULT_MODEL)
    parser.add_argument(
        "--jobs", type=_parse_positive_int, default=os.cpu_count() or 1, help="cores"
    )


def _parse_positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a whole number from 1")
    return int(text)
