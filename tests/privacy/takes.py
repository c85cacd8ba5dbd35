"""Helpers that create and list takes with recordings."""

from datetime import timedelta

from django.utils import timezone

from practice.core.wav import build_wav_file
from practice.takes.models import Take
from tools.support.takes import add_submission, add_take, build_result

UI_SUBSTITUTION = {"œy": "ʌu"}


def add_recorded_take(
    school, learner=None, *, submitted=True, substitutions=UI_SUBSTITUTION, **fields
):
    """Store a scored take with a recording. If `submitted`, it is for `school.assignment`."""
    learner, (prompt,) = learner or school.learner, school.assignment.get_prompts()
    fields["recording"] = build_wav_file(b"\1\0" * 800, 8000)
    result = build_result(prompt.text, substitutions=substitutions)
    if submitted:
        return add_submission(learner, school.assignment, result, **fields)
    return add_take(learner, prompt, result, **fields)


def get_time_days_ago(days):
    return timezone.now() - timedelta(days=days)


def get_recording_names():
    return set(Take.objects.exclude(recording="").values_list("recording", flat=True))
