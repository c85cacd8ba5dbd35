"""Decides which word of a minimal pair was spoken, and marks the contrasting phone."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from statistics import fmean

import numpy as np

from scoring.decoding.decoder import Decoder
from scoring.decoding.graph import SEGMENTS_PER_UNIT
from scoring.language import NOISE
from scoring.models.base import AcousticOutput, ScoringModel
from scoring.result import Choice, PhoneResult, WordResult
from scoring.text import Word

_MAX_SHORT_WORD_PHONES = 8
_MAX_NOISE_FRACTION = 0.15
# The two prompts' path weights must differ by more than this many nats for a decision.
_DECISION_MARGIN = 5.0
# A false error report is worse than a missed one, so the decision "other" also requires that the
# phone scorer rates the contrasting phone of the asked word below this score.
_MAX_ERROR_SCORE = 8.5
# Below this mean phone score, the audio is probably neither word of the pair.
_MIN_MEAN_PHONE_SCORE = 8.0


def classify_minimal_pair(
    asked: Sequence[Word], other: Sequence[Word], output: AcousticOutput, model: ScoringModel
) -> Choice | None:
    """Return which of the prompts `asked` and `other` matches `output`, or None if undecided."""
    asked_alignment, other_alignment = (
        model.decoder.align_words(words, output.log_likelihoods, strict=True)
        for words in (asked, other)
    )
    if asked_alignment is None or other_alignment is None:
        return None
    margin = asked_alignment.path.weight - other_alignment.path.weight
    if abs(margin) <= _DECISION_MARGIN:
        return None
    if margin > 0:
        return "asked"
    asked_units = [phone.unit for phone in asked_alignment.scored_phones]
    other_units = [phone.unit for phone in other_alignment.scored_phones]
    index, _ = _find_first_difference(asked_units, [other_units])
    scores = model.phone_scorer.score_alignment(asked_alignment, output)
    return "other" if scores.phones[index].score < _MAX_ERROR_SCORE else None


def classify_isolated_word(
    asked: Word, other: Word, output: AcousticOutput, model: ScoringModel
) -> Choice | None:
    """Return `classify_minimal_pair` for one word, but None for "asked" if a third word was spoken.

    The pair's margin only shows which of the two is closer, so "asked" must also match on its own.
    """
    choice = classify_minimal_pair([asked], [other], output, model)
    return None if choice == "asked" and not _matches_audio(asked, output, model) else choice


def apply_choice(word: WordResult, other_word: Word, choice: Choice | None) -> WordResult:
    """Return `word` with its flags replaced: `choice` alone decides the contrasting phone's flag.

    The contrasting phone is the first that differs from `other_word`. No other phone is judged.
    """
    candidates = [pronunciation.phones for pronunciation in other_word.pronunciations]
    contrast_index, replacement = _find_first_difference([p.phone for p in word.phones], candidates)
    heard = None if replacement is None else "".join(replacement)

    def update_flags(index: int, phone: PhoneResult) -> PhoneResult:
        judged = index == contrast_index and choice is not None
        flagged = judged and choice == "other"
        return replace(phone, judged=judged, flagged=flagged, heard=heard if flagged else None)

    phones = tuple(update_flags(index, phone) for index, phone in enumerate(word.phones))
    return replace(word, phones=phones, status="mispronounced" if choice == "other" else "ok")


def find_best_neighbor(word: Word, output: AcousticOutput, decoder: Decoder) -> Word | None:
    """Return `word` with the single phone substitution that best matches `output`.

    A vowel may become any other vowel, and a consonant any of its known confusions. Return None
    if `word` is long, or if no substitution accounts for the audio.
    """
    pronunciation, language = word.pronunciations[0], decoder.language
    phones = pronunciation.phones
    if len(phones) > _MAX_SHORT_WORD_PHONES:
        return None
    neighbors = tuple(
        replace(pronunciation, phones=(*phones[:index], substitute, *phones[index + 1 :]))
        for index, phone in enumerate(phones)
        for substitute in (
            language.vowels if phone in language.vowels else language.confusable_phones[phone]
        )
        if substitute != phone
    )
    prompt = [replace(word, pronunciations=neighbors)]
    alignment = decoder.align_words(prompt, output.log_likelihoods)
    if alignment is None:
        return None
    # Many frames aligned as noise mean that the neighbor matched only part of a longer utterance.
    if np.mean(alignment.path.segments // SEGMENTS_PER_UNIT == NOISE) > _MAX_NOISE_FRACTION:
        return None
    return replace(word, pronunciations=(alignment.scored_words[0].pronunciation,))


def _matches_audio(word: Word, output: AcousticOutput, model: ScoringModel) -> bool:
    """Return whether the phones of `word` have a mean score of at least `_MIN_MEAN_PHONE_SCORE`."""
    alignment = model.decoder.align_words([word], output.log_likelihoods, strict=True)
    if alignment is None:
        return False
    scores = model.phone_scorer.score_alignment(alignment, output)
    return fmean(phone.score for phone in scores.phones) >= _MIN_MEAN_PHONE_SCORE


def _find_first_difference[T](
    reference: Sequence[T], candidates: Sequence[Sequence[T]]
) -> tuple[int, Sequence[T] | None]:
    """Return (index in `reference`, replacement) of the first edit to the closest candidate.

    The replacement has one item for a substitution, none for a deletion, and is None otherwise.
    """
    closest = max(candidates, key=lambda c: SequenceMatcher(None, reference, c, False).ratio())
    opcodes = SequenceMatcher(None, reference, closest, False).get_opcodes()
    for operation, index, _, start, end in opcodes:
        if operation != "equal":
            replacement = None if operation == "insert" else closest[start:end][:1]
            return min(index, len(reference) - 1), replacement
    return 0, None
