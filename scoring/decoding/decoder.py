"""Runs forced alignment and free phone recognition with one model's HMM parameters."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scoring.arrays import Floats
from scoring.decoding.alignment import Alignment, align_words
from scoring.decoding.graph import SEGMENTS_PER_UNIT, Graph
from scoring.decoding.prompt_graph import Penalties
from scoring.decoding.viterbi import ViterbiPath, find_best_path
from scoring.language import FIRST_PHONE, Language
from scoring.text import Word


@dataclass(frozen=True, eq=False)
class Decoder:
    """Decodes an acoustic model's `log_likelihoods`, of shape (frames, segments)."""

    language: Language
    transitions: Floats
    """HMM transition log probabilities: (segments, 4), with the columns that `viterbi` defines."""
    penalties: Penalties
    phone_loop: Graph

    def align_words(
        self, words: Sequence[Word], log_likelihoods: Floats, *, strict: bool = False
    ) -> Alignment | None:
        """Align the prompt `words`, or return None if the best path contains no word.

        With `strict`, omissions and restarts are forbidden, so that each word is aligned once.
        """
        penalties = self.penalties.forbid_omissions_and_restarts() if strict else self.penalties
        return align_words(words, self.language, log_likelihoods, self.transitions, penalties)

    def recognize_phones(self, log_likelihoods: Floats) -> ViterbiPath:
        """Return the best path through the phone loop, which no prompt constrains."""
        return find_best_path(self.phone_loop, log_likelihoods, self.transitions)

    def contains_speech(self, log_likelihoods: Floats) -> bool:
        """Return whether free phone recognition finds at least two phones."""
        if len(log_likelihoods) < SEGMENTS_PER_UNIT:
            return False
        units = self.phone_loop.units[self.recognize_phones(log_likelihoods).nodes]
        return bool(np.count_nonzero(units >= FIRST_PHONE) > 1)
