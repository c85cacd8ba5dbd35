"""Registers the scoring subcommands with the `hardop` argument parser.

Every `hardop` invocation imports all command modules, so they import NumPy, Numba and other slow
dependencies only inside the functions that run a command.
"""

from typing import Any

from scoring.cli import agreement, evaluate, pronounce, score, train


def add_commands(subparsers: Any) -> None:
    """Add the subcommands to `subparsers`, a result of `ArgumentParser.add_subparsers`.

    Each sets `args.run` to a function that takes the parsed arguments and returns the exit status.
    """
    for module in pronounce, score, evaluate, agreement, train:
        module.add_command(subparsers)
