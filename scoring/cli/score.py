"""`hardop score`: scores one recording, or every recording in a manifest."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scoring.cli.options import add_scoring_options
from scoring.cli.output import print_json, print_text
from scoring.errors import InputError
from scoring.language import list_language_codes
from scoring.models.registry import get_model_directory, load_regression
from scoring.startup import suspend_gc

if TYPE_CHECKING:
    from scoring.assessment.regression import Regression


def add_command(subparsers: Any) -> None:
    """Register `hardop score` with the argparse `subparsers`."""
    parser = subparsers.add_parser("score", help="score a recording, or those in a manifest")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("file", nargs="?", type=Path, help="WAV, FLAC, MP3, M4A, Ogg or WebM")
    source.add_argument("--manifest", type=Path, help="a table of id, audio, language and text")
    parser.add_argument("--language", type=str.lower, choices=list_language_codes())
    parser.add_argument("--text", help="what was read in the file")
    parser.add_argument("--regression", type=Path, metavar="FILE", help="an exported calibration")
    add_scoring_options(parser)
    parser.set_defaults(run=_run_score)


def _run_score(args: argparse.Namespace) -> int:
    return _score_manifest(args) if args.manifest else _score_file(args)


def _score_manifest(args: argparse.Namespace) -> int:
    from scoring.cli.batch import score_rows
    from scoring.cli.formatting import format_result_line
    from scoring.tables.manifest import read_manifest

    if args.language or args.text:
        raise InputError(
            "A manifest gives its own languages and texts: drop --language and --text."
        )
    rows = read_manifest(args.manifest)
    for result in score_rows(rows, args.model, args.jobs, _load_regression_option(args)):
        if args.json:
            print_json(result.to_dict())
        else:
            print_text(format_result_line(result))
    return 0


@suspend_gc()
def _score_file(args: argparse.Namespace) -> int:
    from scoring.cli.formatting import format_result
    from scoring.result import Result
    from scoring.scorer import limit_thread_pools, score_file
    from scoring.text import pronounce

    if args.language is None or args.text is None:
        raise InputError("To score a file, give --language and --text.")
    limit_thread_pools()
    try:
        words = pronounce(args.text, args.language)
        result = score_file(
            args.file,
            words,
            args.language,
            args.file.stem,
            args.model,
            regression=_load_regression_option(args),
        )
    except InputError as error:
        if args.json:
            print_json(Result(args.file.stem, "error", str(error)).to_dict())
        raise
    if args.json:
        print_json(result.to_dict())
    else:
        print_text(format_result(result))
    return 0


def _load_regression_option(args: argparse.Namespace) -> Regression | None:
    """Read the `--regression` file, if any, and validate it against the selected model."""
    from scoring.assessment.fit_validation import validate_fit
    from scoring.assessment.regression_file import read_regression

    if args.regression is None:
        return None
    try:
        regression = read_regression(args.regression)
    except OSError as error:
        raise InputError(f"Cannot open {args.regression}: {error.strerror}.") from error
    languages = [args.language] if args.language else list_language_codes()
    default_regressions = [
        load_regression(get_model_directory(), language, args.model) for language in languages
    ]
    matching_default = next(
        (default for default in default_regressions if default.model == regression.model), None
    )
    if matching_default is None:
        models = " or ".join(default.model for default in default_regressions)
        raise InputError(
            f"{args.regression} was fitted for {regression.model}, not for {models}. "
            "Check the language and --model."
        )
    return validate_fit(regression, matching_default)
