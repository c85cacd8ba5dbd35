"""Detects regional accents among the speakers who contribute much of a language's audio.

If one of four training speakers says ɛi as eː, the model learns to accept that substitution from
every learner, although far fewer than a quarter of native speakers make it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.decoding.graph import SEGMENTS_PER_UNIT
from scoring.language import FIRST_PHONE, load_language
from scoring.training.corpus import Recording, Speaker
from scoring.training.neural.labels import UNLABELED, FrameLabels

_MIN_RECORDING_FRACTION = 0.1
_MIN_SPEAKERS = 3
_MIN_FRAMES_PER_UNIT = 500
_MAX_EXCESS_ERROR_RATE = 0.2
_MIN_SHIFTED_UNITS = 2

Accents = Mapping[Speaker, list[int]]
"""For each speaker with a regional accent, the unit indices of the accented phones."""


def detect_regional_accents(
    labels: FrameLabels, compute_held_out_scores: Callable[[Recording], Floats]
) -> Accents:
    """Return the phones that each speaker with a large share of the audio says with an accent.

    A speaker has an accent if several phones have an unusually high frame error rate.
    `compute_held_out_scores` returns the logits (frames, segments) of a recognizer that was not
    trained on the recording's speaker.
    """
    shifted: dict[Speaker, list[int]] = {}
    for code, speakers in _group_major_speakers(labels).items():
        if len(speakers) >= _MIN_SPEAKERS:
            unit_count = len(load_language(code).units)
            error_rates = [
                _compute_error_rates(recordings, labels, compute_held_out_scores, unit_count)
                for recordings in speakers.values()
            ]
            shifted |= dict(zip(speakers, _find_shifted_units(np.array(error_rates)), strict=True))
    return {s: units for s, units in shifted.items() if len(units) >= _MIN_SHIFTED_UNITS}


def mask_accented_frames(labels: FrameLabels, accents: Accents) -> FrameLabels:
    """Return `labels` with `UNLABELED` on each phone that its speaker says with an accent."""
    return {
        r: np.where(
            np.isin(segments // SEGMENTS_PER_UNIT, accents.get(r.speaker, [])), UNLABELED, segments
        )
        for r, segments in labels.items()
    }


def _find_shifted_units(error_rates: Floats) -> list[list[int]]:
    """Return, per speaker, the units (phones) with an unusually high frame error rate.

    `error_rates` has shape (speakers, units), with NaN where a rate is unknown.
    """
    rates = np.ma.masked_invalid(error_rates)
    # Remove the effects of recording quality and phone difficulty from the error rates, by
    # subtracting each speaker's median and then each unit's median.
    excess = rates - np.ma.median(rates, axis=1, keepdims=True)
    excess -= np.ma.median(excess, axis=0)
    return [np.flatnonzero(row > _MAX_EXCESS_ERROR_RATE).tolist() for row in excess.filled(0)]


def _group_major_speakers(
    recordings: Iterable[Recording],
) -> dict[str, dict[Speaker, list[Recording]]]:
    """Group `recordings` by language and speaker, omitting generated recordings.

    Speakers with less than `_MIN_RECORDING_FRACTION` of a language's recordings are omitted too.
    """
    groups: dict[str, dict[Speaker, list[Recording]]] = defaultdict(lambda: defaultdict(list))
    for recording in recordings:
        if not recording.is_generated:
            groups[recording.row.language][recording.speaker].append(recording)
    return {
        code: {
            speaker: group
            for speaker, group in speakers.items()
            if len(group) >= _MIN_RECORDING_FRACTION * sum(map(len, speakers.values()))
        }
        for code, speakers in groups.items()
    }


def _compute_error_rates(
    recordings: list[Recording],
    labels: Mapping[Recording, Ints],
    compute_scores: Callable[[Recording], Floats],
    unit_count: int,
) -> Floats:
    """Return each unit's frame error rate, of shape (unit_count,); NaN if it has too few frames."""
    expected = np.concatenate([labels[r] for r in recordings]) // SEGMENTS_PER_UNIT
    predicted = (
        np.concatenate([compute_scores(r).argmax(axis=1) for r in recordings]) // SEGMENTS_PER_UNIT
    )
    is_phone = expected >= FIRST_PHONE
    frame_counts = np.bincount(expected[is_phone], minlength=unit_count)
    error_counts = np.bincount(expected[is_phone & (expected != predicted)], minlength=unit_count)
    return error_counts / np.where(frame_counts >= _MIN_FRAMES_PER_UNIT, frame_counts, np.nan)
