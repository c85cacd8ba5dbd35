"""A weighted graph whose nodes are phone HMMs. All weights are natural logarithms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from scoring.arrays import Floats, Ints

SEGMENTS_PER_UNIT = 3
"""The number of left-to-right segments in the HMM of a unit (a phone, silence or noise).

Each segment has its own output distribution.
"""
Arc = tuple[int, int, float]
"""A graph arc as (source node, target node, log weight)."""


@dataclass(frozen=True)
class Graph:
    """A decoding graph, with its arcs in compressed sparse row format."""

    units: Ints
    """The index of each node's acoustic unit (a phone, silence or noise): (nodes,)."""
    arc_offsets: Ints
    """Node `n` has the outgoing arcs `arc_offsets[n]` to `arc_offsets[n + 1]`: (nodes + 1,)."""
    arc_targets: Ints
    arc_weights: Floats
    initial_weights: Floats
    """The weight of starting in each node, or -inf: (nodes,)."""
    final_weights: Floats
    """The weight of ending in each node, or -inf: (nodes,)."""

    @classmethod
    def from_arcs(
        cls,
        units: Sequence[int],
        arcs: Sequence[Arc],
        initial_weights: Mapping[int, float],
        final_weights: Mapping[int, float],
    ) -> Graph:
        """Build a graph. A path can start and end only in nodes that the two mappings list."""
        table = np.array(sorted(arcs), np.float64).reshape(-1, 3)
        terminal_weights = np.full((2, len(units)), -np.inf)
        for row, weights in zip(terminal_weights, (initial_weights, final_weights), strict=True):
            row[list(weights)] = list(weights.values())
        return cls(
            np.array(units, np.int64),
            np.searchsorted(table[:, 0], np.arange(len(units) + 1)),
            table[:, 1].astype(np.int64),
            table[:, 2].copy(),
            terminal_weights[0],
            terminal_weights[1],
        )


def build_phone_loop(unigram: Floats, bigram: Floats) -> Graph:
    """Build the graph for free phone recognition.

    `unigram` (units,) weights the first unit, and `bigram` (units, units) each following one.
    """
    units = range(len(unigram))
    arcs = [(source, target, bigram[source, target]) for source in units for target in units]
    return Graph.from_arcs(units, arcs, dict(enumerate(unigram)), dict.fromkeys(units, 0.0))
