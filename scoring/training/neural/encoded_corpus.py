"""Runs the frozen encoder once on all recordings and augmented copies, and caches the output."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from scoring.arrays import Floats
from scoring.audio.telephone import FRAME_SAMPLES
from scoring.errors import InputError
from scoring.models.neural.network import OnnxNetwork
from scoring.streaming.inference import WINDOW_SAMPLES
from scoring.training.augmentation import TimeMapping, augment_recording
from scoring.training.corpus import Recording, apply_telephone_channel
from scoring.training.neural.encoder import STATE_SIZE, create_log_mel_extractor


@dataclass(frozen=True, eq=False)
class Clip:
    """A recording, or one augmented copy of it, whose encoder states are cached."""

    recording: Recording
    copy_index: int
    """0 for the original recording; augmented copies count from 1."""
    time_mapping: TimeMapping
    state_range: slice
    """The clip's rows in `EncodedCorpus.states`."""

    @property
    def language(self) -> str:
        return self.recording.row.language

    @property
    def is_augmented(self) -> bool:
        return self.copy_index > 0

    @property
    def frame_count(self) -> int:
        """The clip's length in 10 ms frames. Each row of encoder output covers two frames."""
        return 2 * (self.state_range.stop - self.state_range.start)


@dataclass(frozen=True)
class EncodedCorpus:
    clips: list[Clip]
    states: Floats
    """The encoder output of all clips: (20 ms steps, STATE_SIZE), float16, memory-mapped."""

    @property
    def original_clips(self) -> dict[Recording, Clip]:
        """The unaugmented clip of each recording."""
        return {clip.recording: clip for clip in self.clips if not clip.is_augmented}

    def read_states(self, clip: Clip) -> Floats:
        """Return the encoder output of `clip` as float32, of shape (20 ms steps, STATE_SIZE)."""
        return self.states[clip.state_range].astype(np.float32)


def encode_corpus(
    recordings: Sequence[Recording],
    copy_counts: Sequence[int],
    encoder_path: Path,
    checkpoint_directory: Path,
) -> EncodedCorpus:
    """Encode each of `recordings` and its number of augmented copies from `copy_counts`.

    States already cached in `checkpoint_directory` are reused, or refused with InputError if the
    recordings' lengths differ. Audio longer than the encoder's window is omitted.
    """
    index_path = checkpoint_directory / "clips.json"
    states_path = checkpoint_directory / "clips.f16"
    if not index_path.exists():
        index = _write_states(recordings, copy_counts, encoder_path, states_path)
        index_path.write_text(json.dumps(index))
    index = json.loads(index_path.read_text())
    cached_lengths = {i: end - start for i, copy_index, _, _, start, end in index if not copy_index}
    expected_lengths = {
        i: (len(recording.samples) // FRAME_SAMPLES + 1) // 2
        for i, recording in enumerate(recordings)
        if len(recording.samples) <= WINDOW_SAMPLES
    }
    if cached_lengths != expected_lengths:
        raise InputError(f"{checkpoint_directory} was made from other recordings. Delete it.")
    clips = [
        Clip(recordings[i], copy_index, TimeMapping(delay_frames, ratio), slice(start, end))
        for i, copy_index, delay_frames, ratio, start, end in index
    ]
    states = np.asarray(np.memmap(states_path, np.float16, "r")).reshape(-1, STATE_SIZE)
    return EncodedCorpus(clips, states)


def _write_states(
    recordings: Sequence[Recording],
    copy_counts: Sequence[int],
    encoder_path: Path,
    states_path: Path,
) -> list[list]:
    """Write all clips' encoder states to `states_path`, and return an index entry for each clip.

    An entry is [recording index, copy index, delay in frames, duration ratio, start row, end row].
    """
    encoder, extract_log_mel = OnnxNetwork(encoder_path), create_log_mel_extractor()
    babble_sources = [recording for recording in recordings if not recording.is_generated]

    def encode_clip(job: tuple[int, int]) -> tuple[Floats | None, TimeMapping]:
        recording_index, copy_index = job
        recording = recordings[recording_index]
        if copy_index:
            rng = np.random.default_rng(job)
            samples, mapping = augment_recording(recording, babble_sources, rng)
        else:
            samples, mapping = apply_telephone_channel(recording.samples), TimeMapping()
        if len(samples) > WINDOW_SAMPLES:
            return None, mapping
        return encoder(extract_log_mel(samples))[0].astype(np.float16), mapping

    jobs = [
        (recording_index, copy_index)
        for copy_index in range(max(copy_counts) + 1)
        for recording_index, copy_count in enumerate(copy_counts)
        if copy_index <= copy_count
    ]
    index, start = [], 0
    with states_path.open("wb") as file, ThreadPoolExecutor(os.cpu_count()) as pool:
        results = tqdm(pool.map(encode_clip, jobs), "Encoding", len(jobs), disable=None)
        for job, (states, mapping) in zip(jobs, results, strict=True):
            if states is not None:
                file.write(states.tobytes())
                end = start + len(states)
                index.append([*job, mapping.delay_frames, mapping.duration_ratio, start, end])
                start = end
    return index
