"""The types of a diagnostic check and its findings."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "problem"]
    text: str
    remedy: str = ""


Findings = Iterator[Finding]


@dataclass(frozen=True)
class Check:
    """A named diagnostic, whose `run` yields findings."""

    subject: str
    run: Callable[[], Findings]
    remedy: str
    """The remedy to print if `run` raises an exception."""


def report_ok(text: str) -> Finding:
    return Finding("ok", text)


def report_warning(text: str, remedy: str) -> Finding:
    """Return a finding for a condition that needs attention while the site still works."""
    return Finding("warning", text, remedy)


def report_problem(text: str, remedy: str) -> Finding:
    """Return a finding for an outage, data loss or a security exposure."""
    return Finding("problem", text, remedy)
