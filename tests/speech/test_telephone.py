"""Tests the telephone channel: A-law companding and band limiting."""

import av
import numpy as np
import pytest

from scoring.audio.telephone import BandLimiter, compand_samples, decode_alaw, encode_alaw


def test_decode_alaw_matches_ffmpeg():
    codes = np.arange(256, dtype=np.uint8)
    codec = av.CodecContext.create("pcm_alaw", "r")
    codec.sample_rate, codec.layout = 8000, "mono"
    (frame,) = codec.decode(av.Packet(codes.tobytes()))
    assert decode_alaw(codes).tolist() == frame.to_ndarray()[0].tolist()


def test_encode_alaw_round_trips_within_half_a_quantization_step():
    pcm = np.arange(-32768, 32768)
    decoded = decode_alaw(encode_alaw(pcm)).astype(int)
    assert (np.abs(decoded - pcm) <= np.maximum(8, np.abs(pcm) / 32 + 1)).all()
    assert len(set(decoded)) == 256


def test_compand_samples_returns_alaw_values_at_the_line_level():
    samples = np.random.default_rng(0).normal(0, 0.001, 8000).astype(np.float32)
    companded = compand_samples(samples, level_db=-60)
    assert set(companded * 32768) <= set(decode_alaw(np.arange(256)))
    assert companded.std() == pytest.approx(0.1, rel=0.03)


@pytest.mark.parametrize(
    ("frequency", "min_gain_db", "max_gain_db"),
    [(100, -200, -35), (300, -4, -2), (1000, -0.1, 0.1), (3400, -4, -2), (5000, -200, -60)],
)
def test_filter_chunk_passes_only_the_telephone_band(frequency, min_gain_db, max_gain_db):
    tone = np.sin(2 * np.pi * frequency * np.arange(48000) / 48000)
    filtered = BandLimiter(48000).filter_chunk(tone, is_last=True)
    assert len(filtered) == 8000
    assert min_gain_db < 20 * np.log10(filtered[2000:6000].std() / tone.std()) < max_gain_db


@pytest.mark.parametrize("seed", range(5))
def test_filter_chunk_gives_the_same_output_for_any_chunk_sizes(seed):
    rng = np.random.default_rng(seed)
    samples = rng.normal(0, 0.1, 30000).astype(np.float32)
    chunks = np.split(samples, np.sort(rng.integers(30000, size=20)))
    limiter = BandLimiter(44100)
    outputs = [limiter.filter_chunk(chunk) for chunk in chunks]
    outputs.append(limiter.filter_chunk(samples[:0], is_last=True))
    expected = BandLimiter(44100).filter_chunk(samples, is_last=True)
    assert np.array_equal(np.concatenate(outputs), expected)
