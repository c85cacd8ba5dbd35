"""`hardop evaluate`: compares scores with human ratings, or pronunciations with lexicons."""

import argparse
from pathlib import Path
from typing import Any

from scoring.cli.options import add_scoring_options
from scoring.cli.output import print_json
from scoring.errors import InputError


def add_command(subparsers: Any) -> None:
    """Register `hardop evaluate` with the argparse `subparsers`."""
    parser = subparsers.add_parser("evaluate", help="print agreement with a manifest's ratings")
    parser.add_argument("manifests", nargs="*", type=Path, metavar="MANIFEST")
    parser.add_argument("--manifest", action="append", default=[], type=Path, help="the same")
    parser.add_argument(
        "--lexicons", type=Path, help="compare pronunciations with this folder's lexicons instead"
    )
    add_scoring_options(parser)
    parser.set_defaults(run=_run_evaluate)


def _run_evaluate(args: argparse.Namespace) -> int:
    manifests = args.manifests + args.manifest
    if not manifests:
        raise InputError("Name at least one manifest.")
    if args.lexicons:
        from scoring.training.g2p.evaluation import evaluate_pronunciations

        print(evaluate_pronunciations(args.lexicons, manifests))
        return 0

    from scoring.training.evaluation import evaluate_manifest, format_metrics

    for manifest in manifests:
        metrics = evaluate_manifest(manifest, args.model, args.jobs)
        if args.json:
            print_json({"manifest": str(manifest), "model": args.model} | metrics)
        else:
            print(f"{manifest}, model {args.model}\n{format_metrics(metrics)}\n")
    return 0
