"""A classroom's sound map: accuracy per learner and phone, and example words for a cell."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from django.db.models import Max, Sum
from django.utils import timezone

from practice.accounts.models import User
from practice.classes.models import Classroom
from practice.content import PhoneInfo, load_content
from practice.learner.sound_map import SoundStatistics
from practice.takes.models import Take
from practice.takes.results import list_counted_phones

WINDOW_WEEKS = 6
_MAX_EXAMPLES = 8
_MAX_SEARCHED_TAKES = 1000


@dataclass(frozen=True)
class SoundColumn:
    """The statistics of one phone for every learner of a classroom."""

    sound: PhoneInfo
    statistics: dict[User, SoundStatistics]

    @property
    def weak_learners(self) -> list[User]:
        return [learner for learner, entry in self.statistics.items() if entry.status == "weak"]

    @property
    def judged(self) -> int:
        return sum(entry.judged for entry in self.statistics.values())


def build_sound_columns(classroom: Classroom) -> list[SoundColumn]:
    """Return a column for every phone of the language, those with most weak learners first."""
    totals = classroom.sounds.filter(week__gte=_get_window_start(classroom))
    sums = totals.values_list("learner", "phone").annotate(Sum("judged"), Sum("flagged"))
    counts = {(learner_id, phone): pair_counts for learner_id, phone, *pair_counts in sums}
    learners = classroom.get_learners_by_name()
    columns = [
        SoundColumn(
            sound,
            {user: SoundStatistics(sound, *counts.get((user.pk, phone), ())) for user in learners},
        )
        for phone, sound in load_content(classroom.language).sounds.items()
    ]
    return sorted(columns, key=lambda column: -len(column.weak_learners))


def find_examples(classroom: Classroom, learner: User, phone: str) -> list[dict[str, Any]]:
    """Return recent words in which the learner's `phone` was scored, flagged ones first.

    Each example is a dict with the `take`, and the `word` and `phone` entries of its result.
    """
    takes = classroom.takes.filter(learner=learner, day__gte=_get_window_start(classroom))
    recent = takes.order_by("-pk").values_list("pk", "sounds")[:_MAX_SEARCHED_TAKES]
    flag_counts = {pk: sounds[phone][1] for pk, sounds in recent if phone in sounds}
    take_ids = sorted(flag_counts, key=lambda pk: not flag_counts[pk])[:_MAX_EXAMPLES]
    examples: list[dict[str, Any]] = [
        {"take": take, "word": word, "phone": phone_result}
        for take in Take.objects.filter(pk__in=take_ids).select_related("review").order_by("-pk")
        for word, phone_result in list_counted_phones(take)
        if phone_result["phone"] == phone
    ]
    return sorted(examples, key=lambda example: not example["phone"]["flagged"])[:_MAX_EXAMPLES]


def get_active_drills(classroom: Classroom) -> set[tuple[str, int]]:
    """Return (phone, learner ID) for each assigned drill that is neither withdrawn nor overdue."""
    active = classroom.assignments.filter(withdrawn=False, due__gte=timezone.localdate())
    return set(active.exclude(sound="").values_list("sound", "learners"))


def _get_window_start(classroom: Classroom) -> date:
    """Return the first of the `WINDOW_WEEKS` weeks over which accuracy per phone is computed.

    The window ends at the last week with takes, not today, so that it is not empty after a holiday.
    """
    last_week = classroom.sounds.aggregate(week=Max("week"))["week"] or timezone.localdate()
    return last_week - timedelta(weeks=WINDOW_WEEKS - 1)
