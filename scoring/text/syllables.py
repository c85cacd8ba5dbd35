"""Syllabification by marked boundaries and the maximal onset principle."""

import re
from functools import lru_cache

from scoring.text.orthography import Orthography
from scoring.text.phones import AlignedForm, get_stress, is_syllable_start
from scoring.text.word import Pronunciation

_CLUSTER_CACHE_SIZE = 8192


class Syllabifier:
    """Splits phone sequences into syllables, using the legal `onsets` in `spelling.toml`."""

    def __init__(self, orthography: Orthography) -> None:
        inventory = self._inventory = orthography.inventory
        onsets = orthography.settings["onsets"].split()
        self._onsets = {""} | {inventory.encode_phones(onset.split("+")) for onset in onsets}
        vowels = "".join(sorted(inventory.vowel_codes))
        self._split_after_vowels = re.compile(f"[^{vowels}]*[{vowels}]").findall
        self._get_syllable_start = lru_cache(_CLUSTER_CACHE_SIZE)(self._find_syllable_start)

    def build_pronunciation(self, form: AlignedForm) -> Pronunciation:
        """Decode `form` to IPA phones, syllable start indices and a stress level per syllable."""
        segments = self._split_after_vowels(form.codes) or [form.codes]
        starts, offset = [0], len(segments[0])
        for segment in segments[1:]:
            starts.append(offset + self._get_syllable_start(segment))
            offset += len(segment)
        stress = tuple([get_stress(segment[-1]) for segment in segments])
        phones = self._inventory.decode_phones(form.codes)
        return Pronunciation(phones, form.letters, tuple(starts), stress)

    def _find_syllable_start(self, segment: str) -> int:
        """Return the index at which a syllable starts in `segment`, consonants followed by a vowel.

        A marked boundary, such as one between compound parts, overrides the longest legal onset.
        """
        for start in reversed(range(len(segment))):
            if is_syllable_start(segment[start]):
                return start
        consonants = self._inventory.strip_marks(segment[:-1])
        return next(start for start in range(len(segment)) if consonants[start:] in self._onsets)
