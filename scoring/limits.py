"""Limits on input, and the checks that enforce them."""

from scoring.errors import InputError

MAX_AUDIO_SECONDS = 360
MAX_CHANNELS = 8
MAX_TEXT_CHARACTERS = 5000
MIN_SAMPLE_RATE = 4000
MAX_SAMPLE_RATE = 384_000


def check_duration(seconds: float) -> None:
    if seconds > MAX_AUDIO_SECONDS:
        minutes = MAX_AUDIO_SECONDS // 60
        raise InputError(
            f"The recording is longer than {minutes} minutes.",
            code="audio_too_long",
            minutes=minutes,
        )


def check_sample_rate(sample_rate: int) -> None:
    if not MIN_SAMPLE_RATE <= sample_rate <= MAX_SAMPLE_RATE:
        raise InputError(
            f"The sample rate is {sample_rate} Hz. "
            f"It must be from {MIN_SAMPLE_RATE} to {MAX_SAMPLE_RATE} Hz.",
            code="sample_rate_out_of_range",
            rate=sample_rate,
            low=MIN_SAMPLE_RATE,
            high=MAX_SAMPLE_RATE,
        )


def check_channel_count(channel_count: int) -> None:
    if channel_count > MAX_CHANNELS:
        raise InputError(
            f"The audio has more than {MAX_CHANNELS} channels.",
            code="too_many_channels",
            channels=MAX_CHANNELS,
        )
