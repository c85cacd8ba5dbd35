"""Helpers that run the `hardop` command in a subprocess."""

import json
import os
import re
import signal
import subprocess
import sysconfig
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HARDOP_EXECUTABLE = Path(sysconfig.get_path("scripts")) / "hardop"
TIMEOUT_SECONDS = 180
"""Timeout for waiting on a subprocess or a condition. It only ends a test that hangs."""


@dataclass
class RunningSite:
    process: subprocess.Popen
    data_dir: Path
    url: str
    administrator_link: str | None
    output: str
    errors: str = ""
    """The server's standard error output, available after it has stopped."""

    @property
    def upstream_url(self) -> str:
        """The address to which a reverse proxy forwards requests."""
        return re.findall(r"proxy at (\S+)", self.output)[0]

    @property
    def log(self) -> str:
        return self.data_dir.with_suffix(".log").read_text()


def build_environment(env: Mapping[str, str]) -> dict[str, str]:
    """Return a subprocess's environment: SQLite by default, even if the tests use PostgreSQL."""
    return {**os.environ, "HARDOP_DATABASE_URL": "", **env}


def run_hardop(
    *args: object, command: Path = HARDOP_EXECUTABLE, env: Mapping[str, str] = {}, **options: Any
) -> subprocess.CompletedProcess:
    return subprocess.run(
        [command, *map(str, args)],
        env=build_environment(env),
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT_SECONDS,
        **options,
    )


def score_with_cli(path: Path, language: str, text: str, **options: Any) -> dict:
    completed = run_hardop(
        "score", "--language", language, "--text", text, path, "--json", **options
    )
    assert completed.returncode == 0, completed.stderr
    return json.loads(completed.stdout)


def assert_one_line_error(completed: subprocess.CompletedProcess, cause: str) -> None:
    assert completed.returncode == 2
    assert cause in completed.stderr
    assert len(completed.stderr.splitlines()) == 1


@contextmanager
def run_site(
    data_dir: Path,
    command: Path = HARDOP_EXECUTABLE,
    env: Mapping[str, str] = {},
    subcommand: str = "serve",
    options: Sequence[str] = (),
) -> Iterator[RunningSite]:
    """Start the site on a free port, yield once it is ready, and stop it with SIGINT."""
    log = data_dir.with_suffix(".log")
    with log.open("w") as errors:
        process = subprocess.Popen(
            [command, subcommand, "--port", "0", *options],
            cwd=data_dir.parent,
            env=build_environment(env) | {"HARDOP_DATA_DIR": str(data_dir)},
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        )
    with process:
        try:
            assert process.stdout
            output = ""
            while not (ready := re.search(r"ready at (\S+)/", output)):
                line = process.stdout.readline()
                assert line, f"The site did not start:\n{output}{log.read_text()}"
                output += line
            link = re.search(r"link: (\S+)", output)
            site = RunningSite(process, data_dir, ready[1], link[1] if link else None, output)
            yield site
            process.send_signal(signal.SIGINT)
            process.wait(TIMEOUT_SECONDS)
            site.errors = site.log
        finally:
            process.kill()


def wait_until[T](condition: Callable[[], T | None]) -> T:
    """Poll `condition` until it returns a true value, and return that value."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{condition} was false for {TIMEOUT_SECONDS} s."
        time.sleep(0.05)
    return value
