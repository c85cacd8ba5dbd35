"""The setup link that creates the first administrator. It is a credential and is never logged."""

import os
import sys
from contextlib import closing

from django.db import connection

from practice.config.bootstrap import load_django
from practice.config.network import NetworkConfig, format_origin, read_network_config
from practice.server.upgrade import convert_database_errors
from scoring.errors import InputError


def announce_setup_link(network: NetworkConfig, site_url: str) -> None:
    """Print the setup link if there is no administrator, unless stdout is a service log."""
    from practice.accounts.services import build_setup_path

    if not (path := build_setup_path()):
        return
    is_service = network.is_behind_proxy or "JOURNAL_STREAM" in os.environ
    if is_service and not sys.stdout.isatty():
        print("There is no administrator yet. `hardop administrator` prints a link to create one.")
    else:
        print(f"Create the administrator with this one-time link: {site_url}{path}")


def print_setup_link() -> None:
    """Run `hardop administrator`. Raises InputError if an administrator exists."""
    network = read_network_config()
    load_django()
    from practice.accounts.services import build_setup_path
    from practice.server.health.probes import get_missing_sqlite_path

    if path := get_missing_sqlite_path():
        raise InputError(f"There is no {path}. Start the site first, or set HARDOP_DATA_DIR.")
    with convert_database_errors(), closing(connection):
        link = build_setup_path()
    if not link:
        raise InputError("There is an administrator already.")
    host = "localhost" if network.binds_all_interfaces else network.host
    site_url = network.url or format_origin("https" if network.lan else "http", host, network.port)
    print(f"{site_url}{link}")
