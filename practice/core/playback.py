"""Serves stored files, with support for conditional and range requests."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator
from contextlib import closing
from http import HTTPStatus
from pathlib import PurePosixPath
from typing import IO, Any

from asgiref.sync import sync_to_async
from django.db.models.fields.files import FieldFile
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.cache import get_conditional_response

from practice.storage.database import release_connection

logger = logging.getLogger(__name__)

_CHUNK_BYTES = 512 * 1024
_SINGLE_RANGE = re.compile(r"bytes=(?:([0-9]{1,18})-([0-9]{0,18})|-([0-9]{1,18}))")


async def serve_file(request: HttpRequest, file: FieldFile, content_type: str) -> HttpResponseBase:
    """Stream `file`, or the requested byte range. Raises Http404 if it is missing.

    Django's `FileResponse` ignores `Range`, which Safari needs for playback and Chrome for seeking.
    """
    if not file:
        raise Http404
    # Release the database connection before streaming, so slow downloads cannot exhaust the pool.
    await sync_to_async(release_connection)()
    try:
        return await asyncio.to_thread(
            _build_response, request, file.storage, str(file), content_type
        )
    except FileNotFoundError as error:
        raise Http404 from error
    except OSError:
        logger.exception("A stored file could not be read")
        return HttpResponse(status=HTTPStatus.SERVICE_UNAVAILABLE, headers={"Retry-After": "5"})


def _build_response(
    request: HttpRequest, storage: Any, name: str, content_type: str
) -> HttpResponseBase:
    size = storage.size(name)
    # File names are random and never reused for other content, so the name is a valid ETag.
    etag = f'"{PurePosixPath(name).stem}"'
    headers = {"ETag": etag, "Accept-Ranges": "bytes", "Content-Type": content_type}
    default_response = HttpResponse(headers=headers)
    conditional_response = get_conditional_response(request, etag, response=default_response)
    if conditional_response is not default_response:
        return conditional_response or default_response
    is_same_file = request.headers.get("If-Range", etag) == etag
    byte_range = _parse_range(request.headers.get("Range", ""), size) if is_same_file else None
    start, stop = byte_range or (0, size)
    if byte_range and start >= stop:
        status = HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE
        return HttpResponse(status=status, headers={"Content-Range": f"bytes */{size}"})
    headers["Content-Length"] = str(stop - start)
    if byte_range:
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
    status = HTTPStatus.PARTIAL_CONTENT if byte_range else HTTPStatus.OK
    if request.method == "HEAD" or not size:
        return HttpResponse(status=status, headers=headers)
    chunks = _stream_chunks(storage.open_range(name, start, stop), stop - start)
    return StreamingHttpResponse(chunks, status=status, headers=headers)


def _parse_range(header: str, size: int) -> tuple[int, int] | None:
    """Return `(start, stop)` in bytes, or None unless `header` is a single well-formed range.

    HTTP allows a server to ignore any other `Range` header and send the whole file.
    """
    if not (match := _SINGLE_RANGE.fullmatch(header)):
        return None
    first, last, suffix_length = match.groups()
    if suffix_length:
        return max(size - int(suffix_length), 0), size
    return int(first), min(int(last) + 1, size) if last else size


async def _stream_chunks(source: IO[bytes], remaining_bytes: int) -> AsyncIterator[bytes]:
    with closing(source):
        while remaining_bytes and (
            chunk := await asyncio.to_thread(source.read, min(remaining_bytes, _CHUNK_BYTES))
        ):
            remaining_bytes -= len(chunk)
            yield chunk


async def serve_recording(request: HttpRequest, recording: FieldFile) -> HttpResponseBase:
    return await serve_file(request, recording, "audio/wav")
