"""Tests the Viterbi search against exhaustive enumeration, and forced alignment on ideal scores."""

import itertools

import numpy as np
import pytest

from scoring.decoding.alignment import align_words
from scoring.decoding.graph import SEGMENTS_PER_UNIT, Graph, build_phone_loop
from scoring.decoding.prompt_graph import Penalties, build_prompt_graph
from scoring.decoding.viterbi import ENTER, LEAVE, SKIP, STAY, NoPathError, find_best_path
from scoring.language import load_language
from scoring.text import Pronunciation, Word

DUTCH = load_language("nl")
PENALTIES = Penalties(variant=-1, pause=-2, noise=-20, omission=-30, restart=-30)


def generate_transitions(rng, unit_count):
    skip, stay = rng.uniform(0.1, 0.9, (2, unit_count * SEGMENTS_PER_UNIT))
    return np.log(np.stack([1 - skip, skip, stay, 1 - stay], axis=1))


def search_exhaustively(graph, scores, transitions):
    """Enumerate all state sequences. Return the best one's weight and its segment per frame."""

    def enter_segment(node, position, weight):
        segment = graph.units[node] * SEGMENTS_PER_UNIT + position
        yield (node, position, 0), weight + transitions[segment, ENTER]
        yield (node, position, 1), weight + transitions[segment, SKIP]

    def extend_path(state, weight, segments):
        node, position, is_second_state = state
        segment = graph.units[node] * SEGMENTS_PER_UNIT + position
        weight += float(scores[len(segments), segment])
        segments = [*segments, segment]
        exit_weight = weight + transitions[segment, LEAVE]
        if len(segments) == len(scores):
            if is_second_state and position == SEGMENTS_PER_UNIT - 1:
                yield exit_weight + graph.final_weights[node], segments
            return
        loop_weight = transitions[segment, STAY] if is_second_state else 0
        successors = [((node, position, 1), weight + loop_weight)]
        if is_second_state and position < SEGMENTS_PER_UNIT - 1:
            successors += enter_segment(node, position + 1, exit_weight)
        elif is_second_state:
            for arc in range(graph.arc_offsets[node], graph.arc_offsets[node + 1]):
                target, arc_weight = graph.arc_targets[arc], graph.arc_weights[arc]
                successors += enter_segment(target, 0, exit_weight + arc_weight)
        for next_state, next_weight in successors:
            yield from extend_path(next_state, next_weight, segments)

    paths = (
        path
        for node, initial_weight in enumerate(graph.initial_weights)
        for state, weight in enter_segment(node, 0, initial_weight)
        for path in extend_path(state, weight, [])
    )
    return max(paths, default=(-np.inf, []))


def assert_matches_brute_force(graph, rng, unit_count):
    shape = (rng.integers(3, 9), unit_count * SEGMENTS_PER_UNIT)
    scores = rng.normal(0, 2, shape).astype(np.float32)
    transitions = generate_transitions(rng, unit_count)
    expected_weight, expected_segments = search_exhaustively(graph, scores, transitions)
    if expected_weight == -np.inf:
        with pytest.raises(NoPathError):
            find_best_path(graph, scores, transitions)
        return
    path = find_best_path(graph, scores, transitions)
    assert path.weight == pytest.approx(expected_weight)
    assert path.segments.tolist() == expected_segments
    first_segments = path.segments[path.boundaries[:-1]]
    assert (graph.units[path.nodes] * SEGMENTS_PER_UNIT == first_segments).all()


@pytest.mark.parametrize("seed", range(60))
def test_find_best_path_matches_brute_force_on_a_random_graph(seed):
    rng = np.random.default_rng(seed)
    node_count = int(rng.integers(1, 5))
    pairs = itertools.product(range(node_count), repeat=2)
    arcs = [(source, target, rng.normal()) for source, target in pairs if rng.random() < 0.5]
    initial, final = (
        {node: rng.normal() for node in range(node_count) if rng.random() < 0.6} for _ in range(2)
    )
    graph = Graph.from_arcs(rng.integers(3, size=node_count).tolist(), arcs, initial, final)
    assert_matches_brute_force(graph, rng, 3)


@pytest.mark.parametrize("seed", range(20))
def test_find_best_path_matches_brute_force_on_a_phone_loop(seed):
    rng = np.random.default_rng(seed)
    weights = np.log(rng.dirichlet(np.ones(3), 4))
    assert_matches_brute_force(build_phone_loop(weights[0], weights[1:]), rng, 3)


def build_word(*variants, breaks=()):
    sequences = [tuple(variant.split()) for variant in variants]
    pronunciations = [Pronunciation(p, ("",) * len(p), (0,), (1,), breaks) for p in sequences]
    return Word(variants[0], tuple(pronunciations), guessed=False)


@pytest.mark.parametrize("seed", range(10))
def test_find_best_path_matches_brute_force_on_a_prompt_graph(seed):
    penalties = Penalties(*np.random.default_rng(seed).uniform(-3, 0, 5))
    graph = build_prompt_graph([build_word("ə", "ə n"), build_word("i")], DUTCH, penalties).graph
    assert_matches_brute_force(graph, np.random.default_rng(seed), len(DUTCH.units))


def align_transcript(words, transcript):
    """Align `words` with scores that favor each unit named in `transcript` for six frames."""
    units = np.array([DUTCH.units.index(name) for name in transcript.split()])
    segments = (units[:, None] * SEGMENTS_PER_UNIT + np.arange(SEGMENTS_PER_UNIT)).repeat(2)
    scores = np.full((len(segments), len(DUTCH.units) * SEGMENTS_PER_UNIT), -15, np.float32)
    scores[np.arange(len(segments)), segments] = 0
    return align_words(words, DUTCH, scores, np.log(np.full((scores.shape[1], 4), 0.5)), PENALTIES)


SENTENCE = [
    build_word("d ə"),
    build_word("m ɑ n", "m aː n"),
    build_word("z i t"),
    build_word("ɔ n s"),
]


@pytest.mark.parametrize(
    ("transcript", "expected_indices"),
    [
        ("d ə m ɑ n z i t ɔ n s", [0, 1, 2, 3]),
        ("silence d ə silence m ɑ n noise z i t ɔ n s silence", [0, 1, 2, 3]),
        ("d ə z i t ɔ n s", [0, 2, 3]),
        ("d ə silence silence silence ɔ n s", [0, 3]),
        ("d ə m ɑ n", [0, 1]),
        ("z i t ɔ n s", [2, 3]),
        ("d ə m ɑ n silence silence d ə m ɑ n z i t ɔ n s", [0, 1, 0, 1, 2, 3]),
    ],
)
def test_align_words_handles_pauses_omissions_and_restarts(transcript, expected_indices):
    alignment = align_transcript(SENTENCE, transcript)
    assert [word.index for word in alignment.spoken_words] == expected_indices
    assert [word.index for word in alignment.scored_words] == sorted(set(expected_indices))


def test_scored_words_holds_the_last_occurrence_and_its_pronunciation():
    alignment = align_transcript(SENTENCE, "d ə m ɑ n silence silence m aː n z i t ɔ n s")
    word = alignment.scored_words[1]
    assert (word.pronunciation.phones, word.start, word.end) == (("m", "aː", "n"), 42, 60)


def test_align_words_allows_a_pause_at_a_break_inside_a_token():
    alignment = align_transcript([build_word("t i n ɛ n", breaks=(3,))], "t i n silence ɛ n")
    assert [(p.start, p.end) for p in alignment.scored_phones][2:4] == [(12, 18), (24, 30)]


def test_align_words_returns_none_for_silence():
    assert align_transcript(SENTENCE, "silence silence") is None


def test_align_words_aligns_a_passage_larger_than_the_search_band():
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice([*"ptkmnsiuyə"], 4, replace=False)) for _ in range(400)]
    expected_indices = [*range(200), *range(197, 300), *range(302, 400)]
    transcript = " ".join(f"{texts[index]} silence silence" for index in expected_indices)
    alignment = align_transcript([build_word(text) for text in texts], transcript)
    assert [word.index for word in alignment.spoken_words] == expected_indices
