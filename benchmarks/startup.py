"""Times each `hardop` command as a whole process, with a school database of 1× and 10× size.

The benchmark needs no speech corpus. `benchmarks.backup` times `backup` and `restore`.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path

from benchmarks import runner
from benchmarks.timing import Timings, get_children_cpu_seconds
from practice.core.wav import build_wav_file
from tools.support.processes import HARDOP_EXECUTABLE
from tools.support.recordings import RECORDINGS

SENTENCE = RECORDINGS["nl-huis"]
TimeCommand = Callable[..., None]


def measure_commands(scale: int, args: argparse.Namespace) -> Timings:
    timings = Timings()
    time_command = partial(_time_command, timings, args.runs)
    with tempfile.TemporaryDirectory() as temporary_directory, chdir(temporary_directory):
        if scale == 1:
            _time_new_site(time_command, partial(_time_command, timings, 1))
        _time_speech_commands(time_command, scale)
        _time_agreement_command(time_command, scale)
        _time_site_commands(time_command)
    return timings


def _time_new_site(time_command: TimeCommand, time_once: TimeCommand) -> None:
    environment = {"HARDOP_DATA_DIR": "new", "NUMBA_CACHE_DIR": str(Path("numba").resolve())}
    time_once("serve, first start", "empty", "serve", "--port", 0, **environment)
    time_command("serve, second start", "empty", "serve", "--port", 0, **environment)
    time_command(
        "serve --lan", "empty", "serve", "--port", 0, "--lan", "--host", "127.0.0.1", **environment
    )
    time_command("demo", "", "demo", "--port", 0, **environment)
    time_command("administrator", "empty", "administrator", **environment)


def _time_speech_commands(time_command: TimeCommand, scale: int) -> None:
    text, audio = " ".join([SENTENCE.text] * scale), Path("reading.wav")
    audio.write_bytes(build_wav_file(SENTENCE.pcm * scale, SENTENCE.sample_rate).open().read())
    input_size = f"{len(text.split())} words"
    time_command("pronounce", input_size, "pronounce", "--language", "nl", text)
    time_command("score", input_size, "score", "--language", "nl", "--text", text, audio)

    rng = random.Random(0)
    rows = [
        (index, recording.path, recording.language, recording.text, rng.randint(1, 10))
        for index, recording in enumerate([*RECORDINGS.values()] * 5 * scale)
    ]
    manifest = _write_tsv("manifest.tsv", [("id", "audio", "language", "text", "total"), *rows])
    time_command("score --manifest", f"{len(rows)} rows", "score", "--manifest", manifest)
    time_command("evaluate", f"{len(rows)} rows", "evaluate", manifest)


def _time_agreement_command(time_command: TimeCommand, scale: int) -> None:
    from tools.support.rounds import simulate_result

    rng, items = random.Random(0), range(300 * scale)
    rating_rows = [(n, rater, n % 8 + rng.randint(1, 3)) for n in items for rater in "abc"]
    ratings, input_size = (
        _write_tsv("ratings.tsv", [("id", "rater", "op"), *rating_rows]),
        f"{len(rating_rows):,} ratings",
    )
    with Path("scores.jsonl").open("w") as scores:
        for n in items:
            result = simulate_result(SENTENCE.text, n % 8 / 8, rng).to_dict()
            print(json.dumps(result | {"id": str(n)}), file=scores)
    time_command("agreement", input_size, "agreement", ratings)
    time_command("agreement --scores", input_size, "agreement", ratings, "--scores", scores.name)


def _time_site_commands(time_command: TimeCommand) -> None:
    from benchmarks.school import add_recordings
    from practice.takes.models import Take

    add_recordings(Take.objects.all(), SENTENCE.path.read_bytes())
    input_size = f"{Take.objects.count():,} attempts"
    time_command("serve", input_size, "serve", "--port", 0)
    time_command("doctor", input_size, "doctor")


def _write_tsv(name: str, rows: list[tuple]) -> str:
    Path(name).write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), "utf-8")
    return name


def _time_command(
    timings: Timings, runs: int, label: str, input_size: str, *args: object, **env: str
) -> None:
    for _ in range(runs):
        with timings.record_run(label, get_children_cpu_seconds) as run:
            run.seconds, run.note = (
                _run_command([str(HARDOP_EXECUTABLE), *map(str, args)], env),
                input_size,
            )


def _run_command(command: list[str], env: dict[str, str]) -> float:
    """Return the seconds until `command` exits or, for a server, until it reports readiness."""
    start, output, ready_at = time.perf_counter(), "", 0.0
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=os.environ | env
    ) as process:
        for line in process.stdout or ():
            output += line
            if line.startswith("Hardop is ready"):
                ready_at = time.perf_counter()
                process.terminate()
    if process.returncode:
        raise SystemExit(f"hardop {command[1]} exited with status {process.returncode}:\n{output}")
    return (ready_at or time.perf_counter()) - start


if __name__ == "__main__":
    runner.compare_scales(
        measure_commands, runner.build_parser(__doc__, runs=3).parse_args(), "Input"
    )
