"""Runs a site benchmark on a temporary copy of the generated school database, at each size."""

import argparse
import multiprocessing
import os
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from django.core.management import call_command

from benchmarks.timing import Timings, print_table
from practice.config.bootstrap import set_up_django

MeasureFunction = Callable[[int, argparse.Namespace], Timings]
"""A benchmark function, called with (scale, args) in a subprocess after `django.setup()`.

It must import Django models inside its body, because they are unavailable before that call.
"""


def build_parser(description: str | None, runs: int = 0) -> argparse.ArgumentParser:
    """Build the shared options. `runs` is the default of --runs; 0 omits that option."""
    parser = argparse.ArgumentParser(description=description)
    if runs:
        parser.add_argument("--runs", type=int, default=runs, help="repetitions of each timing")
    parser.add_argument("--scales", type=int, nargs="+", default=[1, 10], choices=range(1, 11))
    parser.add_argument(
        "--keep", type=Path, metavar="DIRECTORY", help="cache the generated schools here"
    )
    return parser


def compare_scales(measure: MeasureFunction, args: argparse.Namespace, note: str = "") -> None:
    """Run `measure` once per database size in `args.scales`, and print a table of the timings.

    `note` is the header of the table's column for each run's note.
    """
    with tempfile.TemporaryDirectory() as temporary_directory:
        # Share one Numba cache between the scales, so that the kernels are compiled only once.
        os.environ.setdefault("NUMBA_CACHE_DIR", f"{temporary_directory}/numba")
        timings_by_scale = {}
        for scale in args.scales:
            school_directory, site_directory = (
                Path(args.keep or temporary_directory, f"school-{scale}"),
                Path(temporary_directory, "site"),
            )
            if not school_directory.exists():
                _run_in_subprocess(site_directory, _build_school, scale)
                shutil.move(site_directory, school_directory)
            shutil.copytree(school_directory, site_directory)
            timings_by_scale[scale] = _run_in_subprocess(
                site_directory, _migrate_and_measure, measure, scale, args
            )
            shutil.rmtree(site_directory)
    print_table(timings_by_scale, note)


def _run_in_subprocess(data_directory: Path, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call `function` in a new process, because Django can be set up only once per process."""
    os.environ["HARDOP_DATA_DIR"] = str(data_directory)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), set_up_django) as pool:
        return pool.submit(function, *arguments).result()


def _build_school(scale: int) -> None:
    from benchmarks.school import build_school

    build_school(scale)


def _migrate_and_measure(measure: MeasureFunction, scale: int, args: argparse.Namespace) -> Timings:
    from benchmarks.school import describe_school

    # A database cached with --keep may lack recent migrations.
    call_command("migrate", verbosity=0)
    print(f"×{scale}: {describe_school()}\n", flush=True)
    return measure(scale, args)
