"""Regular suffixes, which derive a word's spelling and pronunciation from those of its stem."""

import re
from collections.abc import Mapping
from typing import Any

from scoring.text.orthography import Orthography
from scoring.text.phones import AlignedForm


class Affix:
    """A suffix and its phonological rules: one `affixes` entry of `affixes.toml`."""

    def __init__(self, orthography: Orthography, entry: Mapping[str, Any]) -> None:
        self._orthography = orthography
        self._suffix: str = entry["ending"]
        self._stem_ending: str = entry.get("replaces", "")
        self._match_stem = re.compile(f"(?:{entry.get('after', '')}){self._stem_ending}$").search
        self._rules = orthography.compile_rules(entry["sounds"])

    def strip_suffix(self, word: str) -> str | None:
        """Return the stem of `word`, or None if `word` is not a valid stem plus this suffix."""
        if not word.endswith(self._suffix):
            return None
        stem = word.removesuffix(self._suffix) + self._stem_ending
        return stem if self._match_stem(stem) else None

    def add_suffix(self, stem: str) -> str | None:
        """Return the suffixed word, or None if `stem` does not take this suffix."""
        if not self._match_stem(stem):
            return None
        return stem.removesuffix(self._stem_ending) + self._suffix

    def derive_form(self, word: str, stem_form: AlignedForm) -> AlignedForm | None:
        """Return the pronunciation of the suffixed `word`, given its stem's pronunciation.

        The first of this suffix's rules that matches `stem_form` applies. Return None if none does.
        """
        for rule in self._rules:
            if (rewritten := rule.rewrite_form(word, stem_form)) is not stem_form:
                return self._orthography.aligner.align_word(word, rewritten.codes)
        return None
