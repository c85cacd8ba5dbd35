"""Measures the false flag rate on native speech, and the detection rate of simulated errors.

An error is simulated by replacing a prompt word with its partner in a minimal pair.
"""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Mapping

from benchmarks.utterances import (
    DUTCH_NATIVES,
    ENGLISH_NATIVES,
    Utterance,
    compute_score_deltas,
    format_fraction,
    load_dev_utterances,
    parse_arguments,
)
from scoring.language import Language, load_language
from scoring.result import Result
from scoring.training.minimal_pairs import MinimalPairIndex, WordSubstitution

_TOKEN = re.compile(r"(\W*)(\w+)(\W*)")
# Training simulates these phone substitutions, but this benchmark does not count them in its
# "learners' confusions" category.
_EXCLUDED_CONFUSIONS = ({"ɛi", "aː"}, {"œy", "y"})

Outcomes = dict[str, list[bool]]


def build_substitution_filters(language: Language) -> dict[str, Callable[[WordSubstitution], bool]]:
    """Map each reported error category to a predicate that selects its substitutions."""

    def is_learner_confusion(substitution: WordSubstitution) -> bool:
        if not substitution.spoken_phone:
            return substitution.expected_phone in language.dropped_first
        spoken, expected = substitution.spoken_phone, substitution.expected_phone
        is_included = {spoken, expected} not in _EXCLUDED_CONFUSIONS
        return is_included and spoken in language.confusable_phones[expected]

    vowels = set(language.vowels)
    return {
        "any other vowel": lambda s: {s.expected_phone, s.spoken_phone} <= vowels,
        "learners' confusions": is_learner_confusion,
        "any other consonant": lambda s: (
            bool(s.spoken_phone) and not {s.expected_phone, s.spoken_phone} & vowels
        ),
        "dropped final t": lambda s: not s.spoken_phone and s.expected_phone == "t" == s.word[-1:],
    }


def find_token_substitutions(
    utterance: Utterance, pair_index: MinimalPairIndex
) -> dict[int, list[WordSubstitution]]:
    tokens = (_TOKEN.fullmatch(token) for token in utterance.text.split())
    return {
        index: list(pair_index.find_substitutions(match[2].lower()))
        for index, match in enumerate(tokens)
        if match
    }


def substitute_words(
    utterance: Utterance, substitutions: Mapping[int, WordSubstitution]
) -> Utterance:
    tokens = utterance.text.split()
    for index, substitution in substitutions.items():
        tokens[index] = _TOKEN.sub(rf"\g<1>{substitution.word}\g<3>", tokens[index])
    return utterance.with_text(" ".join(tokens))


def evaluate_single_substitutions(
    utterances: list[Utterance], pair_index: MinimalPairIndex, model: str
) -> Outcomes:
    """Print the detection rate of each error category. Return the detections by expected phone."""
    rng = random.Random(0)
    by_phone: Outcomes = defaultdict(list)
    filters = build_substitution_filters(load_language(utterances[0].row.language))
    for name, matches_kind in filters.items():
        detected, identified, neighbor_flags = [], [], []
        for utterance in utterances:
            for index, substitutions in find_token_substitutions(utterance, pair_index).items():
                if choices := list(filter(matches_kind, substitutions)):
                    substitution = rng.choice(choices)
                    altered = substitute_words(utterance, {index: substitution})
                    words = altered.compute_result(model).words
                    complete = len(words) == len(utterance.text.split())
                    detected.append(complete and words[index].status != "ok")
                    by_phone[substitution.expected_phone].append(detected[-1])
                    if detected[-1]:
                        identified.append(
                            any(p.heard == substitution.spoken_phone for p in words[index].phones)
                        )
                    neighbor_flags += [
                        w.status != "ok"
                        for w in words[max(index - 1, 0) : index] + words[index + 1 : index + 2]
                    ]
        print(f"  {name}: caught {format_fraction(detected)}")
        print(f"    the sound that was said is named in {format_fraction(identified)}")
        print(f"    neighbouring words flagged: {format_fraction(neighbor_flags)}")
    return by_phone


def evaluate_three_vowel_substitutions(
    utterances: list[Utterance], baseline: list[Result], pair_index: MinimalPairIndex, model: str
) -> None:
    rng = random.Random(0)
    filters = build_substitution_filters(load_language(utterances[0].row.language))
    is_vowel_substitution = filters["any other vowel"]
    matched_baseline, perturbed = [], []
    for utterance, result in zip(utterances, baseline, strict=True):
        usable = {
            index: list(filter(is_vowel_substitution, s))
            for index, s in find_token_substitutions(utterance, pair_index).items()
        }
        indices = [index for index, substitutions in usable.items() if substitutions]
        if len(indices) >= 3:
            chosen = {index: rng.choice(usable[index]) for index in rng.sample(indices, 3)}
            matched_baseline.append(result)
            perturbed.append(substitute_words(utterance, chosen).compute_result(model))
    sq, op = (compute_score_deltas(matched_baseline, perturbed, field) for field in ("sq", "op"))
    print(f"  three vowel swaps: SQ {sq.mean():+.2f}, OP {op.mean():+.2f} ({len(sq)} readings)")


def print_phone_table(results: list[Result], detected: Outcomes) -> None:
    false_flags: Outcomes = defaultdict(list)
    scored_phones = set()
    for phone in (p for result in results for word in result.words for p in word.phones):
        false_flags[phone.phone].append(phone.flagged)
        scored_phones |= {phone.phone} if phone.judged else set()
    print(f"  {'phone':6}{'false flags':18}errors caught")
    for symbol, flags in sorted(false_flags.items()):
        note = "" if symbol in scored_phones else ", not judged"
        print(f"  {symbol:6}{format_fraction(flags):18}{format_fraction(detected[symbol])}{note}")


def main() -> None:
    args = parse_arguments(__doc__, readings=100)
    for corpus in (DUTCH_NATIVES, ENGLISH_NATIVES):
        utterances = load_dev_utterances(args, corpus)
        pair_index = MinimalPairIndex(utterances[0].row.language, args.data / "lexicon")
        results = [utterance.compute_result(args.model) for utterance in utterances]
        flagged = [word.status != "ok" for result in results for word in result.words]
        print(f"{corpus}\n  natives' words flagged: {format_fraction(flagged)}")
        evaluate_three_vowel_substitutions(utterances, results, pair_index, args.model)
        print_phone_table(
            results, evaluate_single_substitutions(utterances, pair_index, args.model)
        )


if __name__ == "__main__":
    main()
