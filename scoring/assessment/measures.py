"""Computes total duration, rate of speech, likelihood ratio and other timing predictors.

The first three are the measures TD, ROS and LR of Cucchiarini, Strik and Boves (2000).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from scoring.arrays import Floats
from scoring.audio.telephone import FRAMES_PER_SECOND
from scoring.decoding.alignment import Alignment
from scoring.decoding.decoder import Decoder
from scoring.decoding.graph import SEGMENTS_PER_UNIT
from scoring.language import NOISE, SILENCE

# Shorter gaps between words are not counted as pauses, because most are plosive closures.
_MIN_PAUSE_FRAMES = 15
# Up to this many frames of a pause between sentences are ignored, as native speakers pause there.
_SENTENCE_PAUSE_FRAMES = 120


@dataclass(frozen=True)
class Measures:
    """An utterance's measures, from which the regression predicts its ratings."""

    td: float
    """Total duration: the seconds from the first phone to the last."""
    ros: float
    """Rate of speech: phones per second of `td`, including repetitions."""
    lr: float
    """Likelihood ratio: forced minus free log-likelihood, in nats per frame of speech."""
    phone_count: int
    """The number of phones in the spoken words, excluding repetitions."""
    sentence_break_count: int
    predictors: dict[str, float]
    """Unstandardized predictor values, by their names in a regression file."""


def compute_measures(alignment: Alignment, log_likelihoods: Floats, decoder: Decoder) -> Measures:
    """Measure `alignment`, which was decoded from `log_likelihoods` (frames, segments)."""
    speech_frames, words = alignment.speech_frames, alignment.spoken_words
    speech = log_likelihoods[speech_frames]
    units = alignment.path.segments[speech_frames] // SEGMENTS_PER_UNIT
    forced = alignment.path.select_frame_scores(log_likelihoods)[speech_frames]
    free = decoder.recognize_phones(speech).select_frame_scores(speech)
    lr = float((forced - free).sum(dtype=np.float64) / np.count_nonzero(units != SILENCE))

    phone_count = len(alignment.scored_phones)
    durations = [phone.end - phone.start for word in words for phone in word.phones]
    gaps, sentence_break_count = _measure_gaps(alignment)
    pauses = [gap for gap in gaps if gap >= _MIN_PAUSE_FRAMES]
    frame_count = sum(word.end - word.start for word in words) + sum(gaps)
    noise_fraction = np.count_nonzero(units == NOISE) / len(units)
    td = len(speech) / FRAMES_PER_SECOND
    predictors = {
        "log_rate": math.log(phone_count * FRAMES_PER_SECOND / frame_count),
        "log_articulation": -float(np.log(np.array(durations) / FRAMES_PER_SECOND).mean()),
        "lr": lr,
        "omitted_share": 1 - alignment.coverage,
        "pause_share": sum(pauses) / frame_count,
        "pauses_per_word": len(pauses) / len(words),
        "extra_share": 1 - phone_count / len(durations) + noise_fraction,
    }
    return Measures(td, len(durations) / td, lr, phone_count, sentence_break_count, predictors)


def _measure_gaps(alignment: Alignment) -> tuple[Sequence[int], int]:
    """Return the frames between consecutive words, and the number of sentence breaks.

    The gap at a sentence break is reduced by up to `_SENTENCE_PAUSE_FRAMES`.
    """
    gaps, sentence_break_count = [], 0
    for left, right in pairwise(alignment.spoken_words):
        gap = right.start - left.end
        if right.index > left.index and alignment.is_sentence_end(left):
            gap = max(gap - _SENTENCE_PAUSE_FRAMES, 0)
            sentence_break_count += 1
        gaps.append(gap)
    return gaps, sentence_break_count
