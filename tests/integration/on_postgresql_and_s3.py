"""Runs pytest with the given arguments on temporary PostgreSQL and SeaweedFS servers.

The tests in tests/privacy store their files in the S3 bucket.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.integration.services import configure_seaweedfs, isolate_s3_clients, run_postgresql
from tools.support.environment import BUCKET, POSTGRESQL_URL_VARIABLE


def run_pytest(arguments: list[str], directory: Path) -> int:
    isolate_s3_clients()
    bucket, variables = configure_seaweedfs(directory / "seaweedfs", ["hardop"])
    storage = {
        "BACKEND": "practice.storage.bucket.BucketStorage",
        "OPTIONS": {
            "endpoint_url": variables["HARDOP_S3_URL"],
            "bucket_name": variables["HARDOP_S3_BUCKET"],
            "access_key": variables["HARDOP_S3_ACCESS_KEY"],
            "secret_key": variables["HARDOP_S3_SECRET_KEY"],
            "region_name": "us-east-1",
        },
    }
    with bucket, run_postgresql(["hardop"]) as (_, (database_url,)):
        bucket.wait_until_ready()
        environment = os.environ | {
            POSTGRESQL_URL_VARIABLE: database_url,
            BUCKET: json.dumps(storage),
        }
        command = [sys.executable, "-m", "pytest", "--reuse-db", *arguments]
        return subprocess.call(command, env=environment)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="hardop-s3-") as temporary:
        sys.exit(run_pytest(sys.argv[1:], Path(temporary)))
