"""Builds small media files that would cost an unrestricted decoder much memory or time."""

import io
import struct
import zlib
from fractions import Fraction
from functools import cache

import av
import numpy as np

_SAMPLE_RATE = 16_000


def encode_media(samples, container_format, codec, picture=None):
    """Encode int16 mono `samples`. If `picture` is given, add a video track with that PNG."""
    file = io.BytesIO()
    with av.open(file, "w", container_format) as container:
        video = picture and container.add_stream("png", rate=1, pix_fmt="rgba")
        audio = container.add_stream(codec, rate=_SAMPLE_RATE, layout="mono")
        if video:
            packet = av.Packet(picture)
            packet.stream, packet.pts, packet.dts, packet.time_base = video, 0, 0, Fraction(1)
            container.mux(packet)
        frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
        frame.sample_rate, frame.pts = _SAMPLE_RATE, 0
        container.mux([*audio.encode(frame), *audio.encode(None)])
    return file.getvalue()


def build_silent_opus(hours):
    """Return an Ogg Opus file that repeats one silent 120 ms packet for `hours`."""
    file = io.BytesIO()
    with av.open(file, "w", "ogg") as container:
        audio = container.add_stream("libopus", 48_000, {"frame_duration": "120"}, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 48_000), np.int16), "s16", "mono")
        frame.sample_rate, frame.pts = 48_000, 0
        silence = bytes(audio.encode(frame)[-1])
        for start in range(0, hours * 3600 * 48_000, 5760):
            packet = av.Packet(silence)
            packet.stream, packet.pts, packet.dts, packet.duration = audio, start, start, 5760
            packet.time_base = Fraction(1, 48_000)
            container.mux(packet)
    return file.getvalue()


@cache
def build_large_png(side=9000):
    """Return a square RGBA PNG. With the default `side`, it decodes to 324 MB."""

    def build_chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    compressor, row = zlib.compressobj(1), bytes(1 + 4 * side)
    pixels = b"".join(compressor.compress(row) for _ in range(side)) + compressor.flush()
    header = struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n"
        + build_chunk(b"IHDR", header)
        + build_chunk(b"IDAT", pixels)
        + build_chunk(b"IEND", b"")
    )


def add_cover_image(mp3, picture):
    cover = b"\0image/png\0\x03\0" + picture
    tag = b"APIC" + struct.pack(">IH", len(cover), 0) + cover
    return b"ID3\3\0\0" + bytes(len(tag) >> shift & 127 for shift in (21, 14, 7, 0)) + tag + mp3


def set_channel_count(wav, channel_count):
    modified = bytearray(wav)
    struct.pack_into(
        "<HIIH",
        modified,
        22,
        channel_count,
        _SAMPLE_RATE,
        2 * _SAMPLE_RATE * channel_count,
        2 * channel_count,
    )
    return bytes(modified)


def set_sample_table_size(m4a, entry_count):
    modified = bytearray(m4a)
    struct.pack_into(">II", modified, modified.index(b"stsz") + 8, 1, entry_count)
    struct.pack_into(">I", modified, modified.index(b"stsc") + 16, entry_count)
    struct.pack_into(">I", modified, modified.index(b"stts") + 12, entry_count)
    return bytes(modified)


def add_external_reference(mov, name):
    """Return `mov` with a data reference that locates its samples in the sibling file `name`."""
    path = f"volume:folder:{name}".encode()
    path += bytes(len(path) % 2)
    alias = bytes(10) + b"\6volume".ljust(28, b"\0") + bytes(12) + bytes([len(name)])
    alias += name.encode().ljust(63, b"\0") + bytes(16) + struct.pack(">HH", 1, 1) + bytes(16)
    alias += struct.pack(">HH", 2, len(path)) + path + b"\xff\xff\0\0"
    entry = struct.pack(">I4sI", 12 + len(alias), b"alis", 0) + alias
    modified, start = bytearray(mov), mov.rindex(b"dref") + 12
    modified[start : start + 12] = entry
    for box in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        offset = mov.rindex(box) - 4
        struct.pack_into(
            ">I", modified, offset, struct.unpack_from(">I", mov, offset)[0] + len(alias)
        )
    return bytes(modified)
