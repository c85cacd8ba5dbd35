"""Verifies and assesses an utterance, as a reading, a minimal-pair drill or a word retry."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from scoring.assessment.analysis import Analysis, analyze_alignment, analyze_utterance
from scoring.assessment.measures import Measures
from scoring.assessment.minimal_pairs import (
    apply_choice,
    classify_isolated_word,
    find_best_neighbor,
)
from scoring.assessment.substitutions import Substitution, build_error_variant
from scoring.decoding.alignment import Alignment
from scoring.models.base import AcousticOutput, ScoringModel
from scoring.result import Choice, WordResult
from scoring.text import Pronunciation, Word

# Each comparison aligns the word again. Further occurrences of flagged phones stay undecided.
_MAX_RETRY_COMPARISONS = 8


@dataclass(frozen=True)
class Assessment:
    """The outcome for an utterance that passed verification."""

    measures: Measures
    words: tuple[WordResult, ...]
    choice: Choice | None = None
    """See `Result.chosen`."""


class Assessor(Protocol):
    """Assesses utterances of one prompt."""

    @property
    def online_prompt(self) -> Sequence[Word]:
        """The words that online alignment tracks during the take."""

    def assess_utterance(self, output: AcousticOutput) -> Assessment | None:
        """Assess `output`, or return None if it is not an attempt to read the prompt."""


@dataclass(frozen=True)
class ReadingAssessor:
    """Scores every phone of a prompt that is read aloud."""

    model: ScoringModel
    words: Sequence[Word]

    @property
    def online_prompt(self) -> Sequence[Word]:
        return self.words

    def assess_utterance(self, output: AcousticOutput) -> Assessment | None:
        if alignment := _find_verified_alignment(self.words, output, self.model):
            analysis = analyze_alignment(alignment, output, self.model)
            return Assessment(analysis.measures, analysis.build_word_results())
        # One wrong phone can make a short word fail verification. If a word that differs in one
        # phone passes, that phone is assessed as in a drill, instead of rejecting the take.
        if len(self.words) == 1 and (
            neighbor := find_best_neighbor(self.words[0], output, self.model.decoder)
        ):
            drill = DrillAssessor(self.model, self.words[0], neighbor)
            if assessment := drill.assess_as_other_word(output):
                return replace(assessment, choice=None)
        return None


@dataclass(frozen=True)
class DrillAssessor:
    """Decides which word of a minimal pair was spoken. Only the contrasting phone is flagged."""

    model: ScoringModel
    asked_word: Word
    other_word: Word

    @property
    def online_prompt(self) -> Sequence[Word]:
        """One word with both words' pronunciations, so that speaking either one ends the take."""
        pronunciations = self.asked_word.pronunciations + self.other_word.pronunciations
        return [replace(self.asked_word, pronunciations=pronunciations)]

    def assess_utterance(self, output: AcousticOutput) -> Assessment | None:
        if alignment := _find_verified_alignment([self.asked_word], output, self.model):
            return self._build_assessment(analyze_alignment(alignment, output, self.model), output)
        return self.assess_as_other_word(output)

    def assess_as_other_word(self, output: AcousticOutput) -> Assessment | None:
        """Assess `output` against `asked_word`, if it passes verification for `other_word`."""
        if not _find_verified_alignment([self.other_word], output, self.model):
            return None
        analysis = analyze_utterance([self.asked_word], output, self.model, strict=True)
        return self._build_assessment(analysis, output) if analysis else None

    def _build_assessment(self, analysis: Analysis, output: AcousticOutput) -> Assessment:
        (word,) = analysis.build_word_results()
        if word.truncated:
            return Assessment(analysis.measures, (word,))
        choice = classify_isolated_word(self.asked_word, self.other_word, output, self.model)
        return Assessment(analysis.measures, (apply_choice(word, self.other_word, choice),), choice)


@dataclass(frozen=True)
class RetryAssessor:
    """Assesses a word as a reading, then compares it with the errors that were flagged before.

    A previously flagged phone is judged correct only if the word clearly wins that comparison, and
    is otherwise unjudged. The comparison never adds a flag, which would be false too often.
    """

    model: ScoringModel
    word: Word
    substitutions: Sequence[Substitution]

    @property
    def online_prompt(self) -> Sequence[Word]:
        return [self.word]

    def assess_utterance(self, output: AcousticOutput) -> Assessment | None:
        assessment = ReadingAssessor(self.model, [self.word]).assess_utterance(output)
        if assessment is None or assessment.words[0].truncated:
            return assessment
        (result,) = assessment.words
        symbols = tuple(phone.phone for phone in result.phones)
        pronunciation = next(p for p in self.word.pronunciations if p.phones == symbols)
        heard_by_phone = {item.phone: item.heard for item in self.substitutions}
        indices = [index for index, symbol in enumerate(symbols) if symbol in heard_by_phone]
        phones = list(result.phones)
        for rank, index in enumerate(indices):
            if not phones[index].flagged:
                is_corrected = rank < _MAX_RETRY_COMPARISONS and self._is_corrected(
                    pronunciation, index, heard_by_phone[symbols[index]], output
                )
                phones[index] = replace(phones[index], judged=is_corrected)
        choice: Choice | None = None
        if any(phones[index].flagged for index in indices):
            choice = "other"
        elif indices and all(phones[index].judged for index in indices):
            choice = "asked"
        return Assessment(assessment.measures, (replace(result, phones=tuple(phones)),), choice)

    def _is_corrected(
        self, pronunciation: Pronunciation, index: int, heard: str | None, output: AcousticOutput
    ) -> bool:
        """Return whether the phone at `index` wins against `heard`, or its confusions if None."""
        language = self.model.language
        confusions = language.confusable_phones[pronunciation.phones[index]]
        substitutes = [*confusions, ""] if heard is None else [heard]
        variant = build_error_variant(self.word, pronunciation, index, substitutes, language)
        if variant is None:
            return False
        word = replace(self.word, pronunciations=(pronunciation,))
        return classify_isolated_word(word, variant, output, self.model) == "asked"


def create_assessor(
    model: ScoringModel,
    words: Sequence[Word],
    other_word: Word | None = None,
    substitutions: Sequence[Substitution] = (),
) -> Assessor:
    """Return the assessor for `words`. The parameters are those of `Scorer`."""
    if other_word:
        return DrillAssessor(model, words[0], other_word)
    if substitutions:
        return RetryAssessor(model, words[0], substitutions)
    return ReadingAssessor(model, words)


def _find_verified_alignment(
    words: Sequence[Word], output: AcousticOutput, model: ScoringModel
) -> Alignment | None:
    """Return the alignment of `words`, or None if there is none or the verifier rejects it."""
    alignment = model.decoder.align_words(words, output.log_likelihoods)
    return alignment if alignment and model.verifier.is_attempt(alignment, output) else None
