"""Tests concurrent transactions, which overlap only on PostgreSQL; see tests/integration/."""

import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier

import pytest
from django.db import connection

from practice.accounts.models import User
from practice.accounts.services import create_first_administrator
from practice.classes import services as classes
from practice.classes.roster_import import apply_roster_import
from practice.classes.roster_parser import RosterEntry
from practice.takes.models import Take
from practice.takes.results import enumerate_phones
from practice.takes.reviews import save_review
from practice.takes.services import delete_take
from tests.support.aggregates import assert_aggregates_match_takes
from tools.support.processes import TIMEOUT_SECONDS
from tools.support.takes import add_submission, build_result

pytestmark = pytest.mark.django_db(transaction=True)


def run_concurrently(jobs):
    barrier = Barrier(len(jobs), timeout=TIMEOUT_SECONDS)

    def run_job(job):
        try:
            connection.ensure_connection()
            barrier.wait()
            return job()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run_job, jobs))


def test_concurrent_scoring_reviews_and_deletions_keep_aggregates_consistent(school, prompt):
    rng = random.Random(0)
    results = [
        build_result(prompt.text, substitutions=substitutions)
        for substitutions in ({}, {"s": "ʃ"}, {"œy": "ʌu"})
    ]
    submissions = [
        partial(add_submission, school.learner, school.assignment, result) for result in results
    ]
    run_concurrently(submissions * 2)
    for _ in range(5):
        assert_aggregates_match_takes()
        reviewed_row, *deleted_rows = rng.sample(
            list(Take.objects.order_by("pk").values_list("pk")), 3
        )
        phone_keys = [key for key, _, _ in enumerate_phones(results[0].to_dict())]
        reviews = [
            partial(
                save_review, Take.objects.get(pk=reviewed_row[0]), school.teacher, flagged_keys=keys
            )
            for keys in (rng.sample(phone_keys, 3), [])
        ]
        deletions = [partial(delete_take, Take.objects.get(pk=pk)) for (pk,) in deleted_rows * 2]
        run_concurrently(submissions + reviews + deletions)
    assert_aggregates_match_takes()


def test_concurrent_create_first_administrator_creates_one_user():
    was_created = run_concurrently(
        [partial(create_first_administrator, User(username=f"u{n}")) for n in range(6)]
    )
    assert sum(was_created) == User.objects.count() == 1


def test_concurrent_add_learner_respects_max_learners(school, monkeypatch):
    monkeypatch.setattr(classes, "MAX_LEARNERS", 3)
    run_concurrently(
        [partial(classes.add_learner, school.classroom, User(username=f"u{n}")) for n in range(6)]
    )
    assert school.classroom.memberships.count() == 3


def test_concurrent_remove_teacher_leaves_one_teacher(school):
    teachers = [school.teacher, school.other_teacher]
    school.classroom.teachers.set(teachers)
    run_concurrently(
        [partial(classes.remove_teacher, school.classroom, teacher) for teacher in teachers]
    )
    assert school.classroom.teachers.count() == 1


def test_concurrent_apply_roster_import_enrols_each_learner_once(school):
    entries = [RosterEntry(1, "Fatima Amrani"), RosterEntry(2, "Jan Smit")]
    added_counts = run_concurrently(
        [partial(apply_roster_import, school.classroom, school.teacher, entries)] * 3
    )
    assert sorted(added_counts) == [0, 0, 2]


def test_get_by_natural_key_distinguishes_dotted_and_dotless_i():
    for username in ("yıldız", "yildiz"):
        User.objects.create_user(username)
    assert User.objects.get_by_natural_key("Yıldız").username == "yıldız"
    assert User.objects.get_by_natural_key("YILDIZ").username == "yildiz"
