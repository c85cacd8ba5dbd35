"""Regenerate the demo's recordings with espeak-ng: `python -m tools.synthesize_demo_recordings`."""

import av
import numpy as np

from practice.commands.demo.clips import LANGUAGE, DemoClip, load_clips
from scoring.training.synthesis import synthesize_speech

SAMPLE_RATE = 16_000


def synthesize_clip(clip: DemoClip) -> np.ndarray:
    words = clip.spoken_text.split()
    phrases = [words] if clip.is_fluent else [words[:2], words[2:]]
    speed = 165 if clip.is_fluent else 115
    pause = np.zeros(int(0.25 * SAMPLE_RATE), np.float32)
    parts = [
        synthesize_speech(" ".join(phrase), LANGUAGE, SAMPLE_RATE, words_per_minute=speed)
        for phrase in phrases
    ]
    return np.concatenate([piece for part in parts for piece in (pause, part)]).astype(np.float32)


def main() -> None:
    for clip in load_clips():
        clip.path.parent.mkdir(exist_ok=True)
        with av.open(str(clip.path), "w") as container:
            stream = container.add_stream(
                "libopus", rate=SAMPLE_RATE, layout="mono", bit_rate=24_000
            )
            frame = av.AudioFrame.from_ndarray(synthesize_clip(clip)[None], "flt", "mono")
            frame.sample_rate = SAMPLE_RATE
            container.mux([*stream.encode(frame), *stream.encode(None)])


if __name__ == "__main__":
    main()
