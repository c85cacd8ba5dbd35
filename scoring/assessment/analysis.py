"""Aligns, measures and scores an utterance, and builds its word results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from scoring.assessment.measures import Measures, compute_measures
from scoring.assessment.truncation import count_truncated_words, remove_leading_words
from scoring.audio.telephone import FRAMES_PER_SECOND
from scoring.decoding.alignment import AlignedWord, Alignment
from scoring.models.base import AcousticOutput, AlignmentScores, PhoneScore, ScoringModel
from scoring.result import PhoneResult, WordResult
from scoring.text import Word


@dataclass(frozen=True)
class Analysis:
    """An alignment with its measures and its pronunciation scores."""

    alignment: Alignment
    measures: Measures
    scores: AlignmentScores
    truncated_word_count: int
    """The number of leading prompt words that the recording's start cut off. None is judged."""

    def build_word_results(self) -> tuple[WordResult, ...]:
        """Return a result for each prompt word. A word that was not spoken is "omitted"."""
        prompt = self.alignment.prompt
        results, start = {}, 0
        for word, score in zip(self.alignment.scored_words, self.scores.word_scores, strict=True):
            phone_scores = self.scores.phones[start : start + len(word.phones)]
            results[word.index] = _build_spoken_word(prompt[word.index], word, score, phone_scores)
            start += len(word.phones)
        words = [results.get(i) or _build_omitted_word(word) for i, word in enumerate(prompt)]
        count = self.truncated_word_count
        neutral_score = round(fmean(self.scores.word_scores), 2)
        return (*(_mark_truncated(word, neutral_score) for word in words[:count]), *words[count:])


def analyze_utterance(
    words: Sequence[Word], output: AcousticOutput, model: ScoringModel, *, strict: bool = False
) -> Analysis | None:
    """Align and analyze `output` without verifying it. Return None if no word is aligned.

    With `strict`, the alignment may not omit or repeat any of `words`.
    """
    alignment = model.decoder.align_words(words, output.log_likelihoods, strict=strict)
    return analyze_alignment(alignment, output, model) if alignment else None


def analyze_alignment(
    alignment: Alignment, output: AcousticOutput, model: ScoringModel
) -> Analysis:
    """Compute the measures and scores of `alignment`, which was decoded from `output`.

    The regression's predictors exclude truncated words, unless no other word was spoken.
    """
    measures = compute_measures(alignment, output.log_likelihoods, model.decoder)
    truncated_count = count_truncated_words(alignment, output)
    if truncated_count and (intact := remove_leading_words(alignment, truncated_count)):
        predictors = compute_measures(intact, output.log_likelihoods, model.decoder).predictors
        scores = _pad_scores(model.phone_scorer.score_alignment(intact, output), alignment)
    else:
        predictors = measures.predictors
        scores = model.phone_scorer.score_alignment(alignment, output)
    measures = replace(measures, predictors=predictors | scores.predictors)
    return Analysis(alignment, measures, scores, truncated_count)


def _pad_scores(scores: AlignmentScores, alignment: Alignment) -> AlignmentScores:
    """Prepend the mean word score for each leading word and phone that `scores` does not cover."""
    mean_score = fmean(scores.word_scores)
    phones = [PhoneScore(mean_score)] * (len(alignment.scored_phones) - len(scores.phones))
    word_scores = [mean_score] * (len(alignment.scored_words) - len(scores.word_scores))
    return replace(
        scores, phones=phones + scores.phones, word_scores=word_scores + scores.word_scores
    )


def _mark_truncated(word: WordResult, score: float) -> WordResult:
    """Return `word` unjudged and with `score`. The times of an unrecorded word are all 0."""
    phones = tuple(
        PhoneResult(p.phone, p.start or 0.0, p.end or 0.0, score, False, False, None, p.letters)
        for p in word.phones
    )
    start, end = phones[0].start, phones[-1].end
    return replace(
        word, start=start, end=end, score=score, status="ok", phones=phones, truncated=True
    )


def _build_spoken_word(
    word: Word, aligned_word: AlignedWord, score: float, phone_scores: Sequence[PhoneScore]
) -> WordResult:
    pronunciation = aligned_word.pronunciation
    phones = tuple(
        PhoneResult(
            phone=symbol,
            start=phone.start / FRAMES_PER_SECOND,
            end=phone.end / FRAMES_PER_SECOND,
            score=round(phone_score.score, 2),
            judged=phone_score.judged,
            flagged=phone_score.flagged,
            heard=phone_score.heard,
            letters=letters,
        )
        for symbol, letters, phone, phone_score in zip(
            pronunciation.phones,
            pronunciation.letters,
            aligned_word.phones,
            phone_scores,
            strict=True,
        )
    )
    return WordResult(
        text=word.text,
        start=phones[0].start,
        end=phones[-1].end,
        score=round(score, 2),
        status="mispronounced" if any(phone.flagged for phone in phones) else "ok",
        guessed=word.guessed,
        phones=phones,
        syllables=pronunciation.syllables,
        stress=pronunciation.stress,
    )


def _build_omitted_word(word: Word) -> WordResult:
    pronunciation = word.pronunciations[0]
    phones = tuple(
        PhoneResult(phone, None, None, 0.0, False, False, None, letters)
        for phone, letters in zip(pronunciation.phones, pronunciation.letters, strict=True)
    )
    return WordResult(
        text=word.text,
        start=None,
        end=None,
        score=0.0,
        status="omitted",
        guessed=word.guessed,
        phones=phones,
        syllables=pronunciation.syllables,
        stress=pronunciation.stress,
    )
