"""Resolves one spoken word to its base pronunciations, from the most reliable source."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from scoring.text.characters import strip_accents
from scoring.text.g2p import MODEL_FILE, G2PModel
from scoring.text.lexicon import TRUSTED_ROWS_FILE, Lexicon
from scoring.text.morphology import MorphologicalAnalyzer
from scoring.text.orthography import Orthography, read_language_settings
from scoring.text.phones import PRIMARY, AlignedForm, is_syllable_start, set_marks

WORD_CACHE_SIZE = 20_000
_MAX_SPLITS = 24
_REPEATED_CODE = re.compile(r"(.)\1")
# Matches an acute accent that only marks emphasis (wél, vóór), but not the final é of "logé".
_EMPHASIS_ACCENT = re.compile("é(?!e?s?$)|ó")


class ResolvedWord(NamedTuple):
    """A word's base pronunciations. `guessed` is true if only the G2P model supports them."""

    forms: Sequence[AlignedForm]
    guessed: bool


class WordResolver:
    """Tries `words.toml`, the lexicon, morphological analysis and the G2P model, in that order."""

    def __init__(self, orthography: Orthography) -> None:
        self._orthography = orthography
        language, settings = orthography.language, orthography.settings
        overrides = read_language_settings(language, "words")
        self._overrides: dict[str, str] = overrides["letters"] | overrides["words"]
        mask_path = language.directory / TRUSTED_ROWS_FILE if settings["vet_lexicon"] else None
        self._lexicon = Lexicon(settings["lexicon_package"], mask_path)
        reduced_vowels = set(orthography.expand_class("reduced"))
        self._full_vowels = orthography.inventory.vowel_codes - reduced_vowels
        self._search_primary_stress = re.compile(f"[{orthography.expand_class('V1')}]").search
        self.look_up_word = lru_cache(WORD_CACHE_SIZE)(self._look_up_uncached)

    @cached_property
    def _g2p_model(self) -> G2PModel:
        path = self._orthography.language.directory / MODEL_FILE
        return G2PModel(path, self._orthography.inventory)

    @cached_property
    def _analyzer(self) -> MorphologicalAnalyzer:
        return MorphologicalAnalyzer(self._orthography, self.look_up_word)

    def resolve_word(self, word: str) -> ResolvedWord:
        """Return at least one pronunciation of `word`. An uppercase letter denotes its name."""
        if forms := self.look_up_word(word):
            return ResolvedWord(forms, guessed=False)
        if len(word) == 1:
            return ResolvedWord(self.look_up_word(strip_accents(word).upper()), guessed=False)
        if forms := self._analyzer.find_inflected_forms(word) or self._find_unaccented_forms(word):
            return ResolvedWord(forms, guessed=False)
        word = word.lower()
        compounds = islice(self._analyzer.generate_compounds(word), _MAX_SPLITS)
        if not self._analyzer.model_confirms_compounds and (codes := next(compounds, "")):
            return ResolvedWord([self._orthography.aligner.align_word(word, codes)], guessed=False)
        predictions = self._g2p_model.predict_forms(word)
        prediction_by_key = {
            self._build_comparison_key(form.codes): form for form in reversed(predictions)
        }
        for codes in compounds:
            if confirmed_form := prediction_by_key.get(self._build_comparison_key(codes)):
                return ResolvedWord([confirmed_form], guessed=False)
        # If the G2P model predicts no phones at all, use the name of the word's first letter.
        first_letter = strip_accents(word).strip("'")[0].upper()
        return ResolvedWord(predictions or self.look_up_word(first_letter), guessed=True)

    def _build_comparison_key(self, codes: str) -> str:
        """Return `codes` without stress and syllable marks, and with doubled phones merged."""
        return _REPEATED_CODE.sub(r"\1", self._orthography.inventory.strip_marks(codes))

    def _find_unaccented_forms(self, word: str) -> Sequence[AlignedForm]:
        unaccented = _EMPHASIS_ACCENT.sub(lambda match: strip_accents(match[0]), word)
        forms = self._analyzer.find_inflected_forms(unaccented) if unaccented != word else ()
        return [self._orthography.aligner.align_word(word, form.codes) for form in forms]

    def _look_up_uncached(self, word: str) -> Sequence[AlignedForm]:
        """Return the pronunciations of `word` in `words.toml`, or else in the lexicon, if any."""
        orthography = self._orthography
        if override := self._overrides.get(word):
            return [
                orthography.aligner.align_word(word.lower(), self._parse_transcription(alternative))
                for alternative in override.split("|")
            ]
        if len(word) == 1:
            return ()
        transcriptions = map(self._insert_syllable_marks, self._lexicon.get_transcriptions(word))
        return [
            self._ensure_primary_stress(word, orthography.parse_entry(word, transcription)[0])
            for transcription in transcriptions
        ]

    def _parse_transcription(self, transcription: str) -> str:
        parser = self._orthography.parser
        return parser.parse_transcription(self._insert_syllable_marks(transcription))

    def _insert_syllable_marks(self, transcription: str) -> str:
        if not self._orthography.settings["stress_marks_start_syllables"]:
            return transcription
        return transcription.replace("ˈ", ".ˈ").replace("ˌ", ".ˌ")

    def _ensure_primary_stress(self, word: str, form: AlignedForm) -> AlignedForm:
        """Add primary stress to `form` if it has none and has an unreduced vowel.

        Use a G2P prediction with the same phones if there is one, or else the first such vowel.
        """
        codes, strip_marks = form.codes, self._orthography.inventory.strip_marks
        if self._search_primary_stress(codes):
            return form
        vowel_indices = [index for index, code in enumerate(codes) if code in self._full_vowels]
        if not vowel_indices:
            return form
        for prediction in self._g2p_model.predict_forms(word) if len(vowel_indices) > 1 else ():
            if strip_marks(prediction.codes) == strip_marks(codes):
                return prediction
        index = vowel_indices[0]
        stressed_code = set_marks(codes[index], PRIMARY, is_syllable_start(codes[index]))
        return AlignedForm(codes[:index] + stressed_code + codes[index + 1 :], form.letters)
