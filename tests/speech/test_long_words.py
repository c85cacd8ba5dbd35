"""Tests scoring and online alignment of prompts that consist of one very long token."""

import numpy as np
import pytest

from scoring.decoding.prompt_graph import Penalties, build_prompt_graph
from scoring.language import load_language
from scoring.limits import MAX_TEXT_CHARACTERS
from scoring.scorer import Scorer
from scoring.text import Pronunciation, Word, pronounce

PENALTIES = Penalties(variant=-1, pause=-1, noise=-1, omission=-1, restart=-1)


class CountingIndex(int):
    """An integer that counts equality comparisons, to detect linear searches."""

    comparison_count = 0
    __hash__ = int.__hash__

    def __eq__(self, other):
        CountingIndex.comparison_count += 1
        return int(self) == other


def test_build_prompt_graph_does_not_scan_breaks_for_each_phone():
    phone_count = 1000
    breaks = tuple(map(CountingIndex, range(1, phone_count)))
    pronunciation = Pronunciation(("aː",) * phone_count, ("a",) * phone_count, (0,), (1,), breaks)
    build_prompt_graph([Word("a", (pronunciation,), False)], load_language("nl"), PENALTIES)
    assert CountingIndex.comparison_count <= phone_count


@pytest.mark.parametrize("fragment", ["1234567890", "abcdefghij", "de-", "%", "½", "1."])
def test_build_prompt_graph_adds_no_variants_for_a_long_token(fragment):
    (word,) = pronounce(fragment * (MAX_TEXT_CHARACTERS // len(fragment)), "nl")
    graph = build_prompt_graph([word], load_language("nl"), PENALTIES).graph
    assert len(graph.units) < 2 * len(word.pronunciations[0].phones)


def test_pronounce_keeps_the_variants_of_the_longest_cardinal():
    assert len(pronounce("777777777777777", "nl")[0].pronunciations) == 16


def test_scorer_rejects_a_take_that_stops_inside_a_long_token(takes, model):
    take = takes["nl-markt"]
    text = "-".join(take.text.split() * 40)
    scorer = Scorer(pronounce(text, "nl"), "nl", take.rate, model)
    for _ in range(12):
        scorer.feed(take.samples.astype(np.float32))
        assert not scorer.progress().finished
    assert scorer.finish("take").status == "other_text"
