"""Forced alignment: finds which prompt words were spoken, in which pronunciation, and when."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scoring.arrays import Floats
from scoring.decoding.graph import SEGMENTS_PER_UNIT
from scoring.decoding.prompt_graph import PROHIBITIVE_PENALTY, Penalties, build_prompt_graph
from scoring.decoding.viterbi import NoPathError, ViterbiPath, find_best_path
from scoring.language import FIRST_PHONE, Language
from scoring.text import Pronunciation, Word

_SENTENCE_END = re.compile(r"[.!?…:;]\W*$")


@dataclass(frozen=True)
class AlignedPhone:
    """A phone's acoustic unit (HMM) index and its aligned frame range. `end` is exclusive."""

    unit: int
    start: int
    end: int


@dataclass(frozen=True)
class AlignedWord:
    """One occurrence of a prompt word in the audio."""

    index: int
    """The word's index in the prompt."""
    pronunciation: Pronunciation
    phones: list[AlignedPhone]

    @property
    def start(self) -> int:
        return self.phones[0].start

    @property
    def end(self) -> int:
        return self.phones[-1].end


@dataclass(frozen=True)
class Alignment:
    """The best path through a prompt's graph, with at least one spoken word."""

    prompt: Sequence[Word]
    spoken_words: list[AlignedWord]
    """All word occurrences in time order, including repetitions."""
    path: ViterbiPath

    @cached_property
    def scored_words(self) -> list[AlignedWord]:
        """The last occurrence of each spoken word, in prompt order, so self-corrections count."""
        last_occurrences = {word.index: word for word in self.spoken_words}
        return [last_occurrences[index] for index in sorted(last_occurrences)]

    @cached_property
    def scored_phones(self) -> list[AlignedPhone]:
        return [phone for word in self.scored_words for phone in word.phones]

    @property
    def speech_frames(self) -> slice:
        """The frames from the start of the first phone to the end of the last."""
        return slice(self.spoken_words[0].start, self.spoken_words[-1].end)

    @cached_property
    def coverage(self) -> float:
        """The fraction of the prompt's phones that belongs to spoken words."""
        spoken_indices = {word.index for word in self.spoken_words}
        omitted_count = sum(
            len(word.pronunciations[0].phones)
            for index, word in enumerate(self.prompt)
            if index not in spoken_indices
        )
        return len(self.scored_phones) / (len(self.scored_phones) + omitted_count)

    def is_sentence_end(self, word: AlignedWord) -> bool:
        """Return whether the prompt has sentence-final punctuation, `:` or `;` after `word`."""
        return _SENTENCE_END.search(self.prompt[word.index].text[-8:]) is not None

    def average_per_phone(self, values: Floats) -> Floats:
        """Average `values` (frames,) over each scored phone. Return shape (scored phones,)."""
        sums = np.append(0, values.cumsum(dtype=np.float64))
        starts, ends = np.array([(phone.start, phone.end) for phone in self.scored_phones]).T
        return (sums[ends] - sums[starts]) / (ends - starts)

    def compute_frame_costs(self, log_likelihoods: Floats) -> Floats:
        """Return each frame's best log-likelihood minus its aligned one: (frames,), in nats."""
        return log_likelihoods.max(axis=1) - self.path.select_frame_scores(log_likelihoods)

    def compute_mean_cost(self, log_likelihoods: Floats) -> float:
        """Return the mean of `compute_frame_costs` over `speech_frames`."""
        return float(self.compute_frame_costs(log_likelihoods)[self.speech_frames].mean())


def align_words(
    words: Sequence[Word],
    language: Language,
    log_likelihoods: Floats,
    transitions: Floats,
    penalties: Penalties,
) -> Alignment | None:
    """Align the prompt `words` with `log_likelihoods` (frames, segments).

    `transitions` has shape (segments, 4). Return None if the best path contains no word.
    """
    if len(log_likelihoods) < SEGMENTS_PER_UNIT:
        return None
    alignment = _find_best_alignment(words, language, log_likelihoods, transitions, penalties)
    if not alignment:
        return None
    if _compute_repetition_cost(alignment, log_likelihoods) > penalties.max_repetition_cost:
        # Repeated words that match the audio this poorly are probably another speaker's voice.
        # Realign with restarts forbidden, because each word's last occurrence would otherwise be
        # scored in place of the reader's own.
        penalties = replace(penalties, restart=PROHIBITIVE_PENALTY)
        return _find_best_alignment(words, language, log_likelihoods, transitions, penalties)
    return alignment


def _compute_repetition_cost(alignment: Alignment, log_likelihoods: Floats) -> float:
    """Return the mean frame cost of all word occurrences except each word's best, or 0 if none."""
    if len(alignment.spoken_words) == len(alignment.scored_words):
        return 0
    frame_costs = alignment.compute_frame_costs(log_likelihoods)
    occurrences: dict[int, list[Floats]] = defaultdict(list)
    for word in alignment.spoken_words:
        occurrences[word.index].append(frame_costs[word.start : word.end])
    repeated = [costs for group in occurrences.values() for costs in sorted(group, key=np.mean)[1:]]
    return float(np.concatenate(repeated).mean())


def _find_best_alignment(
    words: Sequence[Word],
    language: Language,
    log_likelihoods: Floats,
    transitions: Floats,
    penalties: Penalties,
) -> Alignment | None:
    prompt = build_prompt_graph(words, language, penalties)
    try:
        path = find_best_path(prompt.graph, log_likelihoods, transitions)
    except NoPathError:
        # No path reaches a final node if the audio ends inside a word that has more nodes than the
        # Viterbi search band. Report that as no alignment.
        return None
    boundaries = path.boundaries.tolist()
    units = prompt.graph.units[path.nodes].tolist()
    occurrences: list[list[tuple[int, AlignedPhone]]] = []
    for step, (node, unit) in enumerate(zip(path.nodes.tolist(), units, strict=True)):
        if unit >= FIRST_PHONE:
            if node not in prompt.inner_nodes:
                occurrences.append([])
            phone = AlignedPhone(unit, boundaries[step], boundaries[step + 1])
            occurrences[-1].append((node, phone))
    spoken_words = []
    for occurrence in occurrences:
        index, variant = prompt.word_ends[occurrence[-1][0]]
        phones = [phone for _, phone in occurrence]
        spoken_words.append(AlignedWord(index, words[index].pronunciations[variant], phones))
    return Alignment(words, spoken_words, path) if spoken_words else None
