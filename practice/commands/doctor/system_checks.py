"""Checks of the data directory, disk space, settings, certificate and Django's system checks."""

import os
import shutil
from difflib import get_close_matches

from django.conf import settings
from django.core import checks

from practice.commands.doctor.findings import (
    Check,
    Findings,
    report_ok,
    report_problem,
    report_warning,
)
from practice.config.bootstrap import SECRET_FILE, load_django
from practice.config.environment import VARIABLES, get_variable
from practice.config.network import read_network_config
from practice.server.certificates import Certificate
from practice.server.lan import select_certified_host
from scoring.paths import get_data_directory

# `hardop doctor` reports low disk space below this many free bytes, which hold about three hours of
# recordings.
LOW_DISK_SPACE_BYTES = 1_000_000_000
_PRIVATE_PATTERNS = ("hardop.sqlite3*", SECRET_FILE, "recordings", "certificates", "scratch")
_GROUP_AND_OTHER_BITS = 0o077


def _check_data_directory() -> Findings:
    directory = get_data_directory()
    if not directory.is_dir():
        yield report_problem(
            f"There is no folder {directory}.",
            "Set HARDOP_DATA_DIR as the site has it, or run `hardop serve` to make a new site.",
        )
        return
    private_paths = [
        path for pattern in _PRIVATE_PATTERNS for path in sorted(directory.glob(pattern))
    ]
    if inaccessible := [
        path for path in (directory, *private_paths) if not os.access(path, os.R_OK | os.W_OK)
    ]:
        yield report_problem(
            f"This user cannot read and write {inaccessible[0]}.", DATA_DIRECTORY.remedy
        )
    elif (
        os.name == "posix"
        and directory.stat().st_mode & _GROUP_AND_OTHER_BITS
        and (
            exposed := [
                path.name for path in private_paths if path.stat().st_mode & _GROUP_AND_OTHER_BITS
            ]
        )
    ):
        yield report_problem(
            f"Other users of this computer can open {', '.join(exposed)}.",
            f"Run: chmod -R go= '{directory}'",
        )
    else:
        yield report_ok(str(directory))


def _check_disk_space() -> Findings:
    existing_directory = next(
        path for path in (get_data_directory(), *get_data_directory().parents) if path.exists()
    )
    free_bytes = shutil.disk_usage(existing_directory).free
    text = f"{free_bytes / 1e9:.2f} GB is free."
    if free_bytes < settings.UPLOAD_MAX_BYTES:
        yield report_problem(text, DISK.remedy)
    else:
        yield (
            report_warning(text, DISK.remedy)
            if free_bytes < LOW_DISK_SPACE_BYTES
            else report_ok(text)
        )


def _check_settings() -> Findings:
    for name in sorted(os.environ):
        if name.startswith("HARDOP_") and name not in VARIABLES:
            closest_name = get_close_matches(name, VARIABLES, 1, cutoff=0)[0]
            yield report_warning(
                f"{name} is no setting.", f"Remove it, or correct it to {closest_name}."
            )
    network = read_network_config()
    load_django()
    if network.is_behind_proxy:
        yield report_ok(f"At {network.url}, behind a proxy.")
    else:
        yield report_ok(
            "HTTPS for the local network." if network.lan else "For this computer only."
        )
    if get_variable("HARDOP_DATABASE_URL") and not get_variable("HARDOP_SECRET_KEY"):
        yield report_warning(
            "This server has its own secret, so any other would not know who is signed in.",
            "Set HARDOP_SECRET_KEY, the same on every server.",
        )


def _check_certificate() -> Findings:
    network = read_network_config()
    if network.certificate:
        certificate = Certificate.from_files(network.certificate, network.key)
        host, expires_at = (
            select_certified_host(certificate, network),
            certificate.leaf.not_valid_after_utc,
        )
        text = f"For {host}, until {expires_at:%Y-%m-%d}."
        yield (
            report_warning(text, "Renew it, and start again.")
            if certificate.expires_soon
            else report_ok(text)
        )
    elif network.lan:
        yield report_ok("Hardop makes and renews its own when it starts.")


def _check_security() -> Findings:
    uses_https = settings.SECURE_SSL_REDIRECT
    messages = checks.run_checks(include_deployment_checks=uses_https)
    for message in messages:
        report = report_problem if message.is_serious() else report_warning
        yield report(f"{message.msg} ({message.id})", message.hint or SECURITY.remedy)
    if not messages:
        yield report_ok(f"The {'deployment' if uses_https else 'system'} check is clean.")


DATA_DIRECTORY = Check(
    "Data directory",
    _check_data_directory,
    "Run Hardop as the user who owns the folder, or give it to this user with chown -R.",
)
DISK = Check("Disk", _check_disk_space, "Free some space, or keep recordings for a shorter time.")
SETTINGS = Check(
    "Settings", _check_settings, "Correct this, and run the doctor again for the rest."
)
CERTIFICATE = Check(
    "Certificate",
    _check_certificate,
    "Correct --cert and --key, or leave them out for Hardop's own.",
)
SECURITY = Check(
    "Django",
    _check_security,
    f"For the secret, set HARDOP_SECRET_KEY or delete the file {SECRET_FILE} and start the site. "
    "For anything else, install Hardop again.",
)
