"""Numbers the units (phones, silence, noise) of all languages, so that equal ones share outputs."""

from collections.abc import Mapping, Sequence

import numpy as np

from scoring.arrays import Ints
from scoring.language import Language

SharedUnits = Mapping[str, Ints]
"""For each language code, the multilingual index of each of its acoustic units: (units,)."""


def assign_shared_units(languages: Sequence[Language]) -> SharedUnits:
    """Give each unit the index of an equivalent unit in an earlier language, or else a new one."""
    assigned: dict[Language, Ints] = {}
    next_index = 0
    for language in languages:
        indices = np.full(len(language.units), -1)
        for other, other_indices in assigned.items():
            equivalents = np.array(other.match_units(language))
            indices = np.where(equivalents >= 0, other_indices[equivalents], indices)
        new_count = int((indices < 0).sum())
        indices[indices < 0] = next_index + np.arange(new_count)
        next_index += new_count
        assigned[language] = indices
    return {language.code: indices for language, indices in assigned.items()}


def count_shared_units(shared_units: SharedUnits) -> int:
    return max(int(indices.max()) for indices in shared_units.values()) + 1
