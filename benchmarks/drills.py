"""Measures the accuracy of minimal-pair drills and word retries on native speakers' words.

Words are tested in their sentence and as excerpts. --write saves the counts for the excerpts in
the model directory, where they determine each drill's feedback mode.
"""

import json
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import soxr

from benchmarks.mistakes import build_substitution_filters
from benchmarks.utterances import (
    DUTCH_NATIVES,
    ENGLISH_NATIVES,
    SAMPLE_RATE,
    Utterance,
    build_parser,
    format_fraction,
    load_dev_utterances,
)
from practice.content import load_content
from scoring.assessment.contrast_records import (
    ContrastRecord,
    format_contrast_name,
    get_records_path,
)
from scoring.assessment.minimal_pairs import classify_minimal_pair
from scoring.audio import telephone
from scoring.language import Language, load_language
from scoring.models.registry import get_model_directory, load_model
from scoring.result import Result, WordResult
from scoring.scorer import Scorer
from scoring.text import Pronunciation, Word, pronounce
from scoring.training.augmentation import extract_excerpt
from scoring.training.corpus import Recording, compute_frame_outputs
from scoring.training.minimal_pairs import MinimalPairIndex

# Shorter words are mostly phonetically reduced, so they do not resemble isolated words.
_MIN_WORD_SECONDS = 0.2
_MAX_CASE_COUNT = 100


@dataclass(frozen=True)
class SpokenWord:
    """The word at `index` of an utterance's prompt, with its aligned result."""

    utterance: Utterance
    index: int
    result: WordResult

    @property
    def excerpt(self) -> Utterance:
        start, end = self.result.start or 0, self.result.end or 0
        segment = self.utterance.with_samples(
            extract_excerpt(self.utterance.samples, SAMPLE_RATE, start, end)
        )
        return segment.with_text(self.result.text)


def extract_words(utterances: list[Utterance], model: str) -> Iterator[SpokenWord]:
    """Yield the words that are long enough. Flagged ones are included, to avoid selection bias."""
    for utterance in utterances:
        for index, word in enumerate(utterance.compute_result(model).words):
            if (word.end or 0) - (word.start or 0) >= _MIN_WORD_SECONDS and word.text[0].isalpha():
                yield SpokenWord(utterance, index, word)


def build_minimal_pair_word(word: Word, pair: Sequence[str], language: Language) -> Word | None:
    """Return `word` with one phone of `pair` replaced by the other, or None if impossible.

    The replacement is in the stressed syllable. If `pair` contains "", its other phone is added
    or dropped at the edge of the word instead. The result need not be a real word.
    """
    pronunciation = word.pronunciations[0]
    phones = list(pronunciation.phones)
    if "" in pair:
        phone = max(pair)
        first = phone in language.dropped_first
        edge = phones[0 if first else -1]
        if edge == phone:
            phones.pop(0 if first else -1)
        elif not first or edge in language.vowels:
            phones.insert(0 if first else len(phones), phone)
    elif 1 in pronunciation.stress:
        syllable = pronunciation.stress.index(1)
        start, end = [*pronunciation.syllables, len(phones)][syllable : syllable + 2]
        if (index := next((i for i in range(start, end) if phones[i] in pair), None)) is not None:
            phones[index] = pair[1 - pair.index(phones[index])]
    accepted = [language.get_units(p.phones) for p in word.pronunciations]
    if not phones or language.get_units(phones) in accepted:
        return None
    return Word("", (Pronunciation(tuple(phones), ("",) * len(phones), (0,), (1,)),), False)


def evaluate_contrast(
    pair: Sequence[str], words: list[SpokenWord], model_name: str
) -> ContrastRecord:
    """Classify each word against its minimal pair. Every second target is the unspoken word."""
    language_code = words[0].utterance.row.language
    model = load_model(get_model_directory(), language_code, model_name)
    sentence_counts: Counter[bool | None] = Counter()
    excerpt_counts: Counter[bool | None] = Counter()
    false_rejections = []
    for spoken_word in words:
        prompt = pronounce(spoken_word.utterance.text, language_code)
        spoken_entry = pronounce(spoken_word.result.text, language_code)[0]
        if excerpt_counts.total() >= _MAX_CASE_COUNT or not (
            other := build_minimal_pair_word(spoken_entry, pair, model.language)
        ):
            continue
        order, expected_choice = (-1, "other") if excerpt_counts.total() % 2 else (1, "asked")
        samples = soxr.resample(spoken_word.utterance.samples, SAMPLE_RATE, telephone.SAMPLE_RATE)
        frames = compute_frame_outputs(model, Recording(spoken_word.utterance.row, prompt, samples))
        altered_prompt = [*prompt[: spoken_word.index], other, *prompt[spoken_word.index + 1 :]]
        first, second = [prompt, altered_prompt][::order]
        choice = classify_minimal_pair(first, second, frames, model)
        sentence_counts[None if choice is None else choice == expected_choice] += 1

        target, competitor = [spoken_entry, other][::order]
        scorer = Scorer([target], language_code, SAMPLE_RATE, model_name, other_word=competitor)
        scorer.feed(spoken_word.excerpt.samples)
        choice = scorer.finish("drill").chosen
        excerpt_counts[None if choice is None else choice == expected_choice] += 1
        false_rejections += [choice == "other"] * (expected_choice == "asked")
    record = ContrastRecord(excerpt_counts[True] + excerpt_counts[False], excerpt_counts[True])
    counts = (
        f"{c[True]} right, {c[False]} wrong, {c[None]} open"
        for c in (sentence_counts, excerpt_counts)
    )
    print(
        "  {:7}{:30}{:30}{:4}{}".format(
            format_contrast_name(pair), *counts, f"{sum(false_rejections)}", record.feedback_mode
        )
    )
    return record


def evaluate_word_retry(words: list[SpokenWord], pair_index: MinimalPairIndex, model: str) -> None:
    """Score each excerpt against its own word, and against a minimal pair of each category."""
    rng = random.Random(0)
    results = [word.excerpt.compute_result(model) for word in words]
    _print_retry_rates("retry of a right word", results)
    filters = build_substitution_filters(load_language(words[0].utterance.row.language))
    for name, matches_kind in filters.items():
        results = []
        for word in words:
            substitutions = pair_index.find_substitutions(word.result.text.lower().strip(".,?!"))
            if choices := list(filter(matches_kind, substitutions)):
                altered = word.excerpt.with_text(rng.choice(choices).word)
                results.append(altered.compute_result(model))
        _print_retry_rates(f"retry with {name}", results)


def _print_retry_rates(label: str, results: list[Result]) -> None:
    print(f"  {label}: scored {format_fraction([r.status == 'scored' for r in results])}")
    print(f"    flagged {format_fraction([r.words[0].status != 'ok' for r in results if r.words])}")


def main() -> None:
    parser = build_parser(__doc__, readings=400)
    parser.add_argument("--write", action="store_true")
    args = parser.parse_args()
    for corpus in (DUTCH_NATIVES, ENGLISH_NATIVES):
        utterances = load_dev_utterances(args, corpus)
        language_code = utterances[0].row.language
        words = list(extract_words(utterances, args.model))
        random.Random(args.seed).shuffle(words)
        print(f"{corpus}\n  {'':7}{'in sentences':30}{'cut out':30}of which blamed wrongly")
        pairs = {
            format_contrast_name(d.phones): d.phones for d in load_content(language_code).drills
        }
        records = {
            name: asdict(evaluate_contrast(pair, words, args.model)) for name, pair in pairs.items()
        }
        evaluate_word_retry(
            words[:600], MinimalPairIndex(language_code, args.data / "lexicon"), args.model
        )
        if args.write:
            text = json.dumps(records, indent=2, ensure_ascii=False)
            get_records_path(get_model_directory(), language_code, args.model).write_text(
                text + "\n", "utf-8"
            )


if __name__ == "__main__":
    main()
