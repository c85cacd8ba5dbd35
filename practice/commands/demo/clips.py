"""The demo's synthesised recordings."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

DEMO_DIRECTORY = Path(__file__).parent
LANGUAGE = "nl"


@dataclass(frozen=True)
class DemoClip:
    """A synthesised reading of `text`, in which the voice actually says `spoken_text`."""

    text: str
    spoken_text: str
    mispronounced_sound: str
    """The spelling of the mispronounced sound, such as "ui", or "" for a correct reading."""
    is_fluent: bool
    path: Path


def load_clips() -> list[DemoClip]:
    """Return a halting and a fluent clip for each variant of each text in recordings.toml."""
    texts = tomllib.loads((DEMO_DIRECTORY / "recordings.toml").read_text("utf-8"))["texts"]
    return [
        DemoClip(
            entry["text"], spoken_text, sound, pace == "fluent", _get_clip_path(number, sound, pace)
        )
        for number, entry in enumerate(texts, 1)
        for sound, spoken_text in {"": entry["text"], **entry["mispronunciations"]}.items()
        for pace in ("halting", "fluent")
    ]


def _get_clip_path(number: int, sound: str, pace: str) -> Path:
    return DEMO_DIRECTORY / "recordings" / f"{number}-{sound or 'right'}-{pace}.ogg"
