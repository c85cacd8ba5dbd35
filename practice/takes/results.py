"""Reads stored results: applies teachers' reviews, and selects the phones that statistics count."""

from collections.abc import Iterable, Iterator
from copy import deepcopy

from practice.prompts.queries import find_drill
from practice.takes.models import Take
from scoring.assessment.contrast_records import load_contrast_record
from scoring.assessment.substitutions import Substitution, parse_substitutions
from scoring.language import load_language
from scoring.result import PhoneDict, ResultDict, WordDict

PhoneCounts = dict[str, list[int]]
"""Maps a phone symbol to `[judged count, flagged count]`."""


def get_drill_feedback_mode(take: Take) -> str:
    """Return the feedback mode of the take's drill, based on the scorer's accuracy on that drill.

    "verdicts" tells the learner which word of the pair was recognized, "unchecked" does so with a
    caveat, and "listening" does not report a recognized word.
    """
    drill = find_drill(take.language, take.drill)
    return load_contrast_record(take.language, drill.phones).feedback_mode if drill else "listening"


def list_retried_substitutions(take: Take) -> list[Substitution]:
    """Return the errors that a `Kind.WORD` take is compared against. Raises InputError."""
    return parse_substitutions(take.other_word, load_language(take.language))


def enumerate_phones(result: ResultDict | None) -> Iterator[tuple[str, WordDict, PhoneDict]]:
    """Yield each phone with its word and its key in `Review.flags`, "word_index.phone_index"."""
    for word_index, word in enumerate(result.get("words", ()) if result else ()):
        for phone_index, phone in enumerate(word["phones"]):
            yield f"{word_index}.{phone_index}", word, phone


def get_reviewed_result(take: Take) -> ResultDict | None:
    """Return the result with the teacher's flags applied. `take.result` is not modified."""
    review = take.teacher_review
    if not (take.result and review and review.flags):
        return take.result
    result = deepcopy(take.result)
    for key, is_flagged in review.flags.items():
        word_index, phone_index = map(int, key.split("."))
        word = result["words"][word_index]
        word["phones"][phone_index].update(
            {"flagged": is_flagged, "judged": True, "heard": None, "overruled": True}
        )
        if word["status"] != "omitted":
            has_flags = any(phone["flagged"] for phone in word["phones"])
            word["status"] = "mispronounced" if has_flags else "ok"
    return result


def iter_judged_phones(words: Iterable[WordDict]) -> Iterator[tuple[WordDict, PhoneDict]]:
    """Yield the phones that the scorer judged or a teacher overruled, each with its word.

    The scorer's flags are excluded in a word whose expected pronunciation was `guessed` from its
    spelling, because that guess may be wrong.
    """
    for word in words:
        for phone in word["phones"]:
            if phone.get("overruled") or (phone["judged"] and not word["guessed"]):
                yield word, phone


def list_counted_phones(take: Take) -> list[tuple[WordDict, PhoneDict]]:
    """Return the take's (word, phone) pairs that count towards the learner's per-phone totals.

    In a drill, a phone counts only if a teacher overruled the scorer on it, or if it is one of the
    drill's two contrasting phones and the scorer distinguishes those reliably.
    """
    result = get_reviewed_result(take)
    if not result or result["status"] != "scored":
        return []
    judged_phones = list(iter_judged_phones(result["words"]))
    if take.kind != Take.Kind.DRILL:
        return judged_phones
    drill = find_drill(take.language, take.drill)
    is_reliable = result["chosen"] and get_drill_feedback_mode(take) == "verdicts"
    counted_symbols = drill.phones if drill and is_reliable else ()
    return [
        (word, phone)
        for word, phone in judged_phones
        if phone.get("overruled") or phone["phone"] in counted_symbols
    ]


def count_phones(take: Take) -> PhoneCounts:
    """Count `list_counted_phones(take)` per phone symbol."""
    counts: PhoneCounts = {}
    for _, phone in list_counted_phones(take):
        count = counts.setdefault(phone["phone"], [0, 0])
        count[0] += 1
        count[1] += phone["flagged"]
    return counts
