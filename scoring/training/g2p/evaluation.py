"""Implements `hardop evaluate --lexicons`: the accuracy of pronunciations against lexicons."""

import csv
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from scoring.errors import InputError
from scoring.language import list_language_codes
from scoring.text import pronounce
from scoring.text.characters import normalize_characters
from scoring.text.g2p import MODEL_FILE, G2PModel
from scoring.text.orthography import Orthography, load_orthography
from scoring.text.phones import AlignedForm
from scoring.text.rules import apply_rules
from scoring.training.g2p.entries import is_held_out, read_packaged_entries, read_reference_entries

_PUNCTUATION = '.,;:!?"“”„()…'
_TABLE_HEADER = f"{'':<44}{'words':>7}{'any':>9}{'first':>9}"


class PronunciationEvaluator:
    """Compares pronunciations with reference lexicons, or the packaged one if there are none.

    Both pronunciations are first normalized by the `folded_in_agreement` rewrite rules of
    `spelling.toml`, so that the differences which those rules remove do not count as errors.
    """

    def __init__(self, orthography: Orthography, lexicon_directory: Path) -> None:
        self._spelling = orthography
        self._normalization_rules = orthography.compile_rules(
            orthography.settings["folded_in_agreement"]
        )
        entries = read_reference_entries(orthography, lexicon_directory)
        self.has_reference_lexicon = bool(entries)
        self.reference: dict[str, list[AlignedForm]] = defaultdict(list)
        for entry in entries or read_packaged_entries(orthography):
            self.reference[entry.word].append(entry.form)

    def _normalize_form(self, word: str, form: AlignedForm) -> str:
        return self._spelling.inventory.strip_marks(
            apply_rules(self._normalization_rules, word, form).codes
        )

    def match_forms(self, word: str, forms: Iterable[AlignedForm]) -> list[bool]:
        """Return, for each of `forms`, whether it equals a reference pronunciation of `word`."""
        expected = {self._normalize_form(word, form) for form in self.reference[word]}
        return [self._normalize_form(word, form) in expected for form in forms]

    def pronounce_word(self, word: str) -> list[AlignedForm]:
        """Return the pronunciations that Hardop accepts for a prompt of only `word`."""
        encode = self._spelling.inventory.encode_phones
        pronunciations = pronounce(word, self._spelling.language.code)[0].pronunciations
        return [AlignedForm(encode(p.phones), p.letters) for p in pronunciations]

    def format_accuracy_row(
        self,
        label: str,
        word_counts: Mapping[str, int],
        predict: Callable[[str], list[AlignedForm]],
    ) -> str:
        """Format a table row: how often any, and the first, result of `predict` is correct."""
        total = any_count = first_count = 0
        for word, count in word_counts.items():
            matches = self.match_forms(word, predict(word))
            total += count
            any_count += count * any(matches)
            first_count += count * any(matches[:1])
        percentages = f"{any_count / total:>9.2%}{first_count / total:>9.2%}" if total else ""
        return f"{label:<44}{total:>7}{percentages}"


def _read_texts(manifests: Sequence[Path], language: str) -> list[str]:
    texts = []
    for path in manifests:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = csv.DictReader(file, delimiter="\t")
            texts += [row.get("text") or "" for row in rows if row.get("language") == language]
    return texts


def _count_tokens(texts: Iterable[str], orthography: Orthography) -> tuple[Counter[str], float]:
    """Return each word's count in `texts`, and the fraction of tokens that need the G2P model."""
    counts: Counter[str] = Counter()
    predicted_count = 0
    for text in texts:
        try:
            words = pronounce(text, orthography.language.code)
        except InputError:
            continue
        counts.update(
            normalize_characters(w.text, orthography.alphabet).strip(_PUNCTUATION).lower()
            for w in words
        )
        predicted_count += sum(word.guessed for word in words)
    return counts, predicted_count / max(1, counts.total())


def _format_language_table(
    orthography: Orthography, lexicon_directory: Path, texts: Sequence[str]
) -> str:
    evaluator = PronunciationEvaluator(orthography, lexicon_directory)
    counts, predicted_fraction = _count_tokens(texts, orthography)
    source = "the reference lexicons" if evaluator.has_reference_lexicon else "its packaged lexicon"
    lines = [
        f"{orthography.language.name} against {source}: "
        f"{counts.total()} running words, {predicted_fraction:.1%} of them guessed",
        _TABLE_HEADER,
    ]
    held_out = {word: 1 for word in evaluator.reference if is_held_out(word)}
    # Report the accuracy of `pronounce` only if there is a separate reference lexicon. `pronounce`
    # reads the packaged lexicon, so a comparison with that lexicon is circular.
    if evaluator.has_reference_lexicon:
        covered = {word: count for word, count in counts.items() if word in evaluator.reference}
        covered_held_out = {word: count for word, count in covered.items() if is_held_out(word)}
        lines += [
            evaluator.format_accuracy_row(label, word_counts, evaluator.pronounce_word)
            for label, word_counts in [
                ("Running words that the reference knows", covered),
                ("  each counted once", dict.fromkeys(covered, 1)),
                ("Running words never trained on", covered_held_out),
                ("  each counted once", dict.fromkeys(covered_held_out, 1)),
                ("All reference words never trained on", held_out),
            ]
        ]
    model = G2PModel(orthography.language.directory / MODEL_FILE, orthography.inventory)
    label = "The model alone, on words never trained on"
    return "\n".join([*lines, evaluator.format_accuracy_row(label, held_out, model.predict_forms)])


def evaluate_pronunciations(lexicon_directory: Path, manifests: list[Path]) -> str:
    """Return a text table of pronunciation accuracy for each language in `manifests`."""
    return "\n\n".join(
        _format_language_table(load_orthography(code), lexicon_directory, texts)
        for code in list_language_codes()
        if (texts := _read_texts(manifests, code))
    )
