"""`hardop train`: trains the G2P models or the acoustic models."""

import argparse
import sys
from pathlib import Path
from typing import Any

from scoring.models.registry import MODEL_MODULES


def add_command(subparsers: Any) -> None:
    """Register `hardop train` with the argparse `subparsers`."""
    parser = subparsers.add_parser("train", help="rebuild models")
    recipes = parser.add_subparsers(dest="recipe", required=True)
    g2p_parser = recipes.add_parser("spelling", help="the letter-to-sound models")
    g2p_parser.add_argument("--lexicons", type=Path, required=True)
    g2p_parser.set_defaults(run=_run_g2p_training)
    for model_name in MODEL_MODULES:
        recipe_parser = recipes.add_parser(
            model_name, help=f"the {model_name} acoustic models and their regressions"
        )
        recipe_parser.add_argument("manifests", nargs="+", type=Path, metavar="MANIFEST")
        recipe_parser.add_argument(
            "--norms", nargs="+", type=Path, required=True, help="manifests of other native voices"
        )
        recipe_parser.add_argument("--release", default="1", help="ends the models' version names")
        recipe_parser.set_defaults(run=_run_acoustic_training)
    for recipe_parser in recipes.choices.values():
        recipe_parser.add_argument(
            "--out", type=Path, required=True, help="the model folder to write"
        )


def _run_g2p_training(args: argparse.Namespace) -> int:
    from scoring.training.g2p.recipe import train_g2p_models

    train_g2p_models(args.lexicons, args.out)
    return 0


def _run_acoustic_training(args: argparse.Namespace) -> int:
    from scoring.training.pipeline import train_models

    train_models(args.recipe, args.manifests, args.norms, args.out, args.release)
    print(f"Done. To use the models, set HARDOP_MODEL_DIR={args.out}", file=sys.stderr)
    return 0
