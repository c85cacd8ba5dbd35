"""Entry point and argument parser of the `hardop` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from typing import Any

from practice.commands.backup.cli import add_commands as add_backup_commands
from practice.config.network import DEFAULT_PORT
from scoring.cli.parser import add_commands
from scoring.errors import InputError
from scoring.startup import suspend_gc

EXIT_PROBLEM_FOUND = 1
EXIT_BAD_INPUT = 2
# Exit statuses for SIGINT and SIGPIPE: 128 plus the signal number, as in a shell.
EXIT_INTERRUPTED = 130
EXIT_PIPE_CLOSED = 141
_PORT_HELP = f"the port to listen on, or 0 for any free one (default: {DEFAULT_PORT})"


def main(argv: Sequence[str] | None = None) -> int:
    """Run the subcommand in `argv` and return the exit status."""
    args = _build_parser().parse_args(argv)
    try:
        exit_code = args.run(args)
        sys.stdout.flush()
    except InputError as error:
        print(f"hardop: {error}", file=sys.stderr)
        return EXIT_BAD_INPUT
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except BrokenPipeError:
        # Redirect stdout to the null device, or the flush at exit would raise the error again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_PIPE_CLOSED
    return exit_code


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hardop", description="Pronunciation practice in Dutch and English."
    )
    parser.add_argument("--version", action="version", version=f"hardop {version('hardop')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, run, help_text in (
        ("serve", _run_serve, "run the practice site"),
        ("doctor", _run_doctor, "check the installation; give it the options that `serve` gets"),
        ("administrator", _run_administrator, "print a link that creates the first administrator"),
    ):
        command = commands.add_parser(name, help=help_text)
        _add_network_options(command)
        command.set_defaults(run=run)
    demo = commands.add_parser("demo", help="run a throwaway site with a sample class")
    demo.add_argument("--port", default="", help=_PORT_HELP)
    demo.set_defaults(run=_run_demo)
    add_backup_commands(commands)
    add_commands(commands)
    return parser


def _add_network_options(command: argparse.ArgumentParser) -> None:
    command.epilog = "Each option can also be set in the environment: --url as HARDOP_URL."
    add_option = partial(command.add_argument, action=_SetEnvironmentVariable)
    add_option("--port", help=_PORT_HELP)
    add_option("--lan", nargs=0, help="serve HTTPS to the local network, and print a QR code")
    add_option("--cert", metavar="FILE", help="with --lan: the school's certificate, in PEM form")
    add_option("--key", metavar="FILE", help="the certificate's private key")
    add_option(
        "--url", help="the public address; without --lan, that of the proxy in front of the site"
    )
    add_option(
        "--host",
        metavar="IP",
        help="the address to listen on (default: 127.0.0.1, or with --lan all)",
    )
    add_option("--proxies", metavar="IP,IP", help="the proxies to believe (default: this computer)")


class _SetEnvironmentVariable(argparse.Action):
    """Stores an option in its HARDOP_ environment variable, where the settings read it."""

    def __call__(self, parser: Any, namespace: Any, value: Any, option: Any = None) -> None:
        os.environ[f"HARDOP_{self.dest.upper()}"] = "1" if self.nargs == 0 else value


def _run_serve(args: argparse.Namespace) -> int:
    # Deferred import, so that the other subcommands start without loading Django.
    from practice.server.lifecycle import serve_site

    serve_site()
    return 0


@suspend_gc()
def _run_doctor(args: argparse.Namespace) -> int:
    from practice.commands.doctor.command import run_doctor

    return 0 if run_doctor() else EXIT_PROBLEM_FOUND


@suspend_gc()
def _run_administrator(args: argparse.Namespace) -> int:
    from practice.server.administrator import print_setup_link

    print_setup_link()
    return 0


def _run_demo(args: argparse.Namespace) -> int:
    from practice.commands.demo.command import run_demo

    run_demo(args.port)
    return 0
