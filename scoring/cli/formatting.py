"""Formats pronunciations and scoring results as plain text for a terminal."""

from collections.abc import Sequence

from scoring.assessment.regression import RATED_SCALES
from scoring.assessment.rounding import round_score
from scoring.result import Range, Result, WordResult
from scoring.text import Pronunciation, Word

_STRESS_MARKS = {0: "", 1: "ˈ", 2: "ˌ"}


def replace_unprintable(text: str) -> str:
    """Replace unprintable characters with U+FFFD, so that user input cannot inject escape codes."""
    return "".join(character if character.isprintable() else "\ufffd" for character in text)


def format_pronunciations(words: Sequence[Word]) -> str:
    """Return one line per word: its text, its IPA transcriptions and whether they are guessed."""
    lines = []
    for word in words:
        transcriptions = "  ".join(map(_format_transcription, word.pronunciations))
        suffix = "\t(guessed)" if word.guessed else ""
        lines.append(f"{replace_unprintable(word.text)}\t{transcriptions}{suffix}")
    return "\n".join(lines)


def _format_transcription(pronunciation: Pronunciation) -> str:
    phones, starts = pronunciation.phones, pronunciation.syllables
    syllables = zip(pronunciation.stress, starts, [*starts[1:], len(phones)], strict=True)
    return ".".join(
        _STRESS_MARKS[stress] + "".join(phones[start:end]) for stress, start, end in syllables
    )


def format_result_line(result: Result) -> str:
    """Return one line with the id and scores of `result`, or its status and message if unscored."""
    if result.status != "scored":
        return replace_unprintable(f"{result.id}  {result.status}: {result.message}")
    return (
        f"{replace_unprintable(result.id)}  "
        f"OP {_format_score(result.op)}  SQ {_format_score(result.sq)}  "
        f"FL {_format_score(result.fl)}  SR {_format_score(result.sr, '+')}  "
        f"ROS {_format_score(result.ros)}  TD {result.td:.2f}  LR {result.lr:.2f}"
    )


def format_result(result: Result) -> str:
    """Return a report of `result`: one line per measure, then one per word that has errors."""
    if result.native is None or result.op_interval is None:
        return format_result_line(result)
    native = result.native
    lines = [
        f"OP   {_format_score(result.op, '6')}  overall pronunciation, 1–10 "
        f"(likely {_format_range(result.op_interval)})",
        f"SQ   {_format_score(result.sq, '6')}  segmental quality, 1–10",
        f"FL   {_format_score(result.fl, '6')}  fluency, 1–10",
        f"SR   {_format_score(result.sr, '+6')}  speech rate against natives, −5 to +5",
        f"ROS  {_format_score(result.ros, '6')}  phones a second "
        f"(natives {_format_range(native.ros)})",
        f"TD   {result.td:6.2f}  seconds (natives {_format_range(native.td)})",
        f"LR   {result.lr:6.2f}  likelihood ratio (natives {_format_range(native.lr)})",
    ]
    lines += [
        f"{replace_unprintable(word.text)}: not judged, because the recording started too late"
        for word in result.words
        if word.truncated
    ]
    lines += [_format_word_errors(word) for word in result.words if word.status != "ok"]
    checked_scales = result.checked_scales or ()
    if unchecked_scales := [name.upper() for name in RATED_SCALES if name not in checked_scales]:
        lines.append(
            f"{', '.join(unchecked_scales)}: estimate transferred from English, "
            "not yet checked against raters."
        )
    return "\n".join(lines)


def _format_range(bounds: Range) -> str:
    return f"{_format_score(bounds[0])} to {_format_score(bounds[1])}"


def _format_score(value: float | None, sign_and_width: str = "") -> str:
    assert value is not None, "value must not be None in a result with the status 'scored'"
    return f"{round_score(value):{sign_and_width}.1f}"


def _describe_substitution(recognized_phone: str | None) -> str:
    if recognized_phone is None:
        return "was unclear"
    return f"sounded like /{recognized_phone}/" if recognized_phone else "was not heard"


def _format_word_errors(word: WordResult) -> str:
    phone_errors = [
        f"/{phone.phone}/ {_describe_substitution(phone.heard)}"
        for phone in word.phones
        if phone.flagged
    ]
    return f"{replace_unprintable(word.text)}: {', '.join(phone_errors) or word.status}"
