"""Times `hardop backup` and `hardop restore` on a school database of 1× and 10× size."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from django.conf import settings
from django.db import connection

from benchmarks import runner
from benchmarks.timing import Timings, get_children_cpu_seconds, wait_and_get_peak_memory
from tools.support.processes import HARDOP_EXECUTABLE


def time_command(timings: Timings, name: str, archive_path: Path, data_dir: Path) -> None:
    environment = os.environ | {"HARDOP_DATA_DIR": str(data_dir)}
    with timings.record_run(f"`{name}`", get_children_cpu_seconds) as run:
        process = subprocess.Popen(
            [HARDOP_EXECUTABLE, name, archive_path], env=environment, stdout=subprocess.DEVNULL
        )
        run.note = wait_and_get_peak_memory(lambda: process.poll() is not None, name)
    assert process.returncode == 0


def measure_backup_and_restore(scale: int, args: argparse.Namespace) -> Timings:
    from benchmarks.school import add_recordings
    from practice.takes.models import Take

    add_recordings(Take.objects.all(), os.urandom(args.recording_bytes))
    connection.close()
    timings = Timings()
    with tempfile.TemporaryDirectory() as temporary_directory:
        archive_path = Path(temporary_directory, "backup.tar")
        time_command(timings, "backup", archive_path, settings.DATA_DIR)
        time_command(timings, "restore", archive_path, Path(temporary_directory, "restored"))
    return timings


if __name__ == "__main__":
    parser = runner.build_parser(__doc__)
    parser.add_argument(
        "--recording-bytes", type=int, default=4000, help="5 seconds at 48 kHz are 480000"
    )
    runner.compare_scales(measure_backup_and_restore, parser.parse_args(), "MB of memory")
