"""Fixtures for the tests of the site, with and without a browser."""

import os
import socket
import threading
from types import SimpleNamespace
from uuid import uuid4

import pytest
from django.test import Client
from django.utils import timezone

from practice.accounts.models import User
from practice.assignments.models import Assignment
from practice.assignments.services import create_assignment
from practice.classes.models import Classroom
from practice.classes.services import create_classroom
from practice.core.wav import build_wav_file
from practice.prompts.models import Prompt
from practice.prompts.services import update_library
from practice.server.web import build_web_server
from practice.takes.models import Take
from tools.support.recordings import RECORDINGS
from tools.support.rounds import add_speakers
from tools.support.takes import add_submission, build_result


@pytest.fixture(scope="session")
def skip_or_fail():
    """The function to call when a program is missing: `pytest.fail` in CI, else `pytest.skip`."""
    return pytest.fail if os.environ.get("HARDOP_REQUIRE_BROWSER") else pytest.skip


@pytest.fixture
def isolated_settings(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "recordings"
    settings.PASSWORD_HASHERS = [
        f"django.contrib.auth.hashers.{name}PasswordHasher" for name in ("MD5", "PBKDF2")
    ]


@pytest.fixture
def learner(db):
    return User.objects.create_user("learner", password="first secret phrase")


@pytest.fixture
def outsider(db):
    return User.objects.create_user("outsider")


@pytest.fixture
def administrator(db):
    return User.objects.create_superuser("administrator")


@pytest.fixture
def make_client():
    def create_signed_in_client(user):
        client = Client()
        client.force_login(user)
        return client

    return create_signed_in_client


@pytest.fixture
def content(db):
    update_library()


@pytest.fixture
def recording():
    return RECORDINGS["nl-huis"]


@pytest.fixture
def prompt(db, recording):
    return Prompt.objects.create(language=recording.language, topic="Home", text=recording.text)


@pytest.fixture
def waiting_take(learner, prompt, recording):
    """A stored take without a result, as after a server stops before scoring it."""
    return Take.objects.create(
        learner=learner,
        client_id=uuid4(),
        prompt=prompt,
        language=prompt.language,
        text=prompt.text,
        recording=build_wav_file(recording.pcm, recording.sample_rate),
    )


@pytest.fixture
def school(learner, prompt, make_client):
    """A class of two with one assignment, its teacher's client, and another teacher's class."""
    teacher, other = (User.objects.create_user(n, is_teacher=True) for n in ("teacher", "other"))
    classroom = create_classroom(Classroom(name="2B", language="nl"), teacher)
    classmate = User.objects.create_user("classmate", name="Zeynep Öztürk")
    for member in (learner, classmate):
        classroom.memberships.create(learner=member)
    assignment = Assignment(classroom=classroom, title="At home", due=timezone.localdate())
    return SimpleNamespace(
        teacher=teacher,
        client=make_client(teacher),
        classroom=classroom,
        url=classroom.get_absolute_url(),
        learner=learner,
        classmate=classmate,
        assignment=create_assignment(assignment, [prompt]),
        other_teacher=other,
        other_class=create_classroom(Classroom(name="1A", language="nl"), other),
    )


@pytest.fixture
def handed_in(school, recording):
    result = build_result(recording.text, substitutions={"œy": "ʌu"}, unjudged="ə")
    audio = build_wav_file(recording.pcm, recording.sample_rate)
    return add_submission(school.learner, school.assignment, result, recording=audio)


@pytest.fixture
def rated_class(school):
    """`school` with 14 more learners' submissions, and two teachers and a guest to rate them."""
    school.speakers = add_speakers(school.assignment, 14)
    school.colleague = User.objects.create_user("colleague", is_teacher=True)
    school.classroom.teachers.add(school.colleague)
    school.guest = User.objects.create_user("guest")
    school.raters = dict.fromkeys([school.teacher, school.colleague, school.guest], "A")
    return school


@pytest.fixture
def site_url(transactional_db):
    """The URL of the real web server, which runs in a thread and uses the test database."""
    server = build_web_server()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()
