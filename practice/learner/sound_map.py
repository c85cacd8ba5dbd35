"""A learner's recent accuracy per phone, shown on the progress page as the sound map."""

from dataclasses import dataclass
from typing import Literal

from practice.accounts.models import User
from practice.content import PhoneInfo, load_content

SoundStatus = Literal["weak", "mixed", "good", "few", "unchecked"]

# A phone's recent accuracy covers its weekly totals, newest first, until they add up to this many
# scored occurrences.
_RECENT_SAMPLE_SIZE = 30
# The most `SoundTotal` rows to load: about one year of weekly totals for every phone.
_MAX_AGGREGATE_ROWS = 2000
_MIN_SAMPLE_SIZE = 5
# The scorer sometimes flags correct speech, so a phone is reported as weak only if both the number
# and the rate of its flagged occurrences reach these minimums.
_MIN_WEAK_FLAG_COUNT = 2
_MIN_WEAK_FLAG_RATE = 0.2
_MAX_GOOD_FLAG_RATE = 0.1


@dataclass
class SoundStatistics:
    """The number of scored (`judged`) and of `flagged` occurrences of one phone."""

    sound: PhoneInfo
    judged: int = 0
    flagged: int = 0

    @property
    def correct(self) -> int:
        return self.judged - self.flagged

    @property
    def status(self) -> SoundStatus:
        if not self.judged:
            return "unchecked"
        if self.flagged >= max(_MIN_WEAK_FLAG_COUNT, _MIN_WEAK_FLAG_RATE * self.judged):
            return "weak"
        if self.judged < _MIN_SAMPLE_SIZE:
            return "few"
        return "good" if self.flagged <= _MAX_GOOD_FLAG_RATE * self.judged else "mixed"


def build_sound_map(learner: User, language: str) -> list[SoundStatistics]:
    """Return the learner's recent statistics for every phone of `language`."""
    sounds = load_content(language).sounds
    by_phone = {phone: SoundStatistics(sound) for phone, sound in sounds.items()}
    totals = learner.sounds.filter(language=language).order_by("-week")
    rows = totals.values_list("phone", "judged", "flagged")[:_MAX_AGGREGATE_ROWS]
    for phone, judged, flagged in rows:
        if (statistics := by_phone.get(phone)) and statistics.judged < _RECENT_SAMPLE_SIZE:
            statistics.judged += judged
            statistics.flagged += flagged
    return list(by_phone.values())


def rank_weak_sounds(sound_map: list[SoundStatistics]) -> list[PhoneInfo]:
    """Return the phones whose status is "weak", highest smoothed flag rate first."""
    weak = [entry for entry in sound_map if entry.status == "weak"]
    # Sort by flag rate with additive smoothing, so that a phone flagged in 2 of 2 occurrences ranks
    # below one flagged in 20 of 30.
    weak.sort(key=lambda entry: entry.flagged / (entry.judged + _MIN_SAMPLE_SIZE), reverse=True)
    return [entry.sound for entry in weak]
