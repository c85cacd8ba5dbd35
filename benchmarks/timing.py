"""Collects wall and CPU times, and prints them as a Markdown table, slowest first."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from statistics import median
from typing import Any

import psutil


@dataclass
class Run:
    """One measurement: wall time, CPU time and a note for the last column of the table."""

    seconds: float = 0
    cpu_seconds: float = 0
    note: object = ""


@dataclass
class Timings:
    """The runs of a benchmark, by row label."""

    runs: dict[str, list[Run]] = field(default_factory=dict)

    @contextmanager
    def record_run(
        self, label: str, cpu_clock: Callable[[], float] = time.process_time
    ) -> Iterator[Run]:
        """Time the `with` block, which may set `note` or override `seconds` on the yielded run."""
        run, cpu_start, start = Run(), cpu_clock(), time.perf_counter()
        yield run
        run.seconds = run.seconds or time.perf_counter() - start
        run.cpu_seconds = cpu_clock() - cpu_start
        self.runs.setdefault(label, []).append(run)

    def format_cells(self, label: str) -> list[object]:
        """Return the median wall time and CPU time in milliseconds, and the last run's note."""
        if not (runs := self.runs.get(label)):
            return ["", "", ""]
        medians = median(run.seconds for run in runs), median(run.cpu_seconds for run in runs)
        return [*(f"{1000 * seconds:,.0f}" for seconds in medians), runs[-1].note]


def get_children_cpu_seconds() -> float:
    """Return the CPU time of all descendant processes, running or ended, at 10 ms resolution."""
    terminated = psutil.Process().cpu_times()[2:4]
    return sum(terminated) + sum(_map_children(lambda child: sum(child.cpu_times()[:4])))


def wait_and_get_peak_memory(
    condition: Callable[[], object], command_argument: str = "practice.background.worker_process"
) -> int:
    """Poll until `condition()` is true, and return the peak RSS of a child process in MB.

    Only children with `command_argument` in their command line count: by default, the worker.
    """
    peak = 0
    while not condition():
        rss_values = _map_children(
            lambda child: child.memory_info().rss * (command_argument in child.cmdline())
        )
        peak = max(peak, max(rss_values, default=0))
        time.sleep(0.2)
    return peak // 10**6


def print_table(by_scale: Mapping[int, Timings], note: str) -> None:
    """Print one row per label and columns per scale. `note` is the header of the note column."""
    median_seconds = {
        label: median(run.seconds for run in runs)
        for scale in sorted(by_scale)
        for label, runs in by_scale[scale].runs.items()
    }
    columns = ["ms", "CPU ms", note] if note else ["ms", "CPU ms"]
    header = ["", *(f"{name}, ×{scale}" for scale in by_scale for name in columns)]
    rows: list[Any] = [
        [
            label,
            *(
                cell
                for timings in by_scale.values()
                for cell in timings.format_cells(label)[: len(columns)]
            ),
        ]
        for label in sorted(median_seconds, key=median_seconds.__getitem__, reverse=True)
    ]
    for row in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(map(str, row))} |")


def _map_children(function: Callable[[psutil.Process], Any]) -> Iterator[Any]:
    for child in psutil.Process().children(recursive=True):
        # A child process can exit between being listed and being read.
        with suppress(psutil.NoSuchProcess):
            yield function(child)
