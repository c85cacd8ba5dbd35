"""Decodes audio files to mono samples, with limits on untrusted input."""

import ctypes
import os
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, groupby
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np

from scoring.arrays import Floats
from scoring.errors import InputError
from scoring.limits import check_channel_count, check_sample_rate

AudioFile = str | Path | BinaryIO

# Playlist formats and all protocols are excluded, so a file cannot make FFmpeg open a path or URL.
_CONTAINER_OPTIONS = {
    "format_whitelist": "wav,w64,aiff,caf,flac,mp3,aac,mov,ogg,matroska",
    "protocol_whitelist": "none",
    "probesize": "4096",
    "max_streams": "16",
}
# Without a pixel limit, opening a file decodes its cover art and first video frame at any size.
_DECODER_OPTIONS = {"max_pixels": "1"}
_CHUNK_SAMPLES = 1 << 16
_MAX_ALLOCATION_BYTES = 16 << 20
_MAX_AMPLITUDE = 1e6
# These limits on decoding errors and format changes bound the time spent on a corrupt file.
# `_MAX_ERRORS` is high, because a tag with cover art can span hundreds of undecodable packets.
_MAX_ERRORS = 1000
_MAX_CONSECUTIVE_ERRORS = 32
_MAX_FORMAT_CHANGES = 200
# Matches the metadata between concatenated MP3 files (a tag, or a Xing, Info or VBRI header), which
# fails to decode but is not lost audio.
_METADATA = re.compile(rb"\A\x00*+(?:ID3|TAG|APETAGEX|LYRICSBEGIN)|Xing|Info|VBRI")
# The FLAC and Ogg demuxers drop corrupt data without an error, so lost audio in these formats is
# detected from gaps in the timestamps.
_GAPLESS_FORMATS = ("flac", "ogg")
_MAX_TIMESTAMP_GAP_SECONDS = 0.05
# Channels count as having opposite polarity if the energy of their sum, divided by the sum of their
# energies, is below this ratio. It is 1 for uncorrelated channels and 0 if they cancel.
_CANCELLATION_RATIO = 0.16


def limit_decoder_memory() -> None:
    """Cap the size of each FFmpeg allocation in this process.

    Otherwise a tiny MP4 file can declare an index of gigabytes, which FFmpeg then allocates.
    """
    # PyAV does not wrap av_max_alloc, and on Windows its extension module does not expose it.
    if os.name == "posix":
        ctypes.CDLL(av._core.__file__).av_max_alloc(ctypes.c_size_t(_MAX_ALLOCATION_BYTES))


def check_samples(samples: Floats) -> None:
    """Raise InputError if a sample is NaN, infinite or far outside the nominal range of ±1."""
    if not np.abs(samples).max(initial=0) < _MAX_AMPLITUDE:
        raise _create_damage_error("some samples are not numbers in range")


def read_chunks(source: AudioFile) -> Generator[tuple[int, Floats]]:
    """Yield (sample rate, mono float32 samples) incrementally, so that a caller can stop early.

    There is at least one chunk, and all chunks have the same sample rate.
    """
    try:
        with ExitStack() as stack:
            if isinstance(source, str | Path):
                source = stack.enter_context(Path(source).open("rb"))
            if not source.read(1):
                raise InputError("The audio file is empty.", code="audio_empty")
            source.seek(0)
            container = stack.enter_context(
                av.open(source, "r", options=_DECODER_OPTIONS, container_options=_CONTAINER_OPTIONS)
            )
            if not container.streams.audio:
                raise InputError("The file has no audio track.", code="audio_empty")
            yield from _convert_frames(_decode_frames(container))
    except (av.FFmpegError, OSError) as error:
        if isinstance(error, av.FFmpegError) or error.filename is None:
            raise _create_format_error() from error
        raise InputError(f"Cannot open {error.filename}: {error.strerror}.") from error


def _create_format_error() -> InputError:
    return InputError(
        "The audio file is damaged, or is not WAV, FLAC, MP3, M4A, Ogg or WebM.",
        code="audio_unreadable",
    )


def _create_damage_error(cause: str) -> InputError:
    return InputError(f"The audio is damaged: {cause}.", code="audio_damaged")


def _decode_frames(container: av.container.InputContainer) -> Iterator[av.AudioFrame]:
    """Decode the first audio stream, skipping invalid packets that do not interrupt the audio.

    Those are padding, tags and partial frames at either end of the file, and the metadata between
    concatenated files. Any other gap raises InputError, because the phones that were lost in it
    would be scored as the reader's errors.
    """
    has_exact_timestamps = container.format.name in _GAPLESS_FORMATS
    previous_end: float | None = None
    error_count = consecutive_error_count = 0
    is_metadata = False
    for packet, frames in _decode_packets(container):
        if frames is None:
            error_count += 1
            consecutive_error_count += 1
            is_metadata = is_metadata or bool(packet and _METADATA.search(bytes(packet)))
            if error_count > _MAX_ERRORS or (
                consecutive_error_count > _MAX_CONSECUTIVE_ERRORS and not is_metadata
            ):
                raise _create_format_error()
        for frame in frames or ():
            start = frame.time or 0.0
            if previous_end is not None and (
                (consecutive_error_count and not is_metadata)
                or (has_exact_timestamps and start - previous_end > _MAX_TIMESTAMP_GAP_SECONDS)
            ):
                raise _create_damage_error("a part in the middle of the file cannot be decoded")
            check_channel_count(frame.layout.nb_channels)
            check_sample_rate(frame.sample_rate)
            previous_end = start + frame.samples / frame.sample_rate
            consecutive_error_count, is_metadata = 0, False
            yield frame
    if previous_end is None and error_count:
        raise _create_format_error()


def _decode_packets(
    container: av.container.InputContainer,
) -> Iterator[tuple[av.Packet[av.AudioStream] | None, list[av.AudioFrame] | None]]:
    """Yield (packet, frames). A decoder error sets frames to None; a demuxer error, both."""
    audio = container.streams.audio[0]
    for stream in container.streams:
        if stream.index != audio.index:
            stream.discard = av.stream.Discard.all
    while True:
        try:
            for packet in container.demux(audio):
                try:
                    frames = packet.decode()
                except av.FFmpegError:
                    frames = None
                yield packet, frames
        except av.InvalidDataError:
            yield None, None
        else:
            return


def _convert_frames(frames: Iterable[av.AudioFrame]) -> Iterator[tuple[int, Floats]]:
    """Yield mono chunks at the first frame's sample rate, even if the format changes."""
    sample_rate = 0
    segments = groupby(frames, lambda f: (f.sample_rate, f.layout.name, f.format.name))
    for change_count, ((segment_rate, _, _), segment) in enumerate(segments):
        if change_count > _MAX_FORMAT_CHANGES:
            raise _create_damage_error(f"its format changes more than {_MAX_FORMAT_CHANGES} times")
        sample_rate = sample_rate or segment_rate
        for samples in _downmix_chunks(_resample_frames(segment, sample_rate)):
            yield sample_rate, samples
    if not sample_rate:
        raise InputError("The audio file holds no samples.", code="audio_empty")


def _resample_frames(frames: Iterable[av.AudioFrame], sample_rate: int) -> Iterator[Floats]:
    """Yield float32 arrays of shape (channels, samples) from frames of one format."""
    resampler = av.AudioResampler(format="fltp", rate=sample_rate, frame_size=_CHUNK_SAMPLES)
    for frame in chain(frames, [None]):
        for chunk in resampler.resample(frame):
            samples = chunk.to_ndarray().astype(np.float32, copy=False)
            check_samples(samples)
            yield samples


def _downmix_chunks(chunks: Iterable[Floats]) -> Iterator[Floats]:
    """Average (channels, samples) to (samples,), correcting channels of inverted polarity.

    Polarity is estimated from the covariance of all audio up to the end of the next chunk. The
    lookahead covers speech that starts in the last samples of a chunk.
    """
    covariance, previous = np.zeros(()), None
    for chunk in chunks:
        if len(chunk) == 1:
            yield chunk[0]
            continue
        centered = chunk - chunk.mean(axis=1, keepdims=True)
        covariance = covariance + centered @ centered.T
        if previous is not None:
            yield _average_channels(previous, covariance)
        previous = chunk
    if previous is not None:
        yield _average_channels(previous, covariance)


def _average_channels(chunk: Floats, covariance: Floats) -> Floats:
    # `covariance.sum()` is the energy of the summed channels, and the trace is the sum of their
    # energies. A low ratio means that the channels cancel, so the inverted ones are negated.
    if covariance.sum() < _CANCELLATION_RATIO * covariance.trace():
        is_inverted = covariance[covariance.diagonal().argmax()] < 0
        chunk = np.where((is_inverted != is_inverted[0])[:, None], -chunk, chunk)
    return chunk.mean(axis=0)
