"""The demo's sample class. Its history is simulated; its scores come from the real scorer."""

import random
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.core.files import File
from django.db import transaction
from django.utils import timezone

from practice.accounts.models import User
from practice.assignments.models import Assignment
from practice.assignments.services import create_assignment
from practice.classes.models import Classroom
from practice.classes.roster_import import apply_roster_import
from practice.classes.roster_parser import RosterEntry
from practice.classes.services import create_classroom
from practice.commands.demo.clips import LANGUAGE, DemoClip, load_clips
from practice.core.wav import convert_to_wav, rewind_file
from practice.prompts.models import Kind, Prompt
from practice.prompts.queries import get_library_prompts
from practice.takes.executors import general_executor
from practice.takes.models import Take, recording_path
from practice.takes.services import save_result
from scoring.result import Result
from scoring.scorer import score_file
from scoring.text import pronounce

_LEARNER_COUNT = 14
# The prompts of each weekly demo assignment, as indices into the sentence list in recordings.toml.
_TEXT_INDICES_BY_WEEK = ((0, 1), (2, 3), (4, 5), (0, 3), (0, 2, 5))
# The sound that each learner mispronounces, assigned cyclically; "" means none.
_PROBLEM_SOUNDS = ("ui", "aa", "eu", "", "ui", "ee", "aa")


@dataclass(frozen=True)
class _ScoredClip:
    wav: bytes
    result: Result


def create_sample_class() -> tuple[User, User]:
    """Create the class, and return its teacher and a learner with an unfinished assignment."""
    clips = load_clips()
    scored_clips = general_executor.map(_score_clip, clips)
    return _create_records(dict(zip(clips, scored_clips, strict=True)))


def _score_clip(clip: DemoClip) -> _ScoredClip:
    with clip.path.open("rb") as file:
        wav = convert_to_wav(File(file))
    content = rewind_file(wav).read()
    result = score_file(rewind_file(wav), pronounce(clip.text, LANGUAGE), LANGUAGE, clip.path.stem)
    return _ScoredClip(content, result)


@transaction.atomic
def _create_records(scored_clips: dict[DemoClip, _ScoredClip]) -> tuple[User, User]:
    teacher = User.objects.create_user("sample.teacher", name="Sample teacher", is_teacher=True)
    classroom = create_classroom(Classroom(name="Sample class", language=LANGUAGE), teacher)
    apply_roster_import(
        classroom, teacher, [RosterEntry(n, f"Sample {n:02}") for n in range(1, _LEARNER_COUNT + 1)]
    )
    learners = list(classroom.learners)
    texts = dict.fromkeys(clip.text for clip in scored_clips)
    prompts = [get_library_prompts(LANGUAGE, Kind.SENTENCE).get(text=text) for text in texts]
    rng = random.Random(0)
    for week, text_indices in enumerate(_TEXT_INDICES_BY_WEEK):
        days_ago = 7 * (len(_TEXT_INDICES_BY_WEEK) - 1 - week)
        due = timezone.localdate() + timedelta(days=1 - days_ago)
        assignment = Assignment(classroom=classroom, title=f"Week {week + 1}", due=due)
        create_assignment(assignment, [prompts[n] for n in text_indices])
        # The current week is in progress, so the last three learners have no takes yet.
        for learner_index, learner in enumerate(learners if days_ago else learners[:-3]):
            problem_sound, age_days = (
                _PROBLEM_SOUNDS[learner_index % len(_PROBLEM_SOUNDS)],
                days_ago + learner_index % 2,
            )
            for text_index in (
                text_indices if days_ago or learner_index % 5 < 4 else text_indices[:1]
            ):
                variants = [clip for clip in scored_clips if clip.text == prompts[text_index].text]
                is_fluent = rng.random() < (week + 1) / (len(_TEXT_INDICES_BY_WEEK) + 1)
                for clip in _select_attempts(
                    variants, problem_sound, is_fluent, corrects_error=learner_index % 3 > 0
                ):
                    _create_take(
                        learner, assignment, prompts[text_index], scored_clips[clip], age_days
                    )
    return teacher, learners[-1]


def _select_attempts(
    variants: list[DemoClip], problem_sound: str, is_fluent: bool, *, corrects_error: bool
) -> list[DemoClip]:
    """Return the clips to store as a learner's attempts at one text, chosen from its `variants`.

    If the text lacks the learner's `problem_sound`, the result is one correct reading. Otherwise it
    is a mispronounced reading and then a correct one if `corrects_error`, or else the mispronounced
    reading three times.
    """
    clips = {(variant.mispronounced_sound, variant.is_fluent): variant for variant in variants}
    if not problem_sound or (problem_sound, is_fluent) not in clips:
        return [clips["", is_fluent]]
    return (
        [clips[problem_sound, False], clips["", True]]
        if corrects_error
        else [clips[problem_sound, is_fluent]] * 3
    )


def _create_take(
    learner: User, assignment: Assignment, prompt: Prompt, scored_clip: _ScoredClip, days_ago: int
) -> None:
    created_at = timezone.now() - timedelta(days=days_ago)
    take = Take(
        learner=learner, client_id=uuid4(), created=created_at, day=timezone.localdate(created_at)
    )
    take.assignment, take.classroom = assignment, assignment.classroom
    take.prompt, take.language, take.text = prompt, prompt.language, prompt.text
    # Write the recording directly to disk, because the storage backend would fsync every file.
    take.recording = name = recording_path(take, "")
    path = Path(settings.MEDIA_ROOT, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(scored_clip.wav)
    take.save()
    take.result = scored_clip.result.to_dict() | {"id": str(take.client_id)}
    save_result(take)
