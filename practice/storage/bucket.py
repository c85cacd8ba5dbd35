"""Django storage backend for recordings in an S3-compatible bucket."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import IO, Any

from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage

_NOT_FOUND_CODES = ("404", "NoSuchKey")


@contextmanager
def _convert_to_os_error() -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        if (
            isinstance(error, ClientError)
            and error.response["Error"].get("Code") in _NOT_FOUND_CODES
        ):
            raise FileNotFoundError(errno.ENOENT, str(error)) from error
        raise OSError(errno.EIO, f"The bucket cannot be used: {error}") from error


class BucketStorage(S3Storage):
    """S3 storage that raises OSError as `DiskStorage` does, and exposes no URLs."""

    @_convert_to_os_error()
    def __init__(self, **options: Any) -> None:
        super().__init__(
            location="recordings",
            file_overwrite=False,
            max_memory_size=8 * 2**20,
            # Ignore the AWS session token and profile that the environment may set for other
            # programs.
            security_token=None,
            session_profile=None,
            transfer_config=TransferConfig(use_threads=False, num_download_attempts=2),
            client_config=Config(
                connect_timeout=3,
                read_timeout=5,
                retries={"mode": "standard", "total_max_attempts": 2},
                max_pool_connections=32,
                defaults_mode="legacy",
                # Many S3-compatible stores reject the checksum headers that boto3 sends by default.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            ),
            **options,
        )
        self._resource = super().connection

    @property
    def connection(self) -> Any:
        """One boto3 resource for all threads, which use only its thread-safe client.

        The base class creates one per thread, and every request runs in a new thread.
        """
        return self._resource

    @_convert_to_os_error()
    def _save(self, name: str, content: File) -> str:
        return super()._save(name, content)

    @_convert_to_os_error()
    def _open(self, name: str, mode: str = "rb") -> File:
        try:
            # Download immediately, so that a network error is raised here and not by `read`.
            return super()._open(name, mode).open()
        except FileNotFoundError:
            # S3 returns 404 for both a missing object and a missing bucket. Listing the bucket
            # raises another error if it is missing, so the recording is not reported as lost.
            self.connection.meta.client.list_objects_v2(Bucket=self.bucket_name, MaxKeys=1)
            raise

    @_convert_to_os_error()
    def open_range(self, name: str, start: int, stop: int) -> IO[Any]:
        """Return a stream of the bytes from offset `start` up to, but excluding, `stop`."""
        s3_object = self.bucket.Object(self._normalize_name(name))
        return s3_object.get(Range=f"bytes={start}-{stop - 1}")["Body"]

    @_convert_to_os_error()
    def delete(self, name: str) -> None:
        super().delete(name)

    @_convert_to_os_error()
    def exists(self, name: str) -> bool:
        return super().exists(name)

    @_convert_to_os_error()
    def size(self, name: str) -> int:
        return super().size(name)

    @_convert_to_os_error()
    def listdir(self, name: str) -> tuple[list[str], list[str]]:
        return super().listdir(name)

    @_convert_to_os_error()
    def get_modified_time(self, name: str) -> datetime:
        return super().get_modified_time(name)

    def url(self, *args: Any, **kwargs: Any) -> str:
        raise ValueError("BucketStorage has no URLs: recordings are served only by the site.")
