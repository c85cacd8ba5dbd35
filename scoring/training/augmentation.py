"""Audio augmentation: speed and tempo perturbation, filtering, reverberation and noise.

Audio arrays have shape (samples,), at 8 kHz unless the function takes a `rate` in Hz.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import av
import av.filter
import numpy as np
import soxr
from scipy.signal import fftconvolve

from scoring.arrays import Floats, Ints
from scoring.audio.telephone import FRAME_SAMPLES, SAMPLE_RATE
from scoring.decoding.graph import SEGMENTS_PER_UNIT
from scoring.language import SILENCE
from scoring.training.corpus import Recording, apply_telephone_channel

_MIDDLE_SILENCE_SEGMENT = SILENCE * SEGMENTS_PER_UNIT + 1
_FADE_SECONDS = 0.02


@dataclass(frozen=True)
class TimeMapping:
    """The linear mapping from a recording's frame indices to those of its augmented copy."""

    delay_frames: int = 0
    """The number of 10 ms frames of padding at the start of the copy."""
    duration_ratio: float = 1.0
    """The copy's duration, without padding, divided by the original's."""

    def map_labels(self, labels: Ints, frame_count: int) -> Ints:
        """Map the original's frame `labels` to the copy's (frame_count,). Padding is silence."""
        centers = np.arange(frame_count) - self.delay_frames + 0.5
        source = np.floor(centers / self.duration_ratio).astype(int)
        in_range = (source >= 0) & (source < len(labels))
        return np.where(in_range, labels[source.clip(0, len(labels) - 1)], _MIDDLE_SILENCE_SEGMENT)


def change_tempo(samples: Floats, rate: int, factor: float) -> Floats:
    """Return `samples` played `factor` times as fast, with the pitch unchanged."""
    graph = av.filter.Graph()
    source = graph.add_abuffer(
        sample_rate=rate, format="flt", layout="mono", time_base=Fraction(1, rate)
    )
    graph.link_nodes(source, graph.add("atempo", str(factor)), graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], "flt", "mono")
    frame.sample_rate, frame.pts = rate, 0
    graph.push(frame)
    graph.push(None)
    chunks: list[Floats] = []
    while True:
        try:
            output_frame = graph.pull()
        except EOFError:
            return np.concatenate(chunks)
        assert isinstance(output_frame, av.AudioFrame)
        chunks.append(output_frame.to_ndarray()[0])


def extract_excerpt(samples: Floats, rate: int, start: float, end: float) -> Floats:
    """Return the audio from `start` to `end` seconds, plus a fade and 0.1 s of zeros per side."""
    time = np.arange(len(samples)) / rate
    gain = np.interp(time, [start - _FADE_SECONDS, start, end, end + _FADE_SECONDS], [0, 1, 1, 0])
    return np.pad((samples * gain)[gain > 0], rate // 10).astype(np.float32)


def measure_speech_rms(samples: Floats) -> float:
    """Return the RMS amplitude of the frames whose power is within 25 dB of the loudest frame."""
    sample_count = len(samples) // FRAME_SAMPLES * FRAME_SAMPLES
    powers = (samples[:sample_count].reshape(-1, FRAME_SAMPLES) ** 2).mean(axis=1)
    return float(np.sqrt(powers[powers >= powers.max() / 316].mean())) + 1e-9


def generate_babble(
    sources: Sequence[Floats], sample_count: int, rng: np.random.Generator
) -> Floats:
    """Mix three to seven of the speech `sources`, at equal RMS, into (sample_count,) of babble."""
    mix = np.zeros(sample_count, np.float32)
    for index in rng.integers(len(sources), size=rng.integers(3, 8)):
        samples = sources[index]
        looped = np.resize(np.roll(samples, rng.integers(len(samples))), sample_count)
        mix += looped / measure_speech_rms(samples)
    return mix


def add_noise(samples: Floats, noise: Floats, snr_db: float) -> Floats:
    """Add `noise`, of the same shape as `samples`, at a signal-to-noise ratio of `snr_db`."""
    gain = measure_speech_rms(samples) / (float(noise.std()) + 1e-9) * 10 ** (-snr_db / 20)
    return samples + gain * noise


def apply_random_filter(samples: Floats, deviation_db: float, rng: np.random.Generator) -> Floats:
    """Filter `samples` with a smooth frequency response, whose gains vary by `deviation_db`."""
    knots = rng.normal(0, deviation_db, 7) + np.linspace(-1, 1, 7) * rng.normal(0, deviation_db)
    response = 10 ** (np.interp(np.linspace(0, 6, 33), np.arange(7), knots) / 20)
    return fftconvolve(samples, np.fft.fftshift(np.fft.irfft(response)) * np.hanning(64), "same")


def add_reverberation(samples: Floats, rng: np.random.Generator) -> Floats:
    """Convolve `samples` with a random room impulse response, with an RT60 of 0.15 to 0.7 s."""
    length = int(rng.uniform(0.15, 0.7) * SAMPLE_RATE)
    response = rng.normal(size=length) * 10 ** (-3 * np.arange(length) / length)
    response[: rng.integers(8, 80)] = 0
    response *= 10 ** (-rng.uniform(0, 15) / 20) / np.linalg.norm(response)
    response[0] = 1
    return fftconvolve(samples, response)[: len(samples)]


def generate_noise_event(sample_count: int, rng: np.random.Generator) -> Floats:
    """Return (sample_count,) at unit RMS: a decaying burst like a cough or a knock, or a hum."""
    time = np.arange(sample_count) / sample_count
    if rng.random() < 0.7:
        event: Floats = rng.normal(size=sample_count) * np.exp(-time * rng.uniform(1, 12))
    else:
        pitch = rng.uniform(90, 300) * (1 + rng.uniform(-0.3, 0.3) * time)
        phase = 2 * np.pi * pitch.cumsum() / SAMPLE_RATE
        event = sum(np.sin(k * phase) / k**2 for k in range(1, 10)) * np.sin(np.pi * time) ** 0.5
    event = apply_random_filter(event, 8, rng)
    return event / event.std()


def generate_non_speech(rng: np.random.Generator) -> Floats:
    """Return one to five noise events, with pauses between them, over faint white noise."""
    lengths = rng.integers(1500, 14000, rng.integers(1, 6))
    events = np.concatenate(
        [np.pad(generate_noise_event(length, rng), rng.integers(1500)) for length in lengths]
    )
    return (events + rng.normal(0, 10 ** rng.uniform(-3, -1.3), len(events))) / 20


def augment_recording(
    recording: Recording, babble_sources: Sequence[Recording], rng: np.random.Generator
) -> tuple[Floats, TimeMapping]:
    """Return a randomly augmented copy of `recording`, after the telephone channel, and its timing.

    Any babble noise in the copy is mixed from `babble_sources`.
    """
    samples = recording.samples
    # Choose the maximum speed-up by speaker. Speeding up raises the formants, so the maximum is
    # lower for women and children, whose formants are already high.
    is_child = int(recording.row["age"] or 99) < 16
    max_speed = 1.04 if is_child else 1.15 if recording.row["sex"] == "f" else 1.22
    samples = soxr.resample(samples, SAMPLE_RATE * rng.uniform(0.87, max_speed), SAMPLE_RATE)
    if rng.random() < 0.5:
        samples = change_tempo(
            samples, SAMPLE_RATE, round(float(np.exp(rng.uniform(-0.4, 0.3))), 3)
        )
    duration_ratio = len(samples) / len(recording.samples)

    delay_frames, tail_frames = rng.integers(0, 60, 2)
    samples = np.pad(samples, (delay_frames * FRAME_SAMPLES, tail_frames * FRAME_SAMPLES))
    samples = apply_random_filter(samples, 4, rng)
    speech_rms = measure_speech_rms(samples)
    tail_start = len(samples) - tail_frames * FRAME_SAMPLES
    for start, frame_count in ((0, delay_frames), (tail_start, tail_frames)):
        if frame_count > 15 and rng.random() < 0.15:
            event = generate_noise_event((frame_count - 5) * FRAME_SAMPLES, rng)
            samples[start : start + len(event)] += event * speech_rms * 10 ** rng.uniform(-1, 0.1)
    if rng.random() < 0.4:
        samples = add_reverberation(samples, rng)
    if rng.random() < 0.3:
        babble = generate_babble([source.samples for source in babble_sources], len(samples), rng)
        samples = add_noise(samples, babble, rng.uniform(11, 28))
    if rng.random() < 0.7:
        noise = apply_random_filter(rng.normal(size=len(samples)), 7, rng)
        samples = add_noise(samples, noise, rng.uniform(12, 45))
    if rng.random() < 0.2:
        leading_frames, trailing_frames = rng.integers(0, 200, 2)
        samples = np.pad(samples, (leading_frames * FRAME_SAMPLES, trailing_frames * FRAME_SAMPLES))
        delay_frames += leading_frames
    return apply_telephone_channel(samples), TimeMapping(int(delay_frames), duration_ratio)
