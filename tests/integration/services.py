"""Temporary PostgreSQL, SeaweedFS and nginx servers, which listen on 127.0.0.1 only."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import boto3
import psycopg
from botocore.config import Config

from tools.support.processes import TIMEOUT_SECONDS

LOOPBACK = "127.0.0.1"
NGINX_CONFIG = Path(__file__).parents[2] / "deploy" / "several-servers" / "nginx.conf"
_allocated_ports: set[int] = set()


def allocate_port() -> int:
    """Return a free port below the ephemeral range, so that it stays free during a restart."""
    while True:
        port = 20_000 + secrets.randbelow(12_000)
        with suppress(OSError), socket.create_server((LOOPBACK, port)):
            if port not in _allocated_ports:
                _allocated_ports.add(port)
                return port


def find_executable(name: str, *extra_directories: Path) -> str:
    path = os.pathsep.join([os.environ["PATH"], *map(str, extra_directories)])
    if not (executable := shutil.which(name, path=path)):
        raise SystemExit(f"{name} is not installed. See docs/several-servers.md.")
    return executable


class Service:
    """A process that can be stopped and started again."""

    def __init__(
        self,
        command: Sequence[object],
        log: Path,
        probe: Callable[[], object],
        stop_signal: int = signal.SIGKILL,
        **options: Any,
    ) -> None:
        self._command, self._options = list(map(str, command)), options
        self.log, self._probe, self._stop_signal = log, probe, stop_signal

    def start(self) -> None:
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self._command,
                cwd=self.log.parent,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self._options,
            )

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(Exception):
                self._probe()
                return
            time.sleep(0.2)
        raise SystemExit(f"{self._command[0]} did not start:\n{self.log.read_text()[-4000:]}")

    def send_signal(self, signal_number: int) -> None:
        self.process.send_signal(signal_number)

    def stop(self) -> None:
        self.send_signal(self._stop_signal)
        self.process.wait(TIMEOUT_SECONDS)

    def __enter__(self) -> Service:
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()


@contextmanager
def run_postgresql(databases: Sequence[str]) -> Iterator[tuple[Service, list[str]]]:
    """Yield the service and the URLs of `databases`, created as in docs/several-servers.md.

    Other databases, such as pytest's, get an ICU locale, whose collation differs most from
    SQLite's.
    """
    bin_directories = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    # PostgreSQL refuses to run as root, so under root run it as the `postgres` user.
    account: Any = {"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {}
    port, password = allocate_port(), secrets.token_hex()
    base_url, superuser_url = (
        f"postgresql://{user}:{password}@{LOOPBACK}:{port}" for user in ("hardop", "dba")
    )
    with ExitStack() as stack:
        directory = Path(
            stack.enter_context(tempfile.TemporaryDirectory(prefix="hardop-postgres-"))
        )
        (directory / "password").write_text(password)
        for path in (directory, directory / "password") if account else ():
            shutil.chown(path, **account)
        options = "-D data -U dba --pwfile password -A scram-sha-256 -E UTF8 --no-sync"
        options += " --locale C.UTF-8 --locale-provider icu --icu-locale nl-NL"
        initdb = [find_executable("initdb", *bin_directories), *options.split()]
        subprocess.run(initdb, cwd=directory, check=True, stdout=subprocess.DEVNULL, **account)
        command = [
            find_executable("postgres", *bin_directories),
            "-D",
            "data",
            "-h",
            LOOPBACK,
            "-p",
            port,
        ]
        service = Service(
            [*command, "-k", "", "-c", "fsync=off"],
            directory / "postgres.log",
            lambda: psycopg.connect(f"{superuser_url}/postgres").close(),
            signal.SIGINT,
            **account,
        )
        stack.enter_context(service).wait_until_ready()
        with psycopg.connect(f"{superuser_url}/postgres", autocommit=True) as session:
            session.execute(f"CREATE USER hardop CREATEDB PASSWORD '{password}'")
            locale_options = "TEMPLATE template0 LOCALE 'C' LOCALE_PROVIDER libc"
            for name in databases:
                session.execute(f"CREATE DATABASE {name} OWNER hardop {locale_options}")
        yield service, [f"{base_url}/{name}" for name in databases]


def isolate_s3_clients() -> None:
    """Removes the AWS and proxy variables, so that boto3 connects to the given endpoint only."""
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            del os.environ[name]
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


def configure_seaweedfs(directory: Path, buckets: Sequence[str]) -> tuple[Service, dict[str, str]]:
    """Return an unstarted S3 service, and the HARDOP_S3_ variables for the first of `buckets`."""
    directory.mkdir()
    key, secret = secrets.token_hex(8), secrets.token_hex()
    account = {"name": "hardop", "credentials": [{"accessKey": key, "secretKey": secret}]}
    actions = ["Admin", "Read", "Write", "List"]
    (directory / "s3.json").write_text(json.dumps({"identities": [account | {"actions": actions}]}))
    ports = {
        f"{part}.port{kind}": allocate_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    options = ports | {
        "dir": directory,
        "ip": LOOPBACK,
        "ip.bind": LOOPBACK,
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 256,
        "volume.max": 32,
        "filer.localSocket": "filer.sock",
        "s3": "true",
        "s3.config": "s3.json",
        "s3.ip.bind": LOOPBACK,
        "s3.localSocket": "s3.sock",
        "s3.port.iceberg": 0,
    }
    url = f"http://{LOOPBACK}:{ports['s3.port']}"
    client = boto3.client(
        "s3",
        endpoint_url=url,
        region_name="us-east-1",
        aws_access_key_id=key,
        aws_secret_access_key=secret,
        config=Config(retries={"total_max_attempts": 1}),
    )

    def create_buckets() -> None:
        existing_buckets = {bucket["Name"] for bucket in client.list_buckets().get("Buckets", [])}
        for bucket in buckets:
            if bucket not in existing_buckets:
                client.create_bucket(Bucket=bucket)
            client.put_object(Bucket=bucket, Key="ready", Body=b"yes")

    command = [
        find_executable("weed"),
        "server",
        *(f"-{name}={value}" for name, value in options.items()),
    ]
    settings = {"URL": url, "BUCKET": buckets[0], "ACCESS_KEY": key, "SECRET_KEY": secret}
    environment = {f"HARDOP_S3_{name}": value for name, value in settings.items()}
    return Service(command, directory / "weed.log", create_buckets), environment


def configure_nginx(
    directory: Path, port: int, server_ports: Sequence[int]
) -> tuple[Service, Path]:
    """Return an unstarted nginx with the shipped configuration on loopback, and its certificate."""
    directory.mkdir()
    request = "req -x509 -newkey rsa:2048 -nodes -days 1 -keyout privkey.pem -out fullchain.pem"
    request += f" -subj /CN=hardop -addext subjectAltName=IP:{LOOPBACK}"
    openssl = [find_executable("openssl"), *request.split()]
    subprocess.run(openssl, cwd=directory, check=True, capture_output=True)
    site_config = NGINX_CONFIG.read_text()
    for original, replacement in {
        "10.0.0.11:8000": f"{LOOPBACK}:{server_ports[0]}",
        "10.0.0.12:8000": f"{LOOPBACK}:{server_ports[1]}",
        "listen 80": f"listen {LOOPBACK}:{allocate_port()}",
        "listen 443": f"listen {LOOPBACK}:{port}",
        "hardop.school.example": LOOPBACK,
        "/etc/hardop": str(directory),
        "/var/log/nginx": str(directory),
    }.items():
        assert original in site_config, f"{NGINX_CONFIG} no longer holds {original}"
        site_config = site_config.replace(original, replacement)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temp_path_directives = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
    # Under root, nginx workers default to an unprivileged user who cannot read this directory.
    user = "user root;" if os.geteuid() == 0 else ""
    (directory / "nginx.conf").write_text(
        f"{user} daemon off; pid nginx.pid; events {{}} "
        f"http {{ {temp_path_directives}\n{site_config} }}"
    )
    service = Service(
        [
            find_executable("nginx", Path("/usr/sbin")),
            "-p",
            directory,
            "-c",
            "nginx.conf",
            "-e",
            "stderr",
        ],
        directory / "nginx.log",
        lambda: socket.create_connection((LOOPBACK, port)).close(),
        signal.SIGTERM,
    )
    return service, directory / "fullchain.pem"
