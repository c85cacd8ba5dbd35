"""Tests classroom enrolment, settings, teacher access and password reset links."""

import pytest
from pytest_django.asserts import assertContains, assertNotContains

from practice.accounts.models import User
from practice.classes.credentials import build_reset_path
from practice.classes.models import Classroom

PASSWORDS = {"new_password1": "a fresh phrase", "new_password2": "a fresh phrase"}


def test_join_creates_account_until_code_is_renewed(school, client):
    code = school.classroom.spaced_code.lower()
    link = client.get("/join/", {"code": code}).url
    client.post(link, {"username": "new", "password1": "a fresh one", "password2": "a fresh one"})
    assertContains(client.get("/assignments/"), school.assignment.title)
    school.client.post(f"{school.url}learners/code/")
    assertContains(client.post(link), "No class has this code", status_code=404)


def test_class_settings_rename_class_and_change_teachers(school, make_client):
    settings_url = f"{school.url}settings/"
    school.client.post(settings_url, {"name": "3C"})
    assertContains(school.client.post(settings_url, {"username": "learner"}), "No teacher has")
    remove_url = f"{school.url}teachers/{school.teacher.pk}/remove/"
    assertContains(school.client.post(remove_url, follow=True), "at least one teacher")
    school.client.post(settings_url, {"username": school.other_teacher.username})
    school.client.post(remove_url)
    assertContains(make_client(school.other_teacher).get(school.url), "3C")
    assert school.client.get(school.url).status_code == 404


def test_class_settings_sort_teachers_by_username(school):
    for username in ("Zeno", "abel"):
        school.classroom.teachers.add(User.objects.create_user(username, is_teacher=True))
    page = school.client.get(f"{school.url}settings/").text
    assert (
        page.index(">abel<") < page.index(f'"teacher-{school.teacher.pk}"') < page.index(">Zeno<")
    )


def test_archived_class_is_read_only(school, handed_in, make_client):
    school.client.post(f"{school.url}archive/")
    assertContains(
        school.client.post(f"{school.url}settings/", {"name": "x"}, follow=True), "is archived"
    )
    assert school.client.get(f"{school.url}review/{handed_in.pk}/").status_code == 200
    assertNotContains(make_client(school.learner).get("/assignments/"), school.assignment.title)
    assert school.client.get(f"/join/{school.classroom.code}/").status_code == 404


def test_leave_class_hides_takes_from_teacher(school, handed_in, make_client):
    learner = make_client(school.learner)
    learner.post(f"{school.url}leave/")
    assert school.client.get(f"{school.url}review/{handed_in.pk}/recording.wav").status_code == 404
    for page in ("export/attempts.csv", "review/"):
        assertNotContains(school.client.get(school.url + page), handed_in.text)
    assert not school.client.get(f"{school.url}trends/").context["trends"]
    assertContains(learner.get(handed_in.get_absolute_url()), handed_in.text)


def test_review_returns_404_for_takes_not_submitted_to_class(
    school, handed_in, waiting_take, make_client
):
    school.other_class.memberships.create(learner=school.learner)
    assert school.client.get(f"{school.url}review/{waiting_take.pk}/").status_code == 404
    other_client, url = make_client(school.other_teacher), school.other_class.get_absolute_url()
    assert other_client.get(f"{url}review/{handed_in.pk}/").status_code == 404
    assert not other_client.get(f"{url}sounds/").context["columns"]


def test_reset_link_is_single_use(school, client):
    link = school.client.post(f"{school.url}learners/{school.learner.pk}/reset/").context[
        "reset_url"
    ]
    assert client.post(link, PASSWORDS).url == "/assignments/"
    assert client.login(username="learner", password="a fresh phrase")
    assert client.get(link).status_code == 404


def test_create_reset_link_returns_404_for_staff_members(school, administrator):
    for user in (school.other_teacher, administrator):
        school.classroom.memberships.create(learner=user)
        assert school.client.post(f"{school.url}learners/{user.pk}/reset/").status_code == 404


@pytest.mark.parametrize(
    "revoke_permission",
    [
        lambda s: User.objects.filter(pk=s.learner.pk).update(is_teacher=True),
        lambda s: User.objects.filter(pk=s.learner.pk).update(is_superuser=True),
        lambda s: s.learner.memberships.all().delete(),
        lambda s: s.classroom.teachers.clear(),
        lambda s: User.objects.filter(pk=s.teacher.pk).update(is_teacher=False),
        lambda s: Classroom.objects.update(archived=True),
    ],
    ids=["promoted", "administrator", "left", "teacher left", "teacher demoted", "archived"],
)
def test_reset_link_returns_404_after_teacher_loses_permission(school, client, revoke_permission):
    link = build_reset_path(school.learner.memberships.get(), school.teacher)
    assert client.get(link).status_code == 200
    revoke_permission(school)
    assert client.post(link, PASSWORDS).status_code == 404


def test_change_role_replaces_password_and_invalidates_sessions(
    learner, administrator, make_client
):
    old_session_client, administrator_client = make_client(learner), make_client(administrator)
    url = f"/manage/learners/{learner.pk}/role/"
    assert administrator_client.post(url, {"role": "teacher"}).status_code == 200
    administrator_client.post(url, {"role": "teacher", **PASSWORDS})
    learner.refresh_from_db()
    assert learner.is_teacher and learner.check_password("a fresh phrase")
    assert old_session_client.get("/classes/").status_code == 302
