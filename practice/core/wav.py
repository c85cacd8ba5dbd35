"""Converts audio to the stored format, 16-bit mono WAV, which every browser can play."""

import io
import wave
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import BinaryIO, cast

import numpy as np
import soxr
from django.core.files import File

from scoring.arrays import Floats
from scoring.audio.io import read_chunks
from scoring.limits import check_duration

BYTES_PER_SAMPLE = 2
MAX_STORED_RATE = 48_000
# The `accept` attribute of audio file inputs. iOS maps audio/* to no file type (WebKit bug 242110),
# and enables only the extensions that are listed.
AUDIO_ACCEPT = "audio/*,.wav,.mp3,.m4a,.mp4,.aac,.ogg,.oga,.opus,.webm,.flac,.aif,.aiff,.caf"
_FULL_SCALE = 32768


def decode_pcm(pcm: bytes) -> Floats:
    """Convert 16-bit little-endian PCM to float32 samples in [-1, 1), shape (sample_count,)."""
    return np.frombuffer(pcm, "<i2").astype(np.float32) / _FULL_SCALE


def build_wav_file(pcm: bytes | bytearray, sample_rate: int) -> File:
    content = io.BytesIO()
    with wave.open(content, "wb") as wav:
        wav.setparams((1, BYTES_PER_SAMPLE, sample_rate, 0, "NONE", ""))
        wav.writeframes(pcm)
    return File(content, name="recording.wav")


def convert_to_wav(upload: File) -> File:
    """Decode `upload` to mono WAV at no more than `MAX_STORED_RATE` Hz.

    Raises InputError if it is not audio, or as soon as the output exceeds the duration limit.
    """
    pcm, rate = bytearray(), 0
    with closing(read_chunks(rewind_file(upload))) as chunks:
        for rate, samples in _limit_sample_rate(chunks):
            scaled = np.round(samples.clip(-1, 1) * _FULL_SCALE).clip(max=_FULL_SCALE - 1)
            pcm += scaled.astype("<i2").tobytes()
            check_duration(len(pcm) / BYTES_PER_SAMPLE / rate)
    return build_wav_file(pcm, rate)


def _limit_sample_rate(chunks: Iterable[tuple[int, Floats]]) -> Iterator[tuple[int, Floats]]:
    resampler = None
    for rate, samples in chunks:
        if rate <= MAX_STORED_RATE:
            yield rate, samples
        else:
            resampler = resampler or soxr.ResampleStream(rate, MAX_STORED_RATE, 1)
            yield MAX_STORED_RATE, resampler.resample_chunk(samples.clip(-1, 1))
    if resampler:
        yield MAX_STORED_RATE, resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def rewind_file(file: File) -> BinaryIO:
    file.seek(0)
    return cast(BinaryIO, file)
