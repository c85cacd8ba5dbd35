"""Two Hardop servers behind nginx, set up as docs/several-servers.md describes."""

import os
import secrets
import signal
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.request import urlopen

from tests.integration.services import (
    LOOPBACK,
    Service,
    allocate_port,
    configure_nginx,
    configure_seaweedfs,
    isolate_s3_clients,
    run_postgresql,
)
from tools.support.environment import clear_site_variables
from tools.support.processes import HARDOP_EXECUTABLE


@dataclass
class Cluster:
    url: str
    certificate: Path
    directory: Path
    database: Service
    bucket: Service
    servers: list[Service]
    settings: Mapping[str, str]
    secondary_settings: Mapping[str, str]
    """Environment variables that select a second, empty database and bucket."""
    ports: list[int]

    def build_server(self, index: int, settings: Mapping[str, str]) -> Service:
        port, data_directory = self.ports[index], self.directory / f"server-{index}"
        return Service(
            [HARDOP_EXECUTABLE, "serve", "--url", self.url, "--port", port],
            data_directory.with_suffix(".log"),
            lambda: urlopen(f"http://{LOOPBACK}:{port}/healthz").close(),
            signal.SIGTERM,
            env=os.environ | settings | {"HARDOP_DATA_DIR": str(data_directory)},
        )


@contextmanager
def run_cluster() -> Iterator[Cluster]:
    clear_site_variables()
    isolate_s3_clients()
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hardop-servers-")))
        os.environ.setdefault("NUMBA_CACHE_DIR", str(directory / "numba"))
        bucket, settings = configure_seaweedfs(directory / "seaweedfs", ["school", "secondary"])
        stack.enter_context(bucket)
        database, (primary_url, secondary_url) = stack.enter_context(
            run_postgresql(["school", "secondary"])
        )
        settings |= {"HARDOP_DATABASE_URL": primary_url, "HARDOP_SECRET_KEY": secrets.token_hex()}
        secondary_settings = settings | {
            "HARDOP_DATABASE_URL": secondary_url,
            "HARDOP_S3_BUCKET": "secondary",
        }
        port, *ports = (allocate_port() for _ in range(3))
        proxy, certificate = configure_nginx(directory / "nginx", port, ports)
        url = f"https://{LOOPBACK}:{port}"
        cluster = Cluster(
            url, certificate, directory, database, bucket, [], settings, secondary_settings, ports
        )
        # Start both servers concurrently on an empty database, to exercise the migration lock.
        cluster.servers += [stack.enter_context(cluster.build_server(n, settings)) for n in (0, 1)]
        for service in (stack.enter_context(proxy), bucket, *cluster.servers):
            service.wait_until_ready()
        try:
            yield cluster
        except BaseException:
            for server in cluster.servers:
                print(f"The end of {server.log.name}:\n{server.log.read_text()[-3000:]}")
            raise
