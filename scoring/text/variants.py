"""The other ways in which natives say a word, from a language's `variants.toml`."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from scoring.text.orthography import Orthography, read_language_settings
from scoring.text.phones import AlignedForm
from scoring.text.rules import RewriteRule, apply_rules

MAX_PRONUNCIATIONS = 16
_MAX_CANDIDATES = 3 * MAX_PRONUNCIATIONS


class VariantGenerator:
    def __init__(self, spelling: Orthography) -> None:
        settings = read_language_settings(spelling.language, "variants")
        self._strip_marks = spelling.inventory.strip_marks
        self._obligatory_rules = spelling.compile_rules(settings["always"])
        by_word: dict[str, str] = settings["by_word"]
        self._match_word_prefix = re.compile("|".join(by_word)).match
        self._get_lexical_rule = cache(
            lambda start: spelling.compile_rules([{"change": by_word[start]}])[0]
        )
        self._accent_rules = [
            spelling.compile_rules(rules) for rules in settings["accents"].values()
        ]
        self._optional_rules = spelling.compile_rules(settings["optional"])
        self._sandhi_rules = spelling.compile_rules(settings["links"])
        self._mask_by_previous = self._build_context_masks(spelling, settings["links"], "previous")
        self._mask_by_next = self._build_context_masks(spelling, settings["links"], "next")

    @staticmethod
    def _build_context_masks(
        spelling: Orthography, links: Sequence[Mapping[str, Any]], side: str
    ) -> dict[str, int]:
        """For each neighbouring sound, one bit for each link that it allows."""
        enabled = dict.fromkeys(["", *spelling.inventory.phone_by_code], 0)
        for bit, link in enumerate(links):
            for sound in spelling.expand_class(link[side]) if side in link else "":
                enabled[sound] |= 1 << bit
        return enabled

    def get_sandhi_mask(self, previous: str, following: str) -> int:
        """The links that these neighbouring sounds allow, as bits. A pause is the empty string."""
        return self._mask_by_previous[previous] | self._mask_by_next[following]

    def generate_variants(
        self, word: str, forms: Sequence[AlignedForm], links: int = 0
    ) -> list[AlignedForm]:
        """The forms and their variants, those with the fewest changes first."""
        forms = [apply_rules(self._obligatory_rules, word, form) for form in forms]
        if beginning := self._match_word_prefix(word):
            forms += [
                self._get_lexical_rule(beginning[0]).rewrite_form(word, form) for form in forms
            ]
        forms += [
            apply_rules(accent, word, form) for accent in self._accent_rules for form in forms
        ]
        changes = dict.fromkeys(forms, 0)
        linking = (
            [rule for bit, rule in enumerate(self._sandhi_rules) if links >> bit & 1]
            if links
            else []
        )
        lines = "\n".join([form.codes for form in changes])
        for rule in self._optional_rules + linking:
            if rule.search_codes(lines):
                self._add_rule_variants(rule, word, changes)
                lines = "\n".join([form.codes for form in changes])
        if len(changes) == 1:
            return list(changes)
        distinct: dict[str, AlignedForm] = {}
        for form in sorted(changes, key=changes.__getitem__):
            distinct.setdefault(self._strip_marks(form.codes), form)
        return list(distinct.values())[:MAX_PRONUNCIATIONS]

    @staticmethod
    def _add_rule_variants(rule: RewriteRule, word: str, changes: dict[AlignedForm, int]) -> None:
        for form, count in list(changes.items()):
            if count and len(changes) >= _MAX_CANDIDATES:
                continue
            places = rule.find_spans(word, form)
            for start, end in places:
                changes.setdefault(rule.rewrite_span(form, start, end), count + 1)
            if len(places) > 1:
                changes.setdefault(rule.rewrite_form(word, form), count + 1)
