"""A language's `spelling.toml`, which maps its letters and its lexicons' symbols to its phones."""

import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from scoring.language import Language, load_language
from scoring.text.alignment import GraphemeAligner
from scoring.text.phones import (
    AlignedForm,
    PhoneInventory,
    TranscriptionParser,
    get_stress,
    is_syllable_start,
)
from scoring.text.rules import RewriteRule, apply_rules


def read_language_settings(language: Language, name: str) -> dict[str, Any]:
    """Parse `<name>.toml` in the directory of `language`."""
    return tomllib.loads((language.directory / f"{name}.toml").read_text("utf-8"))


class Orthography:
    """A language's phone inventory, transcription parser, grapheme aligner and phone classes."""

    def __init__(self, language: Language) -> None:
        self.language = language
        settings = self.settings = read_language_settings(language, "spelling")
        self.alphabet: str = settings["alphabet"]
        self.inventory = PhoneInventory(language)
        self.parser = TranscriptionParser(self.inventory, settings["notation"])
        self.aligner = GraphemeAligner(self.inventory, settings["spellings"], settings["silent"])
        self._classes = settings.get("classes", {}) | {
            "V": " ".join(language.vowels),
            "C": " ".join(language.consonants),
        }
        self._convention_rules = self.compile_rules(settings["conventions"])

    def expand_class(self, item: str) -> str:
        """Return the phone codes that match one rewrite-rule `item`, such as `V1` or `p,b`."""
        codes = ""
        for name in item.split(","):
            base_name = name.strip(".012")
            for code in self.inventory.list_codes(self._classes.get(base_name, base_name).split()):
                stress_matches = not name[-1].isdigit() or get_stress(code) == int(name[-1])
                if stress_matches and (name[0] != "." or is_syllable_start(code)):
                    codes += code
        return codes

    def compile_rules(self, entries: Iterable[Mapping[str, Any]]) -> list[RewriteRule]:
        """Compile the rewrite rules in the TOML tables `entries` for this language's phones."""
        return [RewriteRule(self.inventory, self.expand_class, entry) for entry in entries]

    def parse_entry(self, word: str, transcription: str) -> tuple[AlignedForm, int]:
        """Parse a lexicon entry, and apply the `conventions` rewrite rules of `spelling.toml`.

        Return the pronunciation and the number of edits needed to align it with the word's letters.
        """
        codes = self.parser.parse_transcription(transcription)
        original_form, cost = self.aligner.align_with_cost(word, codes)
        form = apply_rules(self._convention_rules, word, original_form)
        if form is original_form:
            return form, cost
        return self.aligner.align_with_cost(word, form.codes)


@cache
def load_orthography(language_code: str) -> Orthography:
    """Return the process-wide orthography for `language_code`."""
    return Orthography(load_language(language_code))
