"""`hardop pronounce`: prints the native pronunciations of a text."""

import argparse
from typing import Any

from scoring.cli.output import print_json, print_text
from scoring.language import list_language_codes
from scoring.startup import suspend_gc


def add_command(subparsers: Any) -> None:
    """Register `hardop pronounce` with the argparse `subparsers`."""
    parser = subparsers.add_parser("pronounce", help="show how natives say a text")
    parser.add_argument("text")
    parser.add_argument("--language", required=True, type=str.lower, choices=list_language_codes())
    parser.add_argument("--json", action="store_true")
    parser.set_defaults(run=_run_pronounce)


@suspend_gc()
def _run_pronounce(args: argparse.Namespace) -> int:
    from scoring.cli.formatting import format_pronunciations
    from scoring.text import pronounce

    words = pronounce(args.text, args.language)
    if args.json:
        print_json([word.to_dict() for word in words])
    else:
        print_text(format_pronunciations(words))
    return 0
