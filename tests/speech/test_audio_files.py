"""Tests of audio file decoding: formats, corrupt files and channel mixing."""

import io
import wave
from fractions import Fraction

import av
import numpy as np
import pytest

from scoring.audio.io import read_chunks
from scoring.errors import InputError
from scoring.scorer import score_file
from scoring.text import pronounce


def encode_audio(samples, container_format, codec, rate, layout="mono"):
    file = io.BytesIO()
    with av.open(file, "w", container_format) as container:
        stream = container.add_stream(codec, rate=rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], "flt", "mono")
        frame.sample_rate, frame.pts, frame.time_base = 16000, 0, Fraction(1, 16000)
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def score_source(take, source):
    return score_file(source, pronounce(take.text, take.language), take.language, "take", "paper")


@pytest.mark.parametrize(
    "audio_format",
    [
        ("wav", "pcm_u8", 22050),
        ("wav", "pcm_s24le", 96000, "stereo"),
        ("wav", "pcm_s32le", 8000),
        ("wav", "pcm_f64le", 11025),
        ("wav", "pcm_alaw", 8000),
        ("flac", "flac", 44100, "stereo"),
        ("mp3", "libmp3lame", 44100),
        ("ipod", "aac", 44100),
        ("ogg", "libopus", 48000),
        ("webm", "libopus", 48000, "stereo"),
    ],
    ids=lambda audio_format: "-".join(map(str, audio_format)),
)
@pytest.mark.parametrize("name", ["take.wav", "take.mp3", "take"])
def test_score_file_detects_format_regardless_of_extension(takes, tmp_path, audio_format, name):
    take = takes["en-market"]
    (tmp_path / name).write_bytes(encode_audio(take.samples, *audio_format))
    result, expected = score_source(take, tmp_path / name), take.score_audio("paper")
    assert result.td == pytest.approx(expected.td, rel=0.03)
    assert result.op == pytest.approx(expected.op, abs=0.3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"Dear teacher,\n" * 100, "damaged, or is not"),
        (b"RIFF\x24\0\0\0WAVEfmt ", "damaged, or is not"),
        (encode_audio(np.zeros(100), "wav", "pcm_s16le", 16000)[:-200], "no samples"),
        (encode_audio(np.zeros(16000 * 400), "flac", "flac", 16000), "longer than 6 minutes"),
    ],
    ids=["empty", "text", "truncated header", "header only", "compressed and too long"],
)
def test_score_file_rejects_invalid_content_with_specific_message(takes, content, message):
    with pytest.raises(InputError, match=message):
        score_source(takes["nl-huis"], io.BytesIO(content))


def test_score_file_rejects_missing_file_and_directory(takes, tmp_path):
    with pytest.raises(InputError, match=r"Cannot open .*absent\.wav: No such file"):
        score_source(takes["nl-huis"], tmp_path / "absent.wav")
    with pytest.raises(InputError, match="Cannot open"):
        score_source(takes["nl-huis"], tmp_path)


def test_score_file_rejects_playlist_that_references_another_file(takes, tmp_path, monkeypatch):
    take = takes["nl-huis"]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.wav").write_bytes(take.path.read_bytes())
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(InputError, match="damaged, or is not"):
        score_source(take, tmp_path / "list.wav")


@pytest.mark.parametrize(
    "audio_format", [("wav", "pcm_s16le"), ("flac", "flac"), ("webm", "libopus")]
)
def test_score_file_raises_only_input_error_for_corrupted_files(takes, audio_format):
    take, rng = takes["nl-huis"], np.random.default_rng(0)
    original = np.frombuffer(encode_audio(take.samples, *audio_format, 16000), np.uint8)
    statuses = set()
    for _ in range(40):
        content = original[: rng.integers(len(original) // 2, len(original))].copy()
        content[rng.integers(rng.choice([60, 600, len(content)]), size=4)] = rng.integers(256)
        try:
            statuses.add(score_source(take, io.BytesIO(content.tobytes())).status)
        except InputError:
            statuses.add("error")
    assert "error" in statuses


LYRICS3_TAG = b"LYRICSBEGININD0000210LYR00011hello world000040LYRICS200" + b"TAG" + bytes(125)
MP3 = ("mp3", "libmp3lame", 44100)
ADTS = ("adts", "aac", 44100)


def decode_samples(content):
    return np.concatenate([samples for _, samples in read_chunks(io.BytesIO(content))])


def encode_wav(channels, rate=16000):
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((len(channels), 2, rate, 0, "NONE", ""))
        wav.writeframes((np.transpose(channels) * 32767).astype("<i2").tobytes())
    return file.getvalue()


def encode_streamable_m4a(samples, tmp_path):
    """Encode M4A with the moov atom before the audio, so that a truncated copy still opens."""
    path = tmp_path / "take.m4a"
    with (
        av.open(io.BytesIO(encode_audio(samples, "ipod", "aac", 44100))) as source,
        av.open(path, "w", options={"movflags": "faststart"}) as target,
    ):
        stream = target.add_stream_from_template(source.streams.audio[0])
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                target.mux(packet)
    return path.read_bytes()


def overwrite_middle(content, make_bytes):
    start, size = len(content) // 2, len(content) // 8
    return content[:start] + make_bytes(size) + content[start + size :]


def assert_scores_as_original(take, content):
    result, expected = score_source(take, io.BytesIO(content)), take.score_audio("paper")
    assert result.td == pytest.approx(expected.td, rel=0.03)
    assert result.op == pytest.approx(expected.op, abs=0.3)


@pytest.mark.parametrize("audio_format", [MP3, ADTS], ids=["mp3", "aac"])
@pytest.mark.parametrize(
    "trailer",
    [bytes(10_000), b"\xff" * 4096, LYRICS3_TAG, np.random.default_rng(0).bytes(20_000)],
    ids=["zero padding", "0xff padding", "Lyrics3 tag", "random bytes"],
)
def test_read_chunks_ignores_trailing_bytes(takes, audio_format, trailer):
    content = encode_audio(takes["en-market"].samples, *audio_format)
    expected = decode_samples(content)
    samples = decode_samples(content + trailer)
    assert len(samples) == pytest.approx(len(expected), abs=2 * 1152)
    assert np.array_equal(samples[: len(expected) - 1152], expected[:-1152])


@pytest.mark.parametrize("separator", [b"", LYRICS3_TAG, bytes(4096)], ids=["none", "tag", "zeros"])
@pytest.mark.parametrize(
    "second_format", [(44100,), (22050,), (32000, "stereo"), (48000, "stereo")], ids=str
)
def test_score_file_reads_both_concatenated_mp3s(takes, separator, second_format):
    take = takes["en-market"]
    padded = np.pad(take.samples, (0, 8160))
    first, second = (
        encode_audio(padded, *MP3),
        encode_audio(padded, "mp3", "libmp3lame", *second_format),
    )
    chunks = list(read_chunks(io.BytesIO(first + separator + second)))
    assert {rate for rate, _ in chunks} == {44100}
    seconds = sum(len(samples) for _, samples in chunks) / 44100
    assert seconds == pytest.approx(2 * len(padded) / 16000, abs=0.2)
    words = pronounce(f"{take.text} {take.text}", "en")
    result = score_file(io.BytesIO(first + separator + second), words, "en", "take", "paper")
    assert [word.status != "omitted" for word in result.words] == [True] * len(words)


def test_score_file_accepts_truncated_aac_and_m4a(takes, tmp_path):
    take = takes["en-market"]
    noise = np.random.default_rng(0).normal(size=16000) * 1e-4
    samples = np.append(take.samples, noise)
    for content in encode_audio(samples, *ADTS), encode_streamable_m4a(samples, tmp_path):
        for byte_count in 1000, 1100:
            assert_scores_as_original(take, content[:-byte_count])


@pytest.mark.parametrize("make_bytes", [bytes, np.random.default_rng(0).bytes], ids=["0", "random"])
@pytest.mark.parametrize(
    "audio_format",
    [MP3, ADTS, ("ipod", "aac", 44100), ("flac", "flac", 16000), ("ogg", "libopus", 48000)],
    ids=lambda audio_format: audio_format[0],
)
def test_read_chunks_rejects_audio_lost_in_the_middle(takes, audio_format, make_bytes):
    content = encode_audio(np.tile(takes["en-market"].samples, 2), *audio_format)
    with pytest.raises(InputError, match="damaged"):
        decode_samples(overwrite_middle(content, make_bytes))


def test_read_chunks_rejects_m4a_with_undecodable_second_half(takes, tmp_path):
    content = encode_streamable_m4a(takes["en-market"].samples, tmp_path)
    with pytest.raises(InputError, match="damaged"):
        decode_samples(content[: len(content) // 2].ljust(len(content), b"\0"))


@pytest.mark.parametrize("tag", [b"", LYRICS3_TAG], ids=["untagged", "tagged"])
def test_read_chunks_rejects_garbage_before_reading_all_of_it(tag):
    content = encode_audio(np.zeros(8000), *MP3) + tag + np.random.default_rng(0).bytes(20_000_000)
    file = io.BytesIO(content)
    with pytest.raises(InputError, match="damaged"):
        list(read_chunks(file))
    assert file.tell() < len(content) / 2


def test_read_chunks_limits_format_changes():
    pair = encode_audio(np.zeros(1600), *MP3) + encode_audio(np.zeros(1600), *MP3, "stereo")
    with pytest.raises(InputError, match="damaged"):
        decode_samples(pair * 150)


@pytest.mark.parametrize("gains", [(1, -1), (-0.9, 1), (1, -1, 1, -1)], ids=str)
def test_score_file_accepts_channels_in_opposite_phase(takes, gains):
    take = takes["en-market"]
    assert_scores_as_original(take, encode_wav(np.outer(gains, take.samples)))


def test_read_chunks_keeps_opposite_phase_onset_at_the_end_of_a_chunk():
    rng, onset = np.random.default_rng(0), 65_536 - 400
    signal = np.pad(rng.normal(size=30_000) * 0.1, (onset, 0))
    channels = np.outer((1, -1), signal) + rng.normal(size=(2, len(signal))) * 0.01
    assert decode_samples(encode_wav(channels))[onset:] == pytest.approx(signal[onset:], abs=0.05)


@pytest.mark.parametrize(
    "channel_type", ["identical", "silent", "delayed", "noise", "opposite offset"]
)
def test_read_chunks_averages_ordinary_stereo(takes, channel_type):
    left = takes["en-market"].samples / 2
    channels = {
        "identical": [left, left],
        "silent": [left, 0 * left],
        "delayed": [left, np.roll(left, 16)],
        "noise": [left, np.random.default_rng(0).normal(size=len(left)) * 0.05],
        "opposite offset": [left + 0.4, left - 0.4],
    }[channel_type]
    quantized = (np.array(channels) * 32767).astype("<i2").astype(np.float32) / 32768
    assert np.array_equal(decode_samples(encode_wav(channels)), quantized.mean(axis=0))
