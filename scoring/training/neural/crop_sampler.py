"""Samples the phone recognizer's training batches: short random crops of labeled encoder output."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from scoring.arrays import Floats, Ints
from scoring.decoding.graph import SEGMENTS_PER_UNIT
from scoring.language import FIRST_PHONE
from scoring.training.corpus import Speaker
from scoring.training.neural.encoded_corpus import Clip, EncodedCorpus
from scoring.training.neural.encoder import STATE_SIZE
from scoring.training.neural.labels import UNLABELED, FrameLabels

_STATES_PER_CROP = 32
_BATCH_SIZE = 72
# The probability that a training crop is sped up by skipping encoder output vectors, and the
# maximum relative speed-up. Users speak faster than the speakers in the training corpus.
_SPEEDUP_PROBABILITY, _MAX_SPEEDUP = 0.6, 0.4
_SILENCE_WEIGHT = 0.25
_MAX_SPEAKER_WEIGHT = 3
_MIN_STATES_FOR_SPEAKER_OFFSET = 60


class CropBatch(NamedTuple):
    states: Tensor
    """The encoder output, of shape (crops, 20 ms steps, STATE_SIZE)."""
    targets: Tensor
    """Each 10 ms frame's multilingual HMM segment index, or `UNLABELED`: (crops, frames)."""
    language_indices: Ints
    """Each 10 ms frame's language index: (crops, frames)."""


class CropSampler:
    """Samples short excerpts (crops) of the labeled `clips`, equally often for each language.

    To vary the voice, each crop has a random fraction of its own speaker offset subtracted, and
    that of a random clip added. A clip's speaker offset is its mean encoder output during speech,
    minus the mean for its language.
    """

    def __init__(
        self,
        corpus: EncodedCorpus,
        clips: Sequence[Clip],
        labels: FrameLabels,
        shared_segments: Mapping[str, Ints],
        seed: int,
    ) -> None:
        """Index `clips`. `shared_segments` maps each language's HMM segments to shared indices."""
        clips = [clip for clip in clips if clip.recording in labels]
        self._states = corpus.states
        self._rng = np.random.default_rng(seed)
        self._targets = np.full((len(corpus.states), 2), UNLABELED)
        self._language_indices = np.zeros(len(corpus.states), int)
        self._clip_indices = np.zeros(len(corpus.states), int)
        self._speaker_offsets = np.zeros((len(clips), STATE_SIZE), np.float32)
        weights = np.zeros(len(corpus.states))
        for index, (clip, weight) in enumerate(zip(clips, _weight_clips(clips), strict=True)):
            rows = clip.state_range
            frame_labels = clip.time_mapping.map_labels(labels[clip.recording], clip.frame_count)
            pairs = frame_labels.reshape(-1, 2)
            shared_pairs = shared_segments[clip.language][pairs]
            self._targets[rows] = np.where(pairs < 0, UNLABELED, shared_pairs)
            self._language_indices[rows] = list(shared_segments).index(clip.language)
            self._clip_indices[rows] = index
            is_speech = pairs[:, 0] >= FIRST_PHONE * SEGMENTS_PER_UNIT
            weights[rows] = weight * np.where(is_speech, 1, _SILENCE_WEIGHT * (pairs[:, 0] >= 0))
            if is_speech.sum() >= _MIN_STATES_FOR_SPEAKER_OFFSET:
                sample = self._states[rows][np.flatnonzero(is_speech)[::3]]
                self._speaker_offsets[index] = torch.from_numpy(sample).float().mean(0)
        has_offset = self._speaker_offsets.any(axis=1)
        codes = np.array([clip.language for clip in clips])
        for index, code in enumerate(shared_segments):
            in_language = self._language_indices == index
            weights[in_language] /= weights[in_language].sum() or 1
            if (selected := has_offset & (codes == code)).any():
                self._speaker_offsets[selected] -= self._speaker_offsets[selected].mean(axis=0)
        self._cumulative_weights = weights.cumsum()
        # Weight each clip by the inverse of its speaker's clip count, so that voice augmentation
        # draws every speaker's offset equally often.
        clip_counts = Counter(clip.recording.speaker for clip in clips)
        offset_weights = np.array([1 / clip_counts[clip.recording.speaker] for clip in clips])
        offset_weights *= has_offset + 1e-9
        self._offset_probabilities = offset_weights / offset_weights.sum()

    def sample_batch(self) -> CropBatch:
        rng, cumulative, offsets = self._rng, self._cumulative_weights, self._speaker_offsets
        centers = cumulative.searchsorted(rng.random(_BATCH_SIZE) * cumulative[-1])
        speedups = rng.uniform(0, _MAX_SPEEDUP, _BATCH_SIZE)
        speedups *= rng.random(_BATCH_SIZE) < _SPEEDUP_PROBABILITY
        steps = np.outer(1 + speedups, np.arange(_STATES_PER_CROP) - _STATES_PER_CROP // 2)
        rows = (centers[:, None] + steps.round().astype(int)).clip(0, len(self._states) - 1)
        added = offsets[rng.choice(len(offsets), _BATCH_SIZE, p=self._offset_probabilities)]
        removed = offsets[self._clip_indices[centers]] * rng.random((_BATCH_SIZE, 1), np.float32)
        states = torch.from_numpy(self._states[rows]).float()
        return CropBatch(
            states + torch.from_numpy(added - removed)[:, None],
            torch.from_numpy(self._targets[rows]).flatten(1),
            self._language_indices[rows].repeat(2, axis=1),
        )


def _weight_clips(clips: Sequence[Clip]) -> Floats:
    """Return sampling weights (clips,) that favor speakers with little audio in their language.

    Otherwise the accent of the speaker with the most audio would dominate training.
    """
    frame_counts: Counter[Speaker] = Counter()
    max_frame_counts: Counter[str] = Counter()
    for clip in clips:
        speaker, code = clip.recording.speaker, clip.language
        frame_counts[speaker] += clip.frame_count
        max_frame_counts[code] = max(max_frame_counts[code], frame_counts[speaker])
    ratios = [max_frame_counts[c.language] / frame_counts[c.recording.speaker] for c in clips]
    is_synthetic = [clip.recording.origin == "synthesis" for clip in clips]
    return np.where(is_synthetic, 1, np.minimum(ratios, _MAX_SPEAKER_WEIGHT))
