"""Text normalization: expands numbers, money, abbreviations and acronyms to spoken words."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice, product
from typing import Any

from scoring.text.numbers import NumberVerbalizer
from scoring.text.orthography import Orthography, read_language_settings
from scoring.text.phones import AlignedForm

Verbalization = tuple[str, ...]
"""The spoken words for one token, in lowercase. An uppercase letter denotes that letter's name."""

_MAX_VERBALIZATIONS = 6
# A longer run of letters is split into chunks of this length, to keep the running time linear.
_MAX_WORD_LETTERS = 60
_MAX_ACRONYM_LETTERS = 5
# An uppercase lexicon word with at most this many letters, such as US or WHO, is also accepted when
# it is spelled out letter by letter.
_MAX_AMBIGUOUS_LETTERS = 3
_WORD = re.compile(rf"'?[^\W\d_](?:'?[^\W\d_]){{0,{_MAX_WORD_LETTERS - 1}}}")
# Matches camel case such as YouTube and eBike, but not McAllen or IJsland.
_CAMEL_CASE = re.compile("(?=[A-Z]?[a-z]*?[aeiouy])[A-Z]?[a-z]+[A-Z][A-Za-z]*")
_CASED_PART = re.compile("[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ACRONYM = re.compile(r"([A-Z]{2,}|[^aeiouyà-ÿ']+?)('s|'S|(?<=[A-Z])s)?")
_VOWEL = re.compile("[aeiouyà-ÿ]")
_CONSONANT_CLUSTER = re.compile("[^aeiouy]{3}")
_TEMPLATE_FIELD = re.compile(r"\{(\d):(\w+)\}")
_OPENING_PUNCTUATION = "\"'([{<«‹“„‚¿¡*_"
_CLOSING_PUNCTUATION = "\"')]}>»›”“*_,;:!?…"


class _VerbalizationRule:
    """One `patterns` entry of `reading.toml`. `macros` defines each `<name>` in its regexes."""

    def __init__(self, entry: Mapping[str, Any], macros: Mapping[str, str]) -> None:
        def compile_regex(key: str) -> re.Pattern[str]:
            regex = re.sub(r"<([a-z_]+)>", lambda match: macros[match[1]], entry.get(key, ".*"))
            return re.compile(regex, re.IGNORECASE)

        self.match_token = compile_regex("match").match
        self.match_previous = compile_regex("previous").fullmatch
        self.match_next = compile_regex("next").fullmatch
        self.templates: list[str] = entry["say"]


class TextNormalizer:
    """Converts written tokens to spoken words by the rules in a language's `reading.toml`."""

    def __init__(
        self, orthography: Orthography, look_up_word: Callable[[str], Sequence[AlignedForm]]
    ) -> None:
        settings = self._settings = read_language_settings(orthography.language, "reading")
        self._look_up_word = look_up_word
        self._number_verbalizer = NumberVerbalizer(orthography.language.code, settings["numbers"])
        self._abbreviations: dict[str, str] = settings["abbreviations"]
        self._units: dict[str, str] = settings["units"]
        self._currencies: dict[str, str] = settings["currencies"]
        self._clitics = frozenset(settings["clitics"])
        self._match_context_word = re.compile(settings["context_words"], re.IGNORECASE).fullmatch

    @cached_property
    def _rules(self) -> list[_VerbalizationRule]:
        """The pattern rules, compiled on first use because most prompts need none."""
        macros = self._settings["pattern_parts"]
        return [_VerbalizationRule(entry, macros) for entry in self._settings["patterns"]]

    def verbalize_tokens(
        self, tokens: Sequence[str], ignore_case: bool
    ) -> list[list[Verbalization]]:
        """Return each token's verbalizations, the most common first. An unspoken token has none.

        `tokens` are results of `normalize_characters`. With `ignore_case`, uppercase letters do
        not indicate an acronym.
        """
        padded = ["", *tokens, "", ""]
        results: list[list[Verbalization]] = []
        while (index := len(results)) < len(tokens):
            previous_token, token, next_token, second_next_token = padded[index : index + 4]
            money = self._verbalize_money(
                token.lstrip(_OPENING_PUNCTUATION), next_token, second_next_token
            )
            results += money or [
                self._verbalize_token(token, previous_token, next_token, ignore_case)
            ]
        return results

    def _verbalize_money(
        self, token: str, next_token: str, second_next_token: str
    ) -> list[list[Verbalization]]:
        """Verbalize an amount of money that spans several tokens. Return [] if `token` starts none.

        The words are assigned to the tokens in spoken order: in Dutch "€ 5", the currency sign
        gets "vijf" and the digit gets "euro".
        """
        sign, attached = token[:1], token[1:]
        number, scale = (attached, next_token) if attached else (next_token, second_next_token)
        if sign not in self._currencies or not number[:1].isdecimal():
            return []
        if scale.rstrip(_CLOSING_PUNCTUATION + ".").lower() in self._settings["scales"]:
            quantity = self._verbalize_token(number)
            scale_and_currency = [
                self._verbalize_token(scale, ignore_case=True),
                _parse_alternatives(self._currencies[sign]),
            ]
            if attached:
                return [quantity, _combine_segments(scale_and_currency)]
            return [quantity, *scale_and_currency]
        if attached:
            return []
        verbalizations = self._verbalize_token(sign + number)
        first_word = verbalizations[0][:1]
        return [[first_word], [words[1:] for words in verbalizations if words[:1] == first_word]]

    def _verbalize_token(
        self, token: str, previous_token: str = "", next_token: str = "", ignore_case: bool = False
    ) -> list[Verbalization]:
        left_stripped = token.lstrip(_OPENING_PUNCTUATION)
        if token[: len(token) - len(left_stripped)].endswith("'"):
            first_word = re.split(r"\W", left_stripped, maxsplit=1)[0]
            if first_word.lower() in self._clitics:
                left_stripped = "'" + left_stripped
        with_period = left_stripped.rstrip(_CLOSING_PUNCTUATION).lower()
        stripped = left_stripped.rstrip(_CLOSING_PUNCTUATION + ".")
        lowercase = stripped.lower()
        if previous_token[-1:].isdigit() and lowercase in self._units:
            return _parse_alternatives(self._units[lowercase])
        if expansion := self._abbreviations.get(with_period) or self._abbreviations.get(lowercase):
            return _parse_alternatives(expansion)
        is_word = stripped.isalpha() and len(stripped) <= _MAX_WORD_LETTERS
        if is_word and not self._match_context_word(stripped):
            return self._verbalize_letters(stripped, ignore_case)
        segments = self._verbalize_segments(
            stripped,
            previous_token.strip(_OPENING_PUNCTUATION),
            next_token.strip(_OPENING_PUNCTUATION + _CLOSING_PUNCTUATION + "."),
            ignore_case,
        )
        return _combine_segments(segments) if segments else []

    def _verbalize_segments(
        self, token: str, previous_token: str, next_token: str, ignore_case: bool
    ) -> list[list[Verbalization]]:
        """Split `token` into units, pattern matches, words and symbols, and verbalize each."""
        segments, start = [], 0
        while start < len(token):
            follows_digit = token[start - 1 : start].isdigit()
            rest = token[start : start + _MAX_WORD_LETTERS].lower()
            if follows_digit and (unit := self._units.get(rest) or self._abbreviations.get(rest)):
                verbalizations, start = _parse_alternatives(unit), len(token)
            elif rule_result := self._apply_first_rule(token, start, previous_token, next_token):
                verbalizations, start = rule_result
            elif match := _WORD.match(token, start):
                letters = match[0] if start == 0 else match[0].lstrip("'")
                verbalizations, start = self._verbalize_letters(letters, ignore_case), match.end()
            else:
                symbol = token[start]
                name = self._settings["symbols"].get(symbol) or self._currencies.get(symbol)
                verbalizations, start = _parse_alternatives(name) if name else [], start + 1
            if verbalizations:
                segments.append(verbalizations)
        return segments

    def _apply_first_rule(
        self, token: str, start: int, previous_token: str, next_token: str
    ) -> tuple[list[Verbalization], int] | None:
        """Return the verbalizations and end index of the first rule that matches at `start`."""
        for rule in self._rules:
            match = rule.match_token(token, start)
            if match and rule.match_previous(previous_token) and rule.match_next(next_token):
                expansions = [self._expand_template(template, match) for template in rule.templates]
                return list(chain(*map(_combine_segments, expansions))), match.end()
        return None

    def _expand_template(self, template: str, match: re.Match[str]) -> list[list[Verbalization]]:
        """Return the alternatives for each item of `template`, with fields filled from `match`."""
        segments = []
        for item in template.split():
            if field := _TEMPLATE_FIELD.fullmatch(item):
                item = self._verbalize_field(match[int(field[1])], field[2])
            segments.append(_parse_alternatives(item))
        return segments

    def _verbalize_field(self, value: str, style: str) -> str:
        if style == "currency":
            return self._currencies[value]
        if style == "letters":
            return " ".join(filter(str.isalpha, value.upper()))
        return self._number_verbalizer.verbalize_number(value.upper(), style)

    def _verbalize_letters(self, letters: str, ignore_case: bool) -> list[Verbalization]:
        """Verbalize `letters` as an abbreviation, an acronym, camel case or an ordinary word."""
        word = letters.lower()
        if expansion := self._abbreviations.get(word):
            return _parse_alternatives(expansion)
        if ignore_case or letters[1:] == word[1:]:
            letters = word
        is_known = bool(self._look_up_word(word))
        acronym = None if is_known and letters == word else _ACRONYM.fullmatch(letters)
        if acronym and len(acronym[1]) <= _MAX_ACRONYM_LETTERS and acronym[1].isascii():
            *initial_letters, last_letter = list(acronym[1].upper())
            letter_names = (*initial_letters, last_letter + ("'s" if acronym[2] else ""))
            if not _VOWEL.search(word):
                return [letter_names]
            is_long = len(acronym[1]) > _MAX_AMBIGUOUS_LETTERS
            if is_known and is_long:
                return [(word,)]
            is_pronounceable = is_known or (is_long and not _CONSONANT_CLUSTER.search(word))
            return [(word,), letter_names] if is_pronounceable else [letter_names, (word,)]
        if not is_known and _CAMEL_CASE.fullmatch(letters):
            parts = _CASED_PART.findall(letters)
            return _combine_segments(
                [self._verbalize_letters(part, ignore_case=False) for part in parts]
            )
        return [(word,)]


def _parse_alternatives(text: str) -> list[Verbalization]:
    return [tuple(alternative.split()) for alternative in text.split("|")]


def _combine_segments(segments: Sequence[Sequence[Verbalization]]) -> list[Verbalization]:
    """Concatenate one alternative per segment, in up to `_MAX_VERBALIZATIONS` distinct ways."""
    combinations = islice(product(*segments), _MAX_VERBALIZATIONS)
    return list(dict.fromkeys(tuple(chain(*combination)) for combination in combinations))
