"""Number verbalization. Templates in `reading.toml` select a style by name: `{1:ordinal}`."""

import re
from collections.abc import Callable, Mapping
from typing import Any

_MAX_CARDINAL_DIGITS = 15
_HOURS_ON_CLOCK, _MINUTES_IN_HOUR = 12, 60
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10}


def _parse_roman_numeral(numeral: str) -> int:
    values = [_ROMAN_VALUES[letter] for letter in numeral]
    pairs = zip(values, [*values[1:], 0], strict=True)
    return sum(-value if value < next_value else value for value, next_value in pairs)


class NumberVerbalizer:
    """Converts numbers to words. `settings` is the `numbers` table of `reading.toml`."""

    def __init__(self, language: str, settings: Mapping[str, Any]) -> None:
        self._language = language
        self._respellings = [(re.compile(old), new) for old, new in settings["respell"]]
        self._derived_styles = settings.get("styles", {})
        self._styles: dict[str, Callable[[str], str]] = {
            "cardinal": self._verbalize_cardinal,
            "ordinal": lambda digits: self._verbalize_integer(int(digits), "ordinal"),
            "digits": self._verbalize_digits,
            "month": lambda digits: settings["months"][int(digits) - 1],
            "hour": lambda digits: self._verbalize_hour(int(digits)),
            "next_hour": lambda digits: self._verbalize_hour(int(digits) + 1),
            "to_hour": lambda digits: self._verbalize_integer(_MINUTES_IN_HOUR - int(digits)),
            "from_half": lambda digits: self._verbalize_integer(
                abs(_MINUTES_IN_HOUR // 2 - int(digits))
            ),
        }

    def verbalize_number(self, number: str, style: str) -> str:
        """Return `number` as lowercase words in `style`.

        `number` is a Roman numeral, or digits with optional thousands separators.
        """
        digits = re.sub(r"\D", "", number) or str(_parse_roman_numeral(number))
        base_style, *replacements = self._derived_styles.get(style, [style])
        words = self._styles[base_style](digits)
        for pattern, replacement in replacements:
            words = re.sub(pattern, replacement, words)
        return words

    def _verbalize_cardinal(self, digits: str) -> str:
        if len(digits) > _MAX_CARDINAL_DIGITS:
            return self._verbalize_digits(digits)
        return self._verbalize_integer(int(digits))

    def _verbalize_digits(self, digits: str) -> str:
        names = {digit: self._verbalize_integer(int(digit)) for digit in set(digits)}
        return " ".join(names[digit] for digit in digits)

    def _verbalize_hour(self, hour: int) -> str:
        return self._verbalize_integer(hour % _HOURS_ON_CLOCK or _HOURS_ON_CLOCK)

    def _verbalize_integer(self, number: int, number_type: str = "cardinal") -> str:
        # Lazy import: num2words loads about fifty languages, and most prompts have no digits.
        from num2words import num2words

        words = num2words(number, lang=self._language, to=number_type)
        for pattern, replacement in self._respellings:
            words = pattern.sub(replacement, words)
        return words
