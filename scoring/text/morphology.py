"""Morphological analysis of out-of-vocabulary words: suffixes, respellings and compounds."""

import re
from collections.abc import Callable, Iterator, Sequence

from scoring.text.affixes import Affix
from scoring.text.orthography import Orthography, read_language_settings
from scoring.text.phones import PRIMARY, SECONDARY, AlignedForm, get_stress, set_marks

# The maximum number of suffixes stripped from a word. Dutch words such as "kopjes" (kop-je-s) and
# "lopende" (lopen-d-e) have two.
_MAX_SUFFIXES = 2
_MAX_COMPOUND_PARTS = 4
_MAX_COMPOUND_LETTERS = 40


class MorphologicalAnalyzer:
    """Derives pronunciations from the words that `look_up_word` finds, using `affixes.toml`."""

    def __init__(
        self, orthography: Orthography, look_up_word: Callable[[str], Sequence[AlignedForm]]
    ) -> None:
        settings = read_language_settings(orthography.language, "affixes")
        self._orthography = orthography
        self._look_up_word = look_up_word
        self._affixes = [Affix(orthography, entry) for entry in settings["affixes"]]
        self._respellings = [(re.compile(old), new) for old, new in settings["respellings"]]
        parse = orthography.parser.parse_transcription
        self._linking_elements = {
            letters: parse(ipa) for letters, ipa in settings["joints"].items()
        }
        self._prefixes = {letters: parse(ipa) for letters, ipa in settings["prefixes"].items()}
        self._min_part_length: int = settings["shortest_part"]
        self.model_confirms_compounds: bool = settings["model_confirms_compounds"]

    def find_inflected_forms(
        self, word: str, max_depth: int = _MAX_SUFFIXES
    ) -> Sequence[AlignedForm]:
        """Return the pronunciations of a known `word`, or derive them from its known stem.

        At most `max_depth` suffixes or respellings are applied.
        """
        if (forms := self._look_up_word(word)) or not max_depth:
            return forms
        for pattern, replacement in self._respellings:
            respelled = pattern.sub(replacement, word)
            if respelled != word and (forms := self.find_inflected_forms(respelled, max_depth - 1)):
                return [self._orthography.aligner.align_word(word, form.codes) for form in forms]
        for affix in self._affixes:
            if stem := affix.strip_suffix(word):
                stem_forms = self.find_inflected_forms(stem, max_depth - 1)
                derived_forms = (affix.derive_form(word, form) for form in stem_forms)
                if forms := [form for form in derived_forms if form]:
                    return forms
        return ()

    def generate_compounds(self, word: str, max_parts: int = _MAX_COMPOUND_PARTS) -> Iterator[str]:
        """Yield the phone codes of each split of `word` into known parts, earliest split first."""
        if max_parts < 2 or len(word) > _MAX_COMPOUND_LETTERS:
            return
        for split_index in range(2, len(word) - self._min_part_length + 1):
            first_parts = list(self._generate_first_parts(word[:split_index]))
            if not first_parts:
                continue
            remainder = word[split_index:]
            last_parts = [form.codes for form in self.find_inflected_forms(remainder)]
            for last_part in last_parts or self.generate_compounds(remainder, max_parts - 1):
                yield from (_join_compound(first_part, last_part) for first_part in first_parts)

    def _generate_first_parts(self, letters: str) -> Iterator[str]:
        """Yield the phone codes of `letters` as a prefix, or as a word plus a linking element."""
        if letters in self._prefixes:
            yield self._prefixes[letters]
        for linking_element, codes in self._linking_elements.items():
            stem = letters.removesuffix(linking_element)
            if letters.endswith(linking_element) and len(stem) >= self._min_part_length:
                yield from (form.codes + codes for form in self._look_up_word(stem))


def _join_compound(first_part: str, last_part: str) -> str:
    """Concatenate the phone codes of two compound parts, with a syllable boundary between them.

    If `first_part` has primary stress, that of `last_part` becomes secondary.
    """
    if PRIMARY in map(get_stress, first_part):
        last_part = "".join(
            set_marks(code, SECONDARY) if get_stress(code) == PRIMARY else code
            for code in last_part
        )
    onset = set_marks(last_part[0], get_stress(last_part[0]), syllable_start=True)
    return first_part + onset + last_part[1:]
