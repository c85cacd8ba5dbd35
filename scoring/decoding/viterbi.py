"""Banded Viterbi search, used for both forced alignment and free phone recognition.

A graph node is a phone HMM of three segments. A segment is two states with the same output
distribution: the first lasts one frame and can be skipped, and the second has a self-loop.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from scoring.arrays import Floats, Ints
from scoring.decoding.graph import SEGMENTS_PER_UNIT, Graph

# Column indices of the transition log probabilities (segments, 4): enter the first state, skip it,
# take the second state's self-loop, and leave the second state.
ENTER, SKIP, STAY, LEAVE = range(4)
# Two-bit backpointers that record the predecessor of a segment's second state.
_FROM_SELF_LOOP, _FROM_FIRST_STATE, _FROM_SKIP = range(3)
# The search covers only this many nodes around the best one in each frame, so time and memory are
# linear in the audio length. It is exact for smaller graphs, such as an ordinary sentence's.
BAND_NODES = 640


class NoPathError(Exception):
    """No path reaches a final node of the graph in the given number of frames."""


@dataclass(frozen=True)
class ViterbiPath:
    """The best path through a graph. A step is one pass through a node."""

    weight: float
    """The sum of the path's log-likelihoods, transition log probabilities and graph weights."""
    nodes: Ints
    """The node of each step: (steps,)."""
    boundaries: Ints
    """The first frame of each step, followed by the frame count: (steps + 1,)."""
    segments: Ints
    """The segment index of each frame, `unit * SEGMENTS_PER_UNIT + position`: (frames,)."""

    def select_frame_scores(self, log_likelihoods: Floats) -> Floats:
        """Return the path's entry in each row of `log_likelihoods` (frames, segments)."""
        return log_likelihoods[np.arange(len(self.segments)), self.segments]


def find_best_path(
    graph: Graph, log_likelihoods: Floats, transitions: Floats, band_size: int = BAND_NODES
) -> ViterbiPath:
    """Decode `log_likelihoods` (frames, segments) with `graph`, or raise NoPathError."""
    weight, last_node, band_starts, state_backpointers, node_backpointers = _run_forward_pass(
        np.ascontiguousarray(log_likelihoods, np.float32),
        np.ascontiguousarray(transitions, np.float64),
        graph.units,
        graph.arc_offsets,
        graph.arc_targets,
        graph.arc_weights,
        graph.initial_weights,
        graph.final_weights,
        min(band_size, len(graph.units)),
    )
    if weight == -np.inf:
        raise NoPathError
    nodes, positions = _backtrace_path(
        last_node, band_starts, state_backpointers, node_backpointers
    )
    starts = np.flatnonzero(np.diff(positions, prepend=SEGMENTS_PER_UNIT) < 0)
    segments = graph.units[nodes] * SEGMENTS_PER_UNIT + positions
    return ViterbiPath(weight, nodes[starts], np.append(starts, len(log_likelihoods)), segments)


@njit(cache=True, nogil=True)
def _run_forward_pass(
    log_likelihoods: Floats,
    transitions: Floats,
    units: Ints,
    arc_offsets: Ints,
    arc_targets: Ints,
    arc_weights: Floats,
    initial_weights: Floats,
    final_weights: Floats,
    band_size: int,
) -> tuple[float, int, Ints, Ints, Ints]:
    """Return the best path's weight and last node, each frame's band start, and backpointers."""
    frame_count, node_count = len(log_likelihoods), len(units)
    first_states = np.full((node_count, SEGMENTS_PER_UNIT), -np.inf)
    second_states = np.full((node_count, SEGMENTS_PER_UNIT), -np.inf)
    exit_scores = np.full(node_count, -np.inf)
    entry_scores = initial_weights.copy()
    band_starts = np.zeros(frame_count, np.int64)
    # One byte per frame and node packs the two-bit backpointers of the node's three segments.
    state_backpointers = np.empty((frame_count, band_size), np.uint8)
    # The predecessor of each entered node, as an offset from the previous frame's band start.
    node_backpointers = np.zeros((frame_count + 1, band_size), np.uint16)
    start = 0
    for frame in range(frame_count):
        band_starts[frame] = start
        end = start + band_size
        best_score, best_node = -np.inf, start
        for node in range(start, end):
            incoming, packed = entry_scores[node], 0
            for position in range(SEGMENTS_PER_UNIT):
                segment = units[node] * SEGMENTS_PER_UNIT + position
                previous = second_states[node, position]
                score, backpointer = previous + transitions[segment, STAY], _FROM_SELF_LOOP
                if first_states[node, position] > score:
                    score, backpointer = first_states[node, position], _FROM_FIRST_STATE
                if incoming + transitions[segment, SKIP] > score:
                    score, backpointer = incoming + transitions[segment, SKIP], _FROM_SKIP
                emission = log_likelihoods[frame, segment]
                first_states[node, position] = incoming + transitions[segment, ENTER] + emission
                second_states[node, position] = score + emission
                packed |= backpointer << 2 * position
                incoming = previous + transitions[segment, LEAVE]
                if score + emission > best_score:
                    best_score, best_node = score + emission, node
            last_segment = (units[node] + 1) * SEGMENTS_PER_UNIT - 1
            exit_scores[node] = second_states[node, -1] + transitions[last_segment, LEAVE]
            state_backpointers[frame, node - start] = packed
        if frame == frame_count - 1:
            break

        centered_start = min(max(best_node - band_size // 2, 0), node_count - band_size)
        next_start = centered_start if best_score > -np.inf else start
        entry_scores[next_start : next_start + band_size] = -np.inf
        for node in range(start, end):
            exit_score = exit_scores[node]
            for arc in range(arc_offsets[node], arc_offsets[node + 1]):
                target, score = arc_targets[arc], exit_score + arc_weights[arc]
                if score > entry_scores[target] and 0 <= target - next_start < band_size:
                    entry_scores[target] = score
                    node_backpointers[frame + 1, target - next_start] = node - start
        for pruned in range(start, min(next_start, end)):
            first_states[pruned] = second_states[pruned] = -np.inf
        for pruned in range(max(next_start + band_size, start), end):
            first_states[pruned] = second_states[pruned] = -np.inf
        start = next_start

    scores = exit_scores[start : start + band_size] + final_weights[start : start + band_size]
    last_node = start + int(scores.argmax())
    return scores.max(), last_node, band_starts, state_backpointers, node_backpointers


@njit(cache=True, nogil=True)
def _backtrace_path(
    node: int, band_starts: Ints, state_backpointers: Ints, node_backpointers: Ints
) -> tuple[Ints, Ints]:
    """Return each frame's node and segment position (0 to 2), for the path that ends in `node`."""
    frame_count = len(state_backpointers)
    nodes = np.empty(frame_count, np.int64)
    positions = np.empty(frame_count, np.int64)
    position, is_first_state = SEGMENTS_PER_UNIT - 1, False
    for frame in range(frame_count - 1, -1, -1):
        nodes[frame], positions[frame] = node, position
        offset = node - band_starts[frame]
        backpointer = (state_backpointers[frame, offset] >> 2 * position) & 3
        if is_first_state or backpointer == _FROM_SKIP:
            is_first_state = False
            position -= 1
            if position < 0:
                node = band_starts[frame - 1] + node_backpointers[frame, offset]
                position = SEGMENTS_PER_UNIT - 1
        else:
            is_first_state = backpointer == _FROM_FIRST_STATE
    return nodes, positions
