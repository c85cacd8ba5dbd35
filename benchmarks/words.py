"""Measures drills and word retries on words that native speakers said in isolation.

A word's minimal pair is its `alternative` in the manifest, or else differs in a drill's contrast.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

import soxr

from benchmarks.drills import build_minimal_pair_word
from benchmarks.utterances import SAMPLE_RATE, load_dev_utterances, parse_arguments
from practice.content import load_content
from scoring.assessment.assessors import Assessment, Assessor, create_assessor
from scoring.assessment.substitutions import Substitution
from scoring.audio import telephone
from scoring.language import Language
from scoring.models.base import ScoringModel
from scoring.models.registry import get_model_directory, load_model
from scoring.text import Word, pronounce
from scoring.training.corpus import Recording, compute_frame_outputs


def choose_minimal_pair(word: Word, language: Language, rng: random.Random) -> Word | None:
    """Return `word` with a random drill's contrast applied, or None if no contrast applies."""
    drills = load_content(language.code).drills
    candidates = [build_minimal_pair_word(word, drill.phones, language) for drill in drills]
    return rng.choice([candidate for candidate in candidates if candidate] or [None])


def list_substitutions(expected: Word, spoken: Word) -> list[Substitution]:
    """Return the phones of `expected` that `spoken` replaces or deletes."""
    source, target = expected.pronunciations[0].phones, spoken.pronunciations[0].phones
    return [
        Substitution(source[index], "".join(target[start:end][:1]))
        for operation, index, _, start, end in SequenceMatcher(None, source, target).get_opcodes()
        if operation in ("replace", "delete")
    ]


def generate_cases(
    model: ScoringModel, spoken: Word, alternative: Word | None, rng: random.Random
) -> Iterator[tuple[str, Assessor]]:
    """Yield a label and an assessor for each way to prompt a recording of `spoken`."""
    language = model.language
    if other := alternative or choose_minimal_pair(spoken, language, rng):
        for label, asked, competitor in (("right", spoken, other), ("wrong", other, spoken)):
            yield f"drill, {label} word", create_assessor(model, [asked], competitor)
            if flags := list_substitutions(asked, competitor):
                yield f"{label} word alone", create_assessor(model, [asked])
                yield f"retry, {label} word", create_assessor(model, [asked], None, flags)
        partner = choose_minimal_pair(other, language, rng)
        if partner and _are_distinct(spoken, [other, partner], language):
            yield "drill, third word, one phone away", create_assessor(model, [other], partner)
    vowels = set(spoken.pronunciations[0].phones) & set(language.vowels)
    pairs = [
        (asked, competitor)
        for drill in load_content(language.code).drills
        for pair in drill.pairs
        for asked, competitor in (
            pronounce(" – ".join(p), language.code) for p in (pair, pair[::-1])
        )
        if vowels & set(asked.pronunciations[0].phones)
        and _are_distinct(spoken, [asked, competitor], language)
    ]
    if pairs:
        asked, competitor = rng.choice(pairs)
        yield "drill, third word, same vowel", create_assessor(model, [asked], competitor)


def _are_distinct(word: Word, others: Sequence[Word], language: Language) -> bool:
    units = [language.get_units(variant.phones) for variant in word.pronunciations]
    return all(language.get_units(p.phones) not in units for w in others for p in w.pronunciations)


def get_outcome(label: str, assessment: Assessment | None) -> str:
    """Return the feedback for the case `label`: approved, flagged, undecided or rejected."""
    if assessment is None:
        return "rejected"
    (word,) = assessment.words
    if word.status == "mispronounced":
        return "flagged"
    if label.endswith("alone"):
        return "approved" if any(phone.judged for phone in word.phones) else "undecided"
    return "approved" if assessment.choice == "asked" else "undecided"


def print_outcomes(counts: dict[str, Counter[str]]) -> None:
    for label, outcomes in sorted(counts.items()):
        names = ("approved", "undecided", "flagged", "rejected")
        rates = ", ".join(f"{outcomes[name] / outcomes.total():.1%} {name}" for name in names)
        print(f"  {label:36}{outcomes.total():4}: {rates}")


def main() -> None:
    args = parse_arguments(__doc__, readings=500)
    for corpus in ("nl-words", "en-words"):
        rng = random.Random(args.seed)
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for utterance in load_dev_utterances(args, corpus):
            row = utterance.row
            model = load_model(get_model_directory(), row.language, args.model)
            prompt = pronounce(utterance.text, row.language)
            samples = soxr.resample(utterance.samples, SAMPLE_RATE, telephone.SAMPLE_RATE)
            output = compute_frame_outputs(model, Recording(row, prompt, samples))
            alternative = pronounce(row["alternative"], "en")[0] if corpus == "en-words" else None
            for label, assessor in generate_cases(model, prompt[0], alternative, rng):
                counts[label][get_outcome(label, assessor.assess_utterance(output))] += 1
        print(corpus)
        print_outcomes(counts)


if __name__ == "__main__":
    main()
