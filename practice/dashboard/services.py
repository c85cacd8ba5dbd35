"""Assigns remedial practice for a phone to the learners who are weak at it."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from practice.assignments.models import Assignment
from practice.assignments.services import create_assignment
from practice.classes.models import Classroom
from practice.content import Drill, PhoneInfo
from practice.dashboard.sound_map import build_sound_columns, get_active_drills
from practice.prompts.models import Kind, Prompt
from practice.prompts.queries import (
    find_drills_for_phone,
    get_library_prompts,
    rank_prompts_by_phone,
)
from scoring.assessment.contrast_records import load_contrast_record

_DRILL_SENTENCE_COUNT = 4


@transaction.atomic
def assign_drill(classroom: Classroom, sound: PhoneInfo) -> Assignment | None:
    """Assign practice for `sound`, due in a week, to the learners who are weak at it.

    Skips learners who have an active drill for it. Returns None if no learner remains, or if the
    library has no prompts for the phone.
    """
    (column,) = (column for column in build_sound_columns(classroom) if column.sound == sound)
    active_drills = get_active_drills(classroom)
    learners = [
        user for user in column.weak_learners if (sound.phone, user.pk) not in active_drills
    ]
    if not learners or not (prompts := _select_drill_prompts(classroom.language, sound.phone)):
        return None
    title = _("{spelling} as in {example}").format(spelling=sound.spelling, example=sound.example)
    due = timezone.localdate() + timedelta(weeks=1)
    assignment = Assignment(classroom=classroom, title=title, due=due, sound=sound.phone)
    return create_assignment(assignment, prompts, learners)


def _select_drill_prompts(language: str, phone: str) -> list[Prompt]:
    """Return the words of a drill for `phone`, or else the sentences that contain it most.

    Prefers a drill whose two phones the scorer was measured to distinguish reliably.
    """

    def is_unreliable(drill: Drill) -> bool:
        return load_contrast_record(language, drill.phones).feedback_mode != "verdicts"

    if drills := find_drills_for_phone(language, phone):
        drill = min(drills, key=is_unreliable)
        return list(get_library_prompts(language, Kind.DRILL).filter(drill=drill.slug))
    sentences = get_library_prompts(language, Kind.SENTENCE)
    return rank_prompts_by_phone(phone, sentences)[:_DRILL_SENTENCE_COUNT]
