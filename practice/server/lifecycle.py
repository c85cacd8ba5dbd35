"""Startup and shutdown of `hardop serve`."""

import os
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import uvicorn
from django.conf import settings
from django.db import connection
from django.template import Engine

from practice.config.bootstrap import load_django, prepare_data_dir
from practice.config.network import format_origin, read_network_config
from practice.server.administrator import announce_setup_link
from practice.server.lan import build_lan_endpoint
from practice.server.sockets import bind_port, raise_open_file_limit, start_listening
from practice.server.upgrade import upgrade_database
from practice.server.web import build_web_server
from practice.storage.database import checkpoint_wal
from practice.storage.locks import hold_shared_site_lock
from scoring.startup import suspend_gc


def serve_site(prepare_site: Callable[[str], None] | None = None) -> None:
    """Initialize the site if necessary, and serve it until SIGINT or SIGTERM.

    If `prepare_site` is given, it is called with the site's URL instead of printing the setup link.
    """
    # Uvicorn drains its requests and then re-raises SIGTERM. Convert that to SystemExit, so that
    # the cleanup callbacks run.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        server, listener = _start_site(stack, prepare_site)
        server.run(sockets=[listener])


@suspend_gc()
def _start_site(
    stack: ExitStack, prepare_site: Callable[[str], None] | None
) -> tuple[uvicorn.Server, socket.socket]:
    raise_open_file_limit()
    network = read_network_config()
    listener = stack.enter_context(bind_port(network.host, network.port))
    prepare_data_dir()
    port = listener.getsockname()[1]
    local_url = format_origin("http", network.host, port)
    lan_endpoint = build_lan_endpoint(network, port) if network.lan else None
    if lan_endpoint:
        os.environ["HARDOP_URL"] = lan_endpoint.url
    load_django()
    site_url = settings.PUBLIC_URL or local_url
    on_ready = (
        partial(prepare_site, site_url)
        if prepare_site
        else partial(announce_setup_link, network, site_url)
    )
    stack.enter_context(_run_services(on_ready))
    connection.close()
    server = build_web_server(
        network.proxies, lan_endpoint.certificate.context if lan_endpoint else None
    )
    start_listening(listener)
    print(f"Data directory: {settings.DATA_DIR}")
    if lan_endpoint:
        lan_endpoint.print_instructions()
    if network.is_behind_proxy:
        print(f"Listening for the proxy at {local_url}")
    print(f"Hardop is ready at {site_url}/ (stop it with Ctrl-C)", flush=True)
    return server, listener


@contextmanager
def _run_services(on_ready: Callable[[], None]) -> Iterator[None]:
    """Hold the site lock, upgrade the database, and run the scoring and background threads."""
    # Deferred imports: these modules import models, which requires `django.setup()`.
    from practice.background.supervisor import run_supervisor
    from practice.takes.executors import run_scoring_executors
    from practice.takes.services import start_waiting_take_sweep

    with hold_shared_site_lock(), ExitStack() as stack:
        upgrade_database()
        # A final checkpoint, so that the SQLite file of a stopped site is complete without its WAL.
        stack.callback(connection.close)
        stack.callback(checkpoint_wal)
        _compile_feedback_templates()
        print("Loading the speech models...", flush=True)
        with run_scoring_executors():
            # Call `on_ready` before the background threads start: in the demo, it holds SQLite's
            # write lock while it inserts the sample data.
            on_ready()
            start_waiting_take_sweep()
            with run_supervisor():
                yield


def _compile_feedback_templates() -> None:
    """Fill the template cache, so that the first take's feedback does not wait for compilation."""
    engine = Engine.get_default()
    for directory in map(Path, engine.dirs):
        for path in directory.glob("feedback/**/*.html"):
            engine.get_template(path.relative_to(directory).as_posix())
