"""Phonological rewrite rules in the notation `source > target / left _ right`: `n > ∅ / ə _ #`.

Each item is a phone, a class (V, C or one that the language defines) or a set such as `p,b`.
A digit after a vowel requires that stress level, and a dot before it a marked syllable start.
`#` is a word boundary (as the left context it must be the only item) and `∅` is the empty string.
In the right context, an item may end in `*` (zero or more) or `?` (optional).
"""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from scoring.text.phones import (
    UNSTRESSED,
    AlignedForm,
    PhoneInventory,
    get_stress,
    is_syllable_start,
    set_marks,
)

_EMPTY_SYMBOL = "∅"


class RewriteRule:
    """A rewrite rule, compiled to a regex over phone codes.

    `entry["change"]` is the rule. The optional regexes `entry["letters"]` and `entry["word"]`
    restrict it by the spelling of the rewritten phones and of the whole word.
    """

    def __init__(
        self,
        inventory: PhoneInventory,
        expand_class: Callable[[str], str],
        entry: Mapping[str, Any],
    ) -> None:
        self._inventory = inventory
        self._expand_class = expand_class
        change, _, context = entry["change"].partition("/")
        source, target = change.replace(_EMPTY_SYMBOL, "").split(">")
        left, _, right = context.partition("_")
        left_regex, right_regex = self._build_regex(left, "^"), self._build_regex(right, "$")
        source_regex = self._build_regex(source, "")
        # The pattern matches the phones to rewrite (`source_regex`) first, and only then checks the
        # left context with a lookbehind. Starting with a character class instead of a lookbehind
        # lets the regex engine skip positions that cannot match.
        lookbehind = f"(?<={left_regex}{source_regex})" if left_regex else ""
        self._pattern = re.compile(f"{source_regex}{lookbehind}(?={right_regex})", re.MULTILINE)
        self.search_codes = self._pattern.search
        self._target = inventory.encode_phones(target.split())
        self._match_letters = re.compile(entry["letters"]).fullmatch if "letters" in entry else None
        self._search_word = re.compile(entry["word"]).search if "word" in entry else None

    def _build_regex(self, items: str, boundary_anchor: str) -> str:
        """Translate space-separated rule `items` to a regex, with `boundary_anchor` for `#`."""
        regex = ""
        for item in items.split():
            names = item.rstrip("*?").split(",")
            branches = [boundary_anchor] if "#" in names else []
            if codes := "".join(self._expand_class(name) for name in names if name != "#"):
                branches.append(f"[{codes}]")
            group = branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"
            regex += group + (item[-1] if item[-1] in "*?" else "")
        return regex

    def find_spans(self, word: str, form: AlignedForm) -> list[tuple[int, int]]:
        """Return the (start, end) indices of the phones in `form` that this rule rewrites."""
        if self._search_word and not self._search_word(word):
            return []
        spans = [match.span() for match in self._pattern.finditer(form.codes)]
        if self._match_letters is None:
            return spans
        return [
            (start, end)
            for start, end in spans
            if self._match_letters("".join(form.letters[start:end]))
        ]

    def rewrite_form(self, word: str, form: AlignedForm) -> AlignedForm:
        """Rewrite every matching span of `form`. Return `form` itself if there is none."""
        for start, end in reversed(self.find_spans(word, form)):
            form = self.rewrite_span(form, start, end)
        return form

    def rewrite_span(self, form: AlignedForm, start: int, end: int) -> AlignedForm:
        """Replace the phones from `start` to `end` with the rule's target, preserving the letters.

        A deletion of all phones returns `form` unchanged.
        """
        codes, letters = form
        target, graphemes = self._target, letters[start:end]
        if not target:
            if end - start == len(codes):
                return form
            # Reassign the letters of the deleted phones to the previous phone, or to the next phone
            # if the deletion is at the start of the word.
            merge_start, merge_end = (start - 1, end) if start else (start, end + 1)
            merged = "".join(letters[merge_start:merge_end])
            return AlignedForm(
                codes[:start] + codes[end:], (*letters[:merge_start], merged, *letters[merge_end:])
            )
        if len(target) != len(graphemes):
            graphemes = ("".join(graphemes), *[""] * (len(target) - 1))
        if start < end:
            target = self._copy_marks_to_target(codes[start:end])
        return AlignedForm(
            codes[:start] + target + codes[end:], letters[:start] + graphemes + letters[end:]
        )

    def _copy_marks_to_target(self, source: str) -> str:
        """Return the rule's target codes with the stress and syllable-start mark of `source`."""
        stress, syllable_start = max(map(get_stress, source)), is_syllable_start(source[0])
        codes = ""
        for code in self._target:
            is_vowel = code in self._inventory.vowel_codes
            codes += set_marks(code, stress if is_vowel else UNSTRESSED, syllable_start)
            stress, syllable_start = UNSTRESSED if is_vowel else stress, False
        return codes


def apply_rules(rules: Iterable[RewriteRule], word: str, form: AlignedForm) -> AlignedForm:
    """Apply `rules` in order to the pronunciation `form`. Return `form` if none matches."""
    for rule in rules:
        if rule.search_codes(form.codes):
            form = rule.rewrite_form(word, form)
    return form
