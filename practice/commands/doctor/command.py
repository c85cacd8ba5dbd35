"""Runs the checks, and prints a line for each finding."""

import os
from collections import Counter
from collections.abc import Iterator

from django.db import connection

from practice.commands.doctor import system_checks
from practice.commands.doctor.findings import Check, Finding, report_problem
from scoring.errors import InputError
from scoring.paths import get_data_directory, redirect_numba_cache


def run_doctor() -> bool:
    """Print all findings, and return True if none of them is a problem."""
    cache = get_data_directory() / "numba"
    # Use a separate Numba cache directory unless the current user owns the site's cache. If root
    # wrote files there, the server's user could not replace them.
    if not os.access(cache, os.W_OK) or (os.name == "posix" and cache.stat().st_uid != os.getuid()):
        redirect_numba_cache()
    level_counts: Counter[str] = Counter()
    for subject, finding in _iter_findings():
        level_counts[finding.level] += 1
        print(f"{finding.level:8} {subject}: {finding.text}", flush=True)
        if finding.remedy:
            print(f"{'':8} Remedy: {finding.remedy}")
    print(f"Problems: {level_counts['problem']}. Warnings: {level_counts['warning']}.")
    return not level_counts["problem"]


def _iter_findings() -> Iterator[tuple[str, Finding]]:
    yield from _run_checks(system_checks.DATA_DIRECTORY)
    yield from (settings_findings := _run_checks(system_checks.SETTINGS))
    if not _has_no_problems(settings_findings):
        return
    # Deferred import: these modules import models, which requires `django.setup()`.
    from practice.commands.doctor import data_checks, scoring_checks

    yield from _run_checks(
        system_checks.DISK, system_checks.CERTIFICATE, scoring_checks.SCORING, data_checks.STORAGE
    )
    yield from (database_findings := _run_checks(data_checks.DATABASE))
    if _has_no_problems(database_findings):
        yield from _run_checks(system_checks.SECURITY, scoring_checks.CALIBRATION)
        yield from _run_checks(data_checks.RECORDINGS, data_checks.ORPHANED_RECORDINGS)
        yield from _run_checks(data_checks.EXPIRY, data_checks.ADMINISTRATOR, data_checks.BACKLOG)
    connection.close()


def _run_checks(*checks: Check) -> list[tuple[str, Finding]]:
    """Return (subject, finding) pairs. An exception in a check becomes a problem finding."""
    findings = []
    for check in checks:
        try:
            for finding in check.run():
                findings.append((check.subject, finding))
        except Exception as error:
            cause = str(error).partition("\n")[0]
            text = cause if isinstance(error, InputError) else f"{type(error).__name__}: {cause}"
            findings.append((check.subject, report_problem(text, check.remedy)))
    return findings


def _has_no_problems(findings: list[tuple[str, Finding]]) -> bool:
    return all(finding.level != "problem" for _, finding in findings)
