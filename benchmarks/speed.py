"""Compares the speed of Hardop and PocketSphinx on one core, from 16 kHz WAV file to result."""

import json
import os
import tempfile
import time
import wave
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pocketsphinx import Decoder, get_model_path

from benchmarks.utterances import (
    ENGLISH_NATIVES,
    LEARNERS,
    SAMPLE_RATE,
    load_dev_utterances,
    parse_arguments,
    write_audio,
)
from scoring.scorer import score_file, warm_up_models
from scoring.text import pronounce


class PocketSphinx:
    """Runs forced alignment and phone recognition in PocketSphinx, as a speed baseline."""

    def __init__(self) -> None:
        self.aligner = Decoder(samprate=SAMPLE_RATE, bestpath=False, lm=None, loglevel="FATAL")
        self.recognizer = Decoder(
            samprate=SAMPLE_RATE,
            lm=None,
            allphone=get_model_path("en-us/en-us-phone.lm.bin"),
            beam=1e-20,
            pbeam=1e-20,
            lw=2.0,
            loglevel="FATAL",
        )

    def has_all_words(self, text: str) -> bool:
        return all(self.aligner.lookup_word(word) for word in self.split_words(text))

    @staticmethod
    def split_words(text: str) -> list[str]:
        return [word.strip('.,;:!?"“”') for word in text.lower().split()]

    def __call__(self, path: Path, text: str) -> bool:
        with wave.open(str(path)) as file:
            audio = file.readframes(file.getnframes())
        try:
            self.aligner.set_align_text(" ".join(self.split_words(text)))
            self.decode_audio(self.aligner, audio)
            self.aligner.set_alignment()
            self.decode_audio(self.aligner, audio)
        except RuntimeError:
            return False
        aligned = list(self.aligner.get_alignment().phones())
        self.decode_audio(self.recognizer, audio)
        return bool(aligned and list(self.recognizer.seg()))

    @staticmethod
    def decode_audio(decoder: Decoder, audio: bytes) -> None:
        decoder.start_utt()
        try:
            decoder.process_raw(audio, full_utt=True)
        finally:
            decoder.end_utt()


def score_with_hardop(model: str, path: Path, text: str) -> bool:
    result = score_file(path, pronounce(text, "en"), "en", path.stem, model)
    json.dumps(result.to_dict())
    return result.status == "scored"


def time_system(system: Callable[[Path, str], bool], files: dict[Path, str]) -> dict[Path, float]:
    """Run `system` once on each file, and return the seconds for each file that succeeded."""
    seconds = {}
    for path, text in files.items():
        start = time.perf_counter()
        if system(path, text):
            seconds[path] = time.perf_counter() - start
    return seconds


def main() -> None:
    args = parse_arguments(__doc__)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    sphinx = PocketSphinx()
    warm_up_models(args.model)
    for corpus in (LEARNERS, ENGLISH_NATIVES):
        with tempfile.TemporaryDirectory() as directory:
            utterances = {
                Path(directory, f"{utterance.row['id']}.wav"): utterance
                for utterance in load_dev_utterances(args, corpus)
                if sphinx.has_all_words(utterance.text)
            }
            for path, utterance in utterances.items():
                write_audio(path, utterance.samples, "pcm_s16le")
            files = {path: utterance.text for path, utterance in utterances.items()}
            hardop_seconds, sphinx_seconds = (
                time_system(partial(score_with_hardop, args.model), files),
                time_system(sphinx, files),
            )
        common_paths = hardop_seconds.keys() & sphinx_seconds.keys()
        audio = sum(len(utterances[path].samples) for path in common_paths) / SAMPLE_RATE
        hardop_speed, sphinx_speed = (
            audio / sum(seconds[path] for path in common_paths)
            for seconds in (hardop_seconds, sphinx_seconds)
        )
        print(
            f"{corpus}: {len(common_paths)} files that both finish, {audio:.0f} s. "
            f"Times real time: {args.model} {hardop_speed:.0f}, "
            f"PocketSphinx {sphinx_speed:.1f}. Ratio {hardop_speed / sphinx_speed:.1f}"
        )


if __name__ == "__main__":
    main()
