"""The text-to-phone pipeline: normalization, word lookup, variants and syllabification."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain, islice, product, zip_longest

from scoring.text.characters import normalize_characters
from scoring.text.normalization import TextNormalizer, Verbalization
from scoring.text.orthography import load_orthography
from scoring.text.resolver import WORD_CACHE_SIZE, WordResolver
from scoring.text.syllables import Syllabifier
from scoring.text.variants import MAX_PRONUNCIATIONS, VariantGenerator
from scoring.text.word import Pronunciation, Word

_PAUSE_MARKS = frozenset(".,;:!?…)")
# A token such as "1984" expands to several spoken words. With up to this many words, every
# combination of their pronunciation variants is generated. With more, one word varies at a time.
_MAX_WORDS_FOR_FULL_PRODUCT = 4
_MAX_RANKS = 4
# A token with more phones gets only its canonical pronunciation, because each variant can add its
# whole length to the decoding graph. The longest cardinal number has about 160 phones.
_MAX_PHONES_WITH_VARIANTS = 400


class Phonemizer:
    """Converts the text of one language to words with pronunciations, and caches them per word."""

    def __init__(self, language: str) -> None:
        self.orthography = load_orthography(language)
        self.syllabifier = Syllabifier(self.orthography)
        self._variant_generator = VariantGenerator(self.orthography)
        resolver = WordResolver(self.orthography)
        self._normalizer = TextNormalizer(self.orthography, resolver.look_up_word)
        self._resolve_word = lru_cache(WORD_CACHE_SIZE)(resolver.resolve_word)
        self._get_pronunciations = lru_cache(WORD_CACHE_SIZE)(self._compute_pronunciations)

    def normalize_text(self, text: str) -> list[tuple[str, list[Verbalization]]]:
        """Return each token of `text` with its verbalizations. An unspoken token has none."""
        tokens = text.split()
        normalized = [normalize_characters(token, self.orthography.alphabet) for token in tokens]
        # A single uppercase token is more likely an acronym than a prompt typed in uppercase.
        is_uppercase_text = len(tokens) > 1 and text.isupper()
        verbalizations = self._normalizer.verbalize_tokens(normalized, is_uppercase_text)
        return list(zip(tokens, verbalizations, strict=True))

    def phonemize_text(self, text: str) -> list[Word]:
        """Return a word for each spoken token of `text`, with the variants that its context allows.

        The context is the adjacent phone code on each side, or "" at a pause.
        """
        tokens = self.normalize_text(text)
        words, previous_code = [], ""
        for (token, verbalizations), (_, next_verbalizations) in zip(
            tokens, [*tokens[1:], ("", [])], strict=False
        ):
            precedes_pause = not verbalizations or token[-1] in _PAUSE_MARKS
            if verbalizations:
                next_code = ""
                if next_verbalizations and not precedes_pause:
                    next_code = self._get_boundary_phone(next_verbalizations[0][0], 0)
                words.append(self._build_word(token, verbalizations, previous_code, next_code))
            previous_code = (
                "" if precedes_pause else self._get_boundary_phone(verbalizations[0][-1], -1)
            )
        return words

    def _get_boundary_phone(self, word: str, index: int) -> str:
        """Return the first (`index` 0) or last (-1) phone code of the canonical form of `word`."""
        return self._resolve_word(word).forms[0].codes[index]

    def _build_word(
        self,
        token: str,
        verbalizations: Sequence[Verbalization],
        previous_code: str,
        next_code: str,
    ) -> Word:
        if len(verbalizations) == 1 and len(verbalizations[0]) == 1:
            word = verbalizations[0][0]
            sandhi_mask = self._variant_generator.get_sandhi_mask(previous_code, next_code)
            pronunciations = self._get_pronunciations(word, sandhi_mask)
            return Word(token, pronunciations, self._resolve_word(word).guessed)
        # A token can have several spoken forms (verbalizations). Interleave their pronunciations,
        # so that truncation to MAX_PRONUNCIATIONS drops rare variants before a whole spoken form.
        generators = [
            self._generate_pronunciations(words, previous_code, next_code)
            for words in verbalizations
        ]
        interleaved = filter(None, chain(*zip_longest(*generators)))
        by_phones: dict[tuple[str, ...], Pronunciation] = {}
        for pronunciation in islice(interleaved, 2 * MAX_PRONUNCIATIONS):
            by_phones.setdefault(pronunciation.phones, pronunciation)
            if len(pronunciation.phones) > _MAX_PHONES_WITH_VARIANTS:
                break
        guessed = any(self._resolve_word(word).guessed for word in verbalizations[0])
        return Word(token, tuple(by_phones.values())[:MAX_PRONUNCIATIONS], guessed)

    def _compute_pronunciations(self, word: str, sandhi_mask: int) -> tuple[Pronunciation, ...]:
        base_forms = self._resolve_word(word).forms
        forms = self._variant_generator.generate_variants(word, base_forms, sandhi_mask)
        return tuple(map(self.syllabifier.build_pronunciation, forms))

    def _generate_pronunciations(
        self, words: Verbalization, previous_code: str, next_code: str
    ) -> Iterator[Pronunciation]:
        """Yield pronunciations of the sequence `words`, the canonical one first."""
        left_contexts = [previous_code, *(self._get_boundary_phone(w, -1) for w in words[:-1])]
        right_contexts = [*(self._get_boundary_phone(w, 0) for w in words[1:]), next_code]
        sandhi_masks = map(
            self._variant_generator.get_sandhi_mask, left_contexts, right_contexts, strict=True
        )
        variants_per_word = list(map(self._get_pronunciations, words, sandhi_masks, strict=True))
        combinations = _generate_rank_combinations(list(map(len, variants_per_word)))
        for ranks in islice(combinations, MAX_PRONUNCIATIONS):
            yield _concatenate_pronunciations(
                [variants[rank] for variants, rank in zip(variants_per_word, ranks, strict=True)]
            )


def _generate_rank_combinations(variant_counts: Sequence[int]) -> Iterator[Sequence[int]]:
    """Yield sequences of one variant index per word, starting with every word's canonical one."""
    word_count = len(variant_counts)
    if word_count <= _MAX_WORDS_FOR_FULL_PRODUCT:
        rank_ranges = (range(min(count, _MAX_RANKS)) for count in variant_counts)
        yield from sorted(product(*rank_ranges), key=sum)
        return
    yield [0] * word_count
    yield [min(1, count - 1) for count in variant_counts]
    for rank in range(1, max(variant_counts)):
        for varied_index, count in enumerate(variant_counts):
            if rank < count:
                yield [rank * (index == varied_index) for index in range(word_count)]


def _concatenate_pronunciations(parts: Sequence[Pronunciation]) -> Pronunciation:
    syllables, word_starts, phone_count = [], [], 0
    for part in parts:
        word_starts.append(phone_count)
        syllables += [phone_count + start for start in part.syllables]
        phone_count += len(part.phones)
    return Pronunciation(
        phones=tuple(phone for part in parts for phone in part.phones),
        letters=tuple(letters for part in parts for letters in part.letters),
        syllables=tuple(syllables),
        stress=tuple(level for part in parts for level in part.stress),
        breaks=tuple(word_starts[1:]),
    )


@cache
def load_phonemizer(language: str) -> Phonemizer:
    """Return the process-wide phonemizer for the language code `language`."""
    return Phonemizer(language)
