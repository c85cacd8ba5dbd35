"""Argument parsers of `hardop backup` and `hardop restore`. This module does not import Django."""

import argparse
import signal
from pathlib import Path
from typing import Any


def add_commands(commands: Any) -> None:
    """Register both subcommands with the argparse subparsers object `commands`."""
    backup = commands.add_parser("backup", help="save the whole site in a file, also while it runs")
    backup.add_argument("file", type=_parse_path, metavar="FILE", help="such as monday.tar")
    backup.add_argument("--replace", action="store_true", help="replace FILE if it is a backup")
    backup.set_defaults(run=_run_backup)

    restore = commands.add_parser("restore", help="put a backup in the place of a stopped site")
    restore.add_argument("file", type=_parse_path, metavar="FILE")
    restore.add_argument(
        "--replace", action="store_true", help="delete all that the site holds at present"
    )
    restore.set_defaults(run=_run_restore)


def _parse_path(text: str) -> Path:
    return Path(text).expanduser()


def _run_backup(args: argparse.Namespace) -> int:
    _set_up_process()
    from practice.commands.backup.create import create_backup

    print(create_backup(args.file, replace=args.replace))
    return 0


def _run_restore(args: argparse.Namespace) -> int:
    _set_up_process()
    from practice.commands.backup.restore import restore_backup

    print(restore_backup(args.file, replace=args.replace))
    return 0


def _set_up_process() -> None:
    from practice.config.bootstrap import set_up_django

    # Raise KeyboardInterrupt on SIGTERM, so that partial output is cleaned up as after Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    set_up_django()
