"""Simulates pronunciation errors by changing the prompt, so that a correct phone no longer matches.

A replacement must be a real or a phonotactically plausible word. Otherwise the scoring network
would learn to detect errors from the rarity of the prompt's phone sequence instead of the audio.
"""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cache

from scoring.language import Language
from scoring.text import Pronunciation, Word, pronounce
from scoring.training.minimal_pairs import MinimalPairIndex, WordSubstitution

_ERROR_TYPE_WEIGHTS = {"confusion": 0.5, "vowel": 0.28, "consonant": 0.12, "deletion": 0.1}
_MAX_ATTEMPTS = 8
_INITIAL_DELETION_PROBABILITY = 0.2
# The probability of trying a pseudoword when a word has no minimal pair of the drawn error type.
_PSEUDOWORD_PROBABILITY = 0.6
# A phone trigram that occurs this often in the lexicon is always accepted in a pseudoword.
_COMMON_TRIGRAM_COUNT = 10
_WORD_WITHOUT_PUNCTUATION = re.compile(r"\w(.*\w)?")


class ErrorSimulator:
    """Replaces prompt words with minimal pairs from the packaged lexicon, or with pseudowords."""

    def __init__(self, language: Language) -> None:
        self._language = language
        self._minimal_pairs = MinimalPairIndex(language.code)
        self._trigram_counts = Counter(
            trigram
            for pronunciations in self._minimal_pairs.pronunciations.values()
            for trigram in _iterate_trigrams(pronunciations[0])
        )
        self._get_substitutes = cache(self._group_substitutes_by_error_type)

    def substitute_words(
        self, words: Sequence[Word], spoken: Mapping[int, Pronunciation], rng: random.Random
    ) -> dict[int, Word]:
        """Return replacements for the prompt's `words`, by index, preferring real words.

        `spoken` maps the index of each word that may be replaced to the way it was pronounced.
        """
        tokens = [word.text for word in words]
        real_word_indices, replacements = [], {}
        for index, pronunciation in spoken.items():
            text = match[0] if (match := _WORD_WITHOUT_PUNCTUATION.search(tokens[index])) else ""
            if substitutes := self._get_substitutes(text.lower())[_sample_error_type(rng)]:
                tokens[index] = tokens[index].replace(text, rng.choice(substitutes))
                real_word_indices.append(index)
            elif rng.random() < _PSEUDOWORD_PROBABILITY and (
                pseudoword := self.generate_pseudoword(words[index], pronunciation, rng)
            ):
                replacements[index] = pseudoword
        if real_word_indices:
            # Pronouncing the whole sentence gives the new words their connected-speech variants.
            new_words = pronounce(" ".join(tokens), self._language.code)
            if len(new_words) == len(words):
                replacements |= {index: new_words[index] for index in real_word_indices}
        return replacements

    def generate_pseudoword(
        self, word: Word, spoken: Pronunciation, rng: random.Random
    ) -> Word | None:
        """Return `word` with one phone of `spoken` replaced or added, or None if none is found."""
        for _ in range(_MAX_ATTEMPTS):
            phones = list(spoken.phones)
            index = _mutate_phones(phones, self._language, rng)
            if index is None or is_accepted_pronunciation(word, phones, self._language):
                continue
            new_trigrams = list(_iterate_trigrams(phones))[max(index - 1, 0) : index + 2]
            min_count = min(self._trigram_counts[trigram] for trigram in new_trigrams)
            if min_count > _COMMON_TRIGRAM_COUNT * rng.random():
                # Keep the original word's syllables and stress in the pseudoword. They are inputs
                # of the scoring network, which could otherwise detect the simulated error from
                # them.
                shift = len(phones) - len(spoken.phones) if index == 0 else 0
                syllables = (0, *(start + shift for start in spoken.syllables[1:]))
                mutated = Pronunciation(
                    tuple(phones), ("",) * len(phones), syllables, spoken.stress
                )
                return Word(word.text, (mutated,), guessed=False)
        return None

    def _group_substitutes_by_error_type(self, word: str) -> dict[str, list[str]]:
        substitutes = defaultdict(list)
        for substitution in self._minimal_pairs.find_substitutions(word):
            substitutes[_classify_error(substitution, self._language)].append(substitution.word)
        return substitutes


@cache
def load_error_simulator(language: Language) -> ErrorSimulator:
    return ErrorSimulator(language)


def is_accepted_pronunciation(word: Word, phones: Sequence[str], language: Language) -> bool:
    """Return whether `phones` map to the same acoustic units as a pronunciation of `word`."""
    units = language.get_units(phones)
    return any(units == language.get_units(variant.phones) for variant in word.pronunciations)


def find_mismatched_phones(
    expected: Sequence[str], spoken: Sequence[str], language: Language
) -> list[int]:
    """Return the indices of the `expected` phones that are substituted or deleted in `spoken`."""
    expected, spoken = (
        [language.shared_models.get(phone, phone) for phone in phones]
        for phones in (expected, spoken)
    )
    edits = SequenceMatcher(None, expected, spoken).get_opcodes()
    return [i for edit, start, end, *_ in edits if edit != "equal" for i in range(start, end)]


def _iterate_trigrams(phones: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    """Yield (previous, phone, next) for each of `phones`, with "" beyond the word's boundaries."""
    return zip(["", *phones[:-1]], phones, [*phones[1:], ""], strict=True)


def _sample_error_type(rng: random.Random) -> str:
    return rng.choices(list(_ERROR_TYPE_WEIGHTS), list(_ERROR_TYPE_WEIGHTS.values()))[0]


def _classify_error(substitution: WordSubstitution, language: Language) -> str:
    """Return a key of `_ERROR_TYPE_WEIGHTS`, or "mixed" if a vowel and a consonant are swapped."""
    expected, spoken = substitution.expected_phone, substitution.spoken_phone
    if not spoken:
        return "confusion" if expected in language.dropped_first else "deletion"
    if spoken in language.confusable_phones[expected]:
        return "confusion"
    vowel_count = sum(phone in language.vowels for phone in (expected, spoken))
    return ("consonant", "mixed", "vowel")[vowel_count]


def _mutate_phones(phones: list[str], language: Language, rng: random.Random) -> int | None:
    """Replace, prepend or append one phone in `phones`. Return its index, or None on failure."""
    if phones[0] in language.vowels and rng.random() < _INITIAL_DELETION_PROBABILITY:
        phones.insert(0, rng.choice(language.dropped_first))
        return 0
    error_type = _sample_error_type(rng)
    if error_type == "deletion":
        # `dropped_last` starts with the phone that learners omit most, so it gets a weight of 4.
        final_phone = rng.choice(language.dropped_last[:1] * 3 + language.dropped_last)
        phones.append(final_phone)
        return len(phones) - 1 if phones[-2] != final_phone else None

    def get_replacements(phone: str) -> Collection[str]:
        if error_type == "confusion":
            return language.confusable_phones[phone]
        phone_class = language.vowels if error_type == "vowel" else language.consonants
        return phone_class if phone in phone_class else ()

    options = [(i, other) for i, phone in enumerate(phones) for other in get_replacements(phone)]
    if not options:
        return None
    index, replacement = rng.choice(options)
    phones[index] = replacement
    return index
