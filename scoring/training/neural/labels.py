"""Creates the phone recognizer's frame labels by forced alignment."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

import numpy as np
from tqdm import tqdm

from scoring.arrays import Floats, Ints
from scoring.decoding.decoder import Decoder
from scoring.training.corpus import Recording

UNLABELED = -1
"""The label of a frame that is excluded from the training loss."""
# Frames of phones with an expert rating (0 to 2) below this value stay unlabeled, so that the
# recognizer does not learn mispronunciations as correct.
_MIN_PHONE_RATING = 1.8
# The fraction of unrated recordings dropped for the worst alignment scores (usually a wrong text).
_DISCARDED_FRACTION = 0.05

FrameLabels = Mapping[Recording, Ints]
"""For each recording, (frames,) segment indices in its language's numbering, or `UNLABELED`."""


def label_frames(
    recordings: Iterable[Recording],
    compute_scores: Callable[[Recording], Floats],
    decoders: Mapping[str, Decoder],
) -> FrameLabels:
    """Force-align `recordings`, omitting those that fail to align and the worst unrated ones.

    `compute_scores` returns log-likelihoods (frames, segments). `decoders` holds the decoder
    for each language code.
    """
    labels = {}
    # Group the alignment costs by language and by `Recording.origin` (real, synthesized or
    # excerpted audio). Costs are not comparable between groups, so the worst-aligned recordings are
    # discarded within each group.
    costs: dict[tuple[str, str], dict[Recording, float]] = defaultdict(dict)
    for recording in tqdm(recordings, desc="Aligning", disable=None, leave=False):
        code, scores = recording.row.language, compute_scores(recording)
        alignment = decoders[code].align_words(recording.words, scores, strict=True)
        if alignment is None or alignment.coverage < 1:
            continue
        labels[recording] = alignment.path.segments.copy()
        if recording.is_rated:
            for phone, rating in zip(alignment.scored_phones, recording.phone_ratings, strict=True):
                if rating < _MIN_PHONE_RATING:
                    labels[recording][phone.start : phone.end] = UNLABELED
        else:
            costs[code, recording.origin][recording] = alignment.compute_mean_cost(scores)
    for group_costs in costs.values():
        max_cost = np.quantile([0, *group_costs.values()], 1 - _DISCARDED_FRACTION)
        for recording, cost in group_costs.items():
            if cost > max_cost:
                del labels[recording]
    return labels
