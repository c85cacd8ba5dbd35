"""Builds a prompt's decoding graph, with variants, pauses, noise, omissions and restarts."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any

from scoring.decoding.graph import Arc, Graph
from scoring.language import NOISE, SILENCE, Language
from scoring.text import Word

PROHIBITIVE_PENALTY = -1e6
"""A finite log weight so low that the search takes its arc only if no other path exists."""
_MAX_RESTART_WORDS = 8
# Omitting words at the start or the end of the prompt costs at most this many omission penalties.
_MAX_EDGE_OMISSIONS = 2
# Maps the fields of `Penalties` to their keys in a model file, where the two differ.
_SETTING_KEYS = {"max_repetition_cost": "stray_shortfall"}

NodeWeights = dict[int, float]
"""Log weights by node index."""


@dataclass(frozen=True)
class Penalties:
    """Log weights for each kind of deviation from a fluent reading of the prompt."""

    variant: float
    pause: float
    noise: float
    omission: float
    restart: float
    max_repetition_cost: float = 1e6
    """The highest mean frame cost, in nats, at which repeated words count as the reader's.

    A frame's cost is its best log-likelihood minus its aligned one. Repetitions above this limit
    are treated as unrelated speech.
    """
    open_end: bool = False
    """Whether a path may end before the last word without a penalty, as in an unfinished take."""

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Penalties:
        """Parse the `penalties` setting of a model file."""
        field_names = {key: name for name, key in _SETTING_KEYS.items()}
        return cls(**{field_names.get(key, key): value for key, value in settings.items()})

    def to_settings(self) -> dict[str, Any]:
        """Return the `penalties` setting of a model file."""
        return {_SETTING_KEYS.get(name, name): value for name, value in asdict(self).items()}

    def forbid_omissions_and_restarts(self) -> Penalties:
        """Return penalties under which every word is aligned exactly once, if that is possible."""
        return replace(self, omission=PROHIBITIVE_PENALTY, restart=PROHIBITIVE_PENALTY)


@dataclass(frozen=True)
class PromptGraph:
    """A prompt's graph, with the tables that convert a path through it to words."""

    graph: Graph
    word_ends: dict[int, tuple[int, int]]
    """Maps each node that can end a word to (word index, pronunciation index)."""
    inner_nodes: set[int]
    """The phone nodes that do not start a word."""


def build_prompt_graph(
    words: Sequence[Word], language: Language, penalties: Penalties
) -> PromptGraph:
    """Return the graph for the prompt `words`. It may be cached, so callers must not modify it."""
    return _build_cached_graph(tuple(words), language, penalties)


# Graphs are cached because online alignment requests the same graph at every update, and utterance
# verification requests the graph that forced alignment has just used.
@lru_cache(maxsize=64)
def _build_cached_graph(
    words: tuple[Word, ...], language: Language, penalties: Penalties
) -> PromptGraph:
    return _GraphBuilder(language, penalties).build_graph(words)


class _GraphBuilder:
    def __init__(self, language: Language, penalties: Penalties) -> None:
        self.language = language
        self.penalties = penalties
        self.units: list[int] = []
        self.arcs: list[Arc] = []
        self.word_ends: dict[int, tuple[int, int]] = {}
        self.inner_nodes: set[int] = set()

    def build_graph(self, words: Sequence[Word]) -> PromptGraph:
        penalties = self.penalties
        initial_weights: NodeWeights = {}
        final_weights: NodeWeights = {}
        silences: list[int] = []
        previous_ends: NodeWeights = {}
        second_previous_ends: NodeWeights = {}
        # Each iteration adds a gap (silence and noise nodes) and the word after it, if any.
        for index in range(len(words) + 1):
            silence, noise = self.add_node(SILENCE), self.add_node(NOISE)
            pause_weight = penalties.pause if 0 < index < len(words) else 0.0
            gap = {silence: pause_weight, noise: penalties.noise}
            self.connect_nodes(previous_ends, gap)
            self.arcs += [(silence, noise, penalties.noise), (noise, silence, 0.0)]
            self.arcs += [(silence, silence, 0.0), (noise, noise, 0.0)]
            self.arcs += [(source, silence, penalties.omission) for source in silences[-1:]]
            self.arcs += [
                (silence, target, penalties.restart) for target in silences[-_MAX_RESTART_WORDS:]
            ]
            silences.append(silence)

            starts, ends = self.add_word(words[index], index) if index < len(words) else ({}, {})
            predecessors = previous_ends | {silence: 0.0, noise: 0.0}
            self.connect_nodes(predecessors, starts)
            self.connect_nodes(second_previous_ends, starts, penalties.omission)

            start_penalty = penalties.omission * min(index, _MAX_EDGE_OMISSIONS)
            remaining_count = 0 if penalties.open_end else len(words) - index
            end_penalty = penalties.omission * min(remaining_count, _MAX_EDGE_OMISSIONS)
            initial_weights |= {n: start_penalty + weight for n, weight in (gap | starts).items()}
            final_weights |= {n: end_penalty + weight for n, weight in predecessors.items()}
            second_previous_ends, previous_ends = previous_ends, ends
        graph = Graph.from_arcs(self.units, self.arcs, initial_weights, final_weights)
        return PromptGraph(graph, self.word_ends, self.inner_nodes)

    def add_node(self, unit: int) -> int:
        self.units.append(unit)
        return len(self.units) - 1

    def connect_nodes(self, sources: NodeWeights, targets: NodeWeights, penalty: float = 0) -> None:
        """Add an arc from each source to each target, weighted by both nodes plus `penalty`."""
        self.arcs += [
            (source, target, exit_weight + entry_weight + penalty)
            for source, exit_weight in sources.items()
            for target, entry_weight in targets.items()
        ]

    def add_word(self, word: Word, index: int) -> tuple[NodeWeights, NodeWeights]:
        """Add a prefix tree of the word's pronunciations. Return its start nodes and end nodes."""
        children: dict[tuple[int | None, int], int] = {}
        starts: NodeWeights = {}
        ends: NodeWeights = {}
        for variant, pronunciation in enumerate(word.pronunciations):
            node: int | None = None
            breaks = set(pronunciation.breaks)
            for position, unit in enumerate(self.language.get_units(pronunciation.phones)):
                parent, node = node, children.get((node, unit))
                if node is not None:
                    continue
                node = children[parent, unit] = self.add_node(unit)
                if parent is None:
                    starts[node] = 0.0
                    continue
                self.inner_nodes.add(node)
                self.arcs.append((parent, node, 0.0))
                if position in breaks:
                    pause = self.add_node(SILENCE)
                    self.arcs += [(parent, pause, self.penalties.pause), (pause, node, 0.0)]
            if node is not None and node not in ends:
                ends[node] = self.penalties.variant if variant else 0.0
                self.word_ends[node] = (index, variant)
        return starts, ends
