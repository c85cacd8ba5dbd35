"""The result of scoring a take. The field names are the keys of the documented JSON format."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal, NotRequired, TypedDict, cast

Status = Literal["scored", "no_speech", "other_text", "too_noisy", "error"]
WordStatus = Literal["ok", "mispronounced", "omitted"]
Choice = Literal["asked", "other"]
Range = tuple[float, float]


@dataclass(frozen=True)
class PhoneResult:
    """A phone's times in seconds (None in an omitted word), and its score from 0 to 10."""

    phone: str
    start: float | None
    end: float | None
    score: float
    judged: bool
    """Whether the model decided if the phone is correct. If False, `flagged` is also False."""
    flagged: bool
    """Whether the phone was mispronounced."""
    heard: str | None
    """For a flagged phone: the substituted phone, "" for a deletion, or None if unknown."""
    letters: str
    """The letters of the word that spell this phone."""


@dataclass(frozen=True)
class WordResult:
    """A prompt word's times in seconds (None if it was omitted), and its score from 0 to 10."""

    text: str
    start: float | None
    end: float | None
    score: float
    status: WordStatus
    guessed: bool
    """Whether the pronunciation was predicted from the spelling instead of looked up."""
    phones: tuple[PhoneResult, ...]
    syllables: tuple[int, ...]
    """The index of each syllable's first phone."""
    stress: tuple[int, ...]
    """Each syllable's lexical stress: 0 none, 1 primary, 2 secondary. Stress is not scored."""
    truncated: bool = False
    """Whether the recording started during or after the word. If so, no phone is judged."""


@dataclass(frozen=True)
class NativeRanges:
    """The central 80% range of each value, for native readings of a prompt of the same length."""

    op: Range
    td: Range
    ros: Range
    lr: Range


@dataclass(frozen=True)
class Result:
    """The outcome of a take. Measures, ratings and words are set only if `status` is "scored"."""

    id: str
    status: Status
    message: str | None = None
    model: str | None = None
    regression: str | None = None
    td: float | None = None
    ros: float | None = None
    lr: float | None = None
    op: float | None = None
    op_interval: Range | None = None
    sq: float | None = None
    fl: float | None = None
    sr: float | None = None
    checked_against_raters: bool | None = None
    """True only if `checked_scales` holds all of op, sq and fl."""
    checked_scales: tuple[str, ...] | None = None
    """Those of op, sq and fl that were fitted to ratings of this language.

    The others are estimates transferred from another language.
    """
    native: NativeRanges | None = None
    predictors: dict[str, float] | None = None
    """The regression's standardized inputs, stored so that a new regression can be fitted."""
    words: tuple[WordResult, ...] = ()
    chosen: Choice | None = None
    """In a drill, which of the two words was spoken, or None if the model is undecided.

    In a word retry, "asked" if the flagged phones are corrected, and "other" if one is not.
    """

    def to_dict(self) -> ResultDict:
        """Return the result in the documented JSON format."""
        # `asdict` is avoided for words: its deep copy would add 10% to a sentence's scoring time.
        words = [vars(w) | {"phones": [dict(vars(p)) for p in w.phones]} for w in self.words]
        native = self.native and asdict(self.native)
        return cast(ResultDict, vars(self) | {"native": native, "words": words})


class PhoneDict(TypedDict):
    """The JSON form of `PhoneResult`."""

    phone: str
    start: float | None
    end: float | None
    score: float
    judged: bool
    flagged: bool
    heard: str | None
    letters: str
    overruled: NotRequired[bool]
    """Never stored or returned by scoring. The site sets it where a teacher changed `flagged`."""


class WordDict(TypedDict):
    """The JSON form of `WordResult`."""

    text: str
    start: float | None
    end: float | None
    score: float
    status: WordStatus
    guessed: bool
    phones: list[PhoneDict]
    syllables: Sequence[int]
    stress: Sequence[int]
    truncated: NotRequired[bool]


class ResultDict(TypedDict):
    """The JSON form of `Result`. Results stored by earlier releases lack the `NotRequired` keys."""

    id: str
    status: Status
    message: str | None
    model: str | None
    regression: str | None
    td: float | None
    ros: float | None
    lr: float | None
    op: float | None
    op_interval: Sequence[float] | None
    sq: float | None
    fl: float | None
    sr: float | None
    checked_against_raters: bool | None
    checked_scales: NotRequired[Sequence[str] | None]
    native: dict[str, Sequence[float]] | None
    predictors: dict[str, float] | None
    words: list[WordDict]
    chosen: Choice | None
