import random
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from practice.assignments.models import Assignment
from practice.assignments.services import create_assignment
from practice.classes.models import Classroom
from practice.classes.services import create_classroom
from practice.takes.models import Take
from practice.takes.reviews import save_review
from tests.api.client import ApiClient
from tools.support.takes import add_submission, add_take, build_result


@pytest.fixture
def take_history(school, prompt):
    """Random private takes, and submissions to three classes. One learner has left a class."""
    second_class = create_classroom(Classroom(name="2C", language="nl"), school.teacher)
    assignments = [school.assignment]
    for classroom in (second_class, school.other_class):
        for member in (school.learner, school.classmate, school.teacher):
            classroom.memberships.create(learner=member)
        assignments.append(
            create_assignment(Assignment(classroom=classroom, due=timezone.localdate()), [prompt])
        )
    rng, result = random.Random(0), build_result(prompt.text)
    for index in range(45):
        user = rng.choice([school.learner, school.classmate, school.teacher])
        if assignment := rng.choice([*assignments, None]):
            add_submission(user, assignment, result, days_ago=index % 3)
        else:
            add_take(user, prompt, result)
    second_class.memberships.filter(learner=school.classmate).delete()


def test_list_attempts_returns_own_and_submitted_takes(school, take_history, teacher_api, prompt):
    classrooms = school.teacher.classes_taught.all()
    visible_takes = {
        take for classroom in classrooms for take in Take.objects.submitted_to(classroom)
    }
    visible_takes |= set(school.teacher.takes.all())

    def get_expected_ids(predicate=lambda take: True):
        ids = sorted((take.pk for take in visible_takes if predicate(take)), reverse=True)
        assert ids
        return ids

    assert len(visible_takes) < Take.objects.count()
    assert teacher_api.list_ids("attempts/?limit=4") == get_expected_ids()
    assert teacher_api.list_ids("attempts/?limit=4&after=0") == get_expected_ids()[::-1]
    today, learner = timezone.localdate(), school.learner
    for query, predicate in {
        f"learner={learner.pk}": lambda take: take.learner == learner,
        f"classroom={school.classroom.pk}": lambda take: take.classroom == school.classroom,
        f"assignment={school.assignment.pk}": lambda take: take.assignment == school.assignment,
        f"prompt={prompt.pk}&since={today}": lambda take: take.day == today,
        f"until={today - timedelta(days=1)}": lambda take: take.day < today,
    }.items():
        assert teacher_api.list_ids(f"attempts/?limit=7&{query}") == get_expected_ids(predicate), (
            query
        )
    for take in Take.objects.all():
        assert teacher_api.get(f"attempts/{take.pk}/").status_code == (
            200 if take in visible_takes else 404
        )


@pytest.mark.parametrize("path", ["attempts/", "classes/", "assignments/", "prompts/"])
def test_list_query_count_is_independent_of_page_size(path, take_history, content, teacher_api):
    def count_items_and_queries(limit):
        with CaptureQueriesContext(connection) as queries:
            items = teacher_api.get(f"{path}?limit={limit}").json()["results"]
        return len(items), len(queries)

    count_items_and_queries(1)
    (short_length, short_query_count), (long_length, long_query_count) = (
        count_items_and_queries(1),
        count_items_and_queries(200),
    )
    assert short_length < long_length
    assert short_query_count == long_query_count


def test_get_attempt_includes_result_review_and_audio(school, handed_in, learner_api):
    save_review(handed_in, school.teacher, flagged_keys=["0.0"], op=6.5, comment="Bijna")
    attempt = learner_api.get(f"attempts/{handed_in.pk}/").json()
    assert attempt["result"] == handed_in.result
    assert (attempt["op"], attempt["review"]["op"]) == (7.6, 6.5)
    assert attempt["review"]["flags"]["0.0"] is True

    path, size = attempt["audio"].partition("/api/")[2], handed_in.recording.size
    assert learner_api.get(path, Accept="audio/wav")["Content-Length"] == str(size)
    assert learner_api.get(path, Range="bytes=0-3")["Content-Range"] == f"bytes 0-3/{size}"
    past_end = learner_api.get(path, Range=f"bytes={size}-")
    assert (past_end.status_code, past_end.json()["type"]) == (416, "error")


def test_delete_audio_keeps_scores_and_delete_attempt_removes_them(handed_in, learner, learner_api):
    path = f"attempts/{handed_in.pk}/"
    learner_api.delete(f"{path}audio/")
    attempt = learner_api.get(path).json()
    assert (attempt["audio"], attempt["op"]) == (None, 7.6)
    assert learner_api.get(f"{path}audio/").status_code == 404
    assert not handed_in.recording.storage.exists(handed_in.recording.name)

    learner_api.delete(path)
    assert learner_api.get(path).status_code == 404
    assert not learner.efforts.exists()
    assert not learner.sounds.filter(judged__gt=0).exists()


def test_list_progress_returns_class_to_teacher_and_own_rows_to_learner(
    school, prompt, teacher_api
):
    school.assignment.target = 7
    school.assignment.save()
    for user, op in ((school.learner, 6.0), (school.classmate, 8.0)):
        add_submission(user, school.assignment, build_result(prompt.text, op=op))

    def get_progress_rows(client):
        rows = client.get(f"assignments/{school.assignment.pk}/progress/").json()["results"]
        return [(row["learner"], row["best"], row["done"]) for row in rows]

    assert get_progress_rows(teacher_api) == [
        (school.learner.pk, 6, False),
        (school.classmate.pk, 8, True),
    ]
    assert get_progress_rows(ApiClient(school.learner)) == [(school.learner.pk, 6, False)]
