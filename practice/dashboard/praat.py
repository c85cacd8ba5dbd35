"""Exports a take as a WAV file with a Praat TextGrid."""

import io
import tempfile
import wave
import zipfile
from collections.abc import Iterable
from pathlib import Path

from praatio.textgrid import IntervalTier, Textgrid
from praatio.utilities.constants import Interval

from practice.takes.models import Take
from practice.takes.results import enumerate_phones, get_reviewed_result
from scoring.result import PhoneDict, WordDict

type _LabelledSegment = tuple[WordDict | PhoneDict, str]


def build_praat_archive(take: Take, stem: str) -> bytes:
    """Return a ZIP file with `stem`.wav and `stem`.TextGrid, which Praat pairs by name."""
    with take.recording.open("rb") as file:
        audio = file.read()
    with wave.open(io.BytesIO(audio)) as wav:
        duration_seconds = wav.getnframes() / wav.getframerate()
    buffer = io.BytesIO()
    with tempfile.TemporaryDirectory() as directory, zipfile.ZipFile(buffer, "w") as zip_file:
        path = Path(directory, f"{stem}.TextGrid")
        _build_textgrid(take, duration_seconds).save(
            str(path), "long_textgrid", includeBlankSpaces=True
        )
        zip_file.writestr(path.name, path.read_bytes())
        zip_file.writestr(f"{stem}.wav", audio)
    return buffer.getvalue()


def _build_textgrid(take: Take, duration_seconds: float) -> Textgrid:
    phones = [phone for _, _, phone in enumerate_phones(take.result)]
    reviewed_phones = enumerate_phones(get_reviewed_result(take))
    overruled = [phone for _, _, phone in reviewed_phones if phone.get("overruled")]
    words = take.result.get("words", []) if take.result else []
    tiers: dict[str, list[_LabelledSegment]] = {
        "words": [(word, word["text"]) for word in words],
        "phones": [(phone, phone["phone"]) for phone in phones],
        "hardop": [(phone, _format_phone_label(phone)) for phone in phones],
        "teacher": [(phone, _format_phone_label(phone)) for phone in overruled],
    }
    textgrid = Textgrid(0, duration_seconds)
    for name, labelled_segments in tiers.items():
        textgrid.addTier(
            IntervalTier(
                name, _build_intervals(labelled_segments, duration_seconds), 0, duration_seconds
            )
        )
    return textgrid


def _build_intervals(
    labelled_segments: Iterable[_LabelledSegment], duration_seconds: float
) -> list[Interval]:
    """Convert words or phones to intervals. Praat rejects empty and overlapping intervals.

    Omitted segments are therefore dropped, and a start is clipped to the previous end.
    """
    intervals, previous_end = [], 0.0
    for segment, label in labelled_segments:
        if segment["start"] is not None and segment["end"] is not None:
            start, end = max(segment["start"], previous_end), min(segment["end"], duration_seconds)
            if start < end:
                intervals.append(Interval(start, end, label))
                previous_end = end
    return intervals


def _format_phone_label(phone: PhoneDict) -> str:
    if phone["flagged"]:
        return f"wrong: {phone['heard']}" if phone["heard"] else "wrong"
    return "ok" if phone["judged"] else "not checked"
