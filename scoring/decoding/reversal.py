"""Compares an alignment with that of the time-reversed audio, for utterance verification."""

from scoring.arrays import Floats
from scoring.decoding.alignment import Alignment
from scoring.decoding.decoder import Decoder
from scoring.decoding.graph import SEGMENTS_PER_UNIT
from scoring.decoding.prompt_graph import build_prompt_graph
from scoring.decoding.viterbi import NoPathError, find_best_path

_MIN_REVERSAL_MARGIN = -100.0


def compute_reversal_margin(
    alignment: Alignment, log_likelihoods: Floats, decoder: Decoder
) -> float:
    """Return the alignment's path weight minus that for the time-reversed frames, in nats.

    A poor reading and a different sentence both have low likelihoods, but only the reading has the
    prompt's phones in the right order, so only its score drops under reversal.
    """
    by_unit = log_likelihoods.reshape(len(log_likelihoods), -1, SEGMENTS_PER_UNIT)
    reversed_frames = by_unit[::-1, :, ::-1].reshape(log_likelihoods.shape)
    graph = build_prompt_graph(alignment.prompt, decoder.language, decoder.penalties).graph
    try:
        reversed_path = find_best_path(graph, reversed_frames, decoder.transitions)
    except NoPathError:
        # The reversed frames end inside a word longer than the search band, so there is no margin.
        return 0.0
    return max(alignment.path.weight - reversed_path.weight, _MIN_REVERSAL_MARGIN)
