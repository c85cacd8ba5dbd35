"""Tests the recorder's file inputs, and takes for an assignment that has closed."""

import re
from uuid import uuid4

import pytest
from django.template.loader import render_to_string
from pytest_django.asserts import assertContains

from practice.assignments.models import Assignment
from practice.assignments.services import create_assignment
from practice.classes.models import Classroom
from practice.prompts.forms import ModelRecordingForm
from practice.prompts.models import Kind
from practice.prompts.queries import get_library_prompts
from practice.rating.forms import NativeForm
from practice.takes.feedback import build_result_message
from practice.takes.models import Take
from tests.site.test_posting import post_take
from tools.support.takes import build_result

CLOSE_ASSIGNMENT = {
    "withdrawn": lambda school: Assignment.objects.update(withdrawn=True),
    "archived": lambda school: Classroom.objects.update(archived=True),
    "left": lambda school: school.learner.memberships.all().delete(),
}


def test_every_audio_input_lists_the_documented_extensions():
    widgets = [form.base_fields["audio"].widget for form in (ModelRecordingForm, NativeForm)]
    inputs = [widget.render("audio", None) for widget in widgets]
    for html in [*inputs, render_to_string("recorder/upload.html")]:
        accepted = set(re.search(r'accept="(.*?)"', html)[1].split(","))
        assert accepted >= {".wav", ".mp3", ".m4a", ".ogg", ".flac", ".webm"}


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("cause", CLOSE_ASSIGNMENT)
def test_post_to_closed_assignment_returns_handed_in_false(
    school, prompt, recording, make_client, cause
):
    client, audio = make_client(school.learner), recording.path.read_bytes()
    fields = {"prompt": prompt.pk, "assignment": school.assignment.pk}
    assert post_take(client, audio, **fields).json()["handed_in"] is True
    CLOSE_ASSIGNMENT[cause](school)
    assert post_take(client, audio, **fields).json()["handed_in"] is False
    for path in ("", "1/"):
        response = client.get(f"/assignments/{school.assignment.pk}/{path}", follow=True)
        assert response.redirect_chain == [("/assignments/", 302)]
        assertContains(response, "This assignment is no longer open.")


def test_result_message_reports_closed_assignment_for_test_sentence(school, content, recording):
    assignment = Assignment(classroom=school.classroom, title="Test", due=school.assignment.due)
    create_assignment(assignment, list(get_library_prompts("nl", Kind.TEST)))
    for sitting, take_assignment, expected in [
        (assignment.sitting, assignment, False),
        (assignment.sitting, None, True),
        (uuid4(), None, False),
    ]:
        result = build_result(recording.text).to_dict()
        take = Take(
            pk=1, sitting=sitting, assignment=take_assignment, status="scored", result=result
        )
        assert ("no longer open" in build_result_message(take)["html"]) is expected
