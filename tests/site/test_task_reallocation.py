"""Tests reallocation of rating tasks when a rater is removed, deactivated or leaves the class."""

import pytest
from django.urls import reverse
from pytest_django.asserts import assertContains

from practice.privacy.models import Erasure
from practice.privacy.services import request_erasure
from practice.rating import services
from practice.rating.items import get_rater_tasks
from practice.rating.models import Consent, Task
from tools.support.rounds import create_draft_round, rate_all_tasks


@pytest.mark.parametrize("group_of_guest", "AB")
def test_remove_rater_reallocates_items_within_group(rated_class, group_of_guest):
    def list_allocated_items(group, part):
        tasks = Task.objects.filter(rater__group=group, part=part, anchor=False)
        return sorted(tasks.values_list("item", flat=True))

    raters = rated_class.raters | {rated_class.guest: group_of_guest}
    services.start_round(
        round := create_draft_round(rated_class.classroom, raters), overlap=2, repeats=0
    )
    rate_all_tasks(round, position__lte=6)
    removed_rater = round.raters.get(user=rated_class.colleague)
    original_tasks, group_b_items = (
        list(Task.objects.exclude(rater=removed_rater).values()),
        list_allocated_items("B", "overall"),
    )
    format_remove_url = f"{round.get_absolute_url()}raters/{{}}/remove/".format
    rated_class.client.post(format_remove_url(removed_rater.pk))

    items, remaining_raters = (
        set(round.items.values_list("pk", flat=True)),
        round.raters.filter(group="A"),
    )
    for part in ("overall", "specific"):
        assert set(list_allocated_items("A", part)) == items
        assert len(list_allocated_items("A", part)) == len(items) + 2 * (
            remaining_raters.count() - 1
        )
    assert list_allocated_items("B", "overall") == group_b_items
    assert (
        list(Task.objects.filter(pk__in=[task["id"] for task in original_tasks]).values())
        == original_tasks
    )
    for rater in round.raters.all():
        assert rated_class.client.post(format_remove_url(rater.pk)).status_code == 302
    assert not Task.objects.exists()


def get_covered_items(part):
    """Return the ids of the items that have been rated, or that an active rater has a task for."""
    tasks = Task.objects.filter(part=part, anchor=False)
    covered = tasks.exclude(rater__user__is_active=False, rated=None)
    return set(covered.values_list("item", flat=True))


@pytest.fixture
def partly_rated_round(rated_class):
    round = create_draft_round(rated_class.classroom, rated_class.raters)
    services.start_round(round, overlap=2, repeats=0, anchors=0)
    rate_all_tasks(round, position__lte=4)
    return round


@pytest.fixture
def set_active(administrator, make_client):
    def post_activation(user, active):
        data = {"activate": ""} if active else {"deactivate": ""}
        response = make_client(administrator).post(
            reverse("privacy:activation", args=[user.pk]), data
        )
        assert response.status_code == 302

    return post_activation


def test_account_erasure_reallocates_rater_items(rated_class, partly_rated_round):
    request_erasure(rated_class.guest, Erasure.What.ACCOUNT)
    expected = set(partly_rated_round.items.values_list("pk", flat=True))
    assert partly_rated_round.raters.count() == 2
    assert get_covered_items("overall") == get_covered_items("specific") == expected


def test_deactivation_reallocates_only_unrated_items(rated_class, partly_rated_round, set_active):
    own_tasks = Task.objects.filter(rater__user=rated_class.guest)
    own_rows, task_count = list(own_tasks.values()), Task.objects.count()
    shared_items = Task.objects.filter(rater__user=rated_class.teacher).values("item")
    open_count = own_tasks.filter(rated=None).exclude(item__in=shared_items).count()
    for active in (False, True, False):
        set_active(rated_class.guest, active)
        assert Task.objects.count() == task_count + open_count
    expected = set(partly_rated_round.items.values_list("pk", flat=True))
    assert get_covered_items("overall") == get_covered_items("specific") == expected
    assert list(own_tasks.values()) == own_rows
    assertContains(rated_class.client.get(partly_rated_round.get_absolute_url()), "deactivated")


def test_remove_rater_skips_deactivated_recipient(rated_class, partly_rated_round, set_active):
    set_active(rated_class.guest, False)
    services.remove_rater(partly_rated_round.raters.get(user=rated_class.colleague))
    expected = set(partly_rated_round.items.values_list("pk", flat=True))
    assert get_covered_items("overall") == get_covered_items("specific") == expected

    services.remove_rater(partly_rated_round.raters.get(user=rated_class.teacher))
    set_active(rated_class.guest, True)
    assert get_covered_items("overall") == get_covered_items("specific") == expected


@pytest.mark.parametrize("remove_as_rater", [False, True])
def test_removing_a_class_teacher_reallocates_items_without_consent_to_teachers(
    rated_class, partly_rated_round, remove_as_rater
):
    round, colleague = partly_rated_round, rated_class.colleague
    colleague_tasks = Task.objects.filter(rater__user=colleague)
    guest_tasks = Task.objects.filter(rater__user=rated_class.guest)
    # Withdraw the consent for the items that are allocated only to the colleague.
    item_ids = set(colleague_tasks.values_list("item", flat=True))
    item_ids -= set(guest_tasks.values_list("item", flat=True))
    speakers = round.items.filter(pk__in=item_ids).values("learner")
    Consent.objects.filter(membership__learner__in=speakers).delete()
    unrated_tasks = colleague_tasks.filter(item__in=item_ids, rated=None)
    lost_tasks = colleague_tasks.filter(item__in=item_ids) if remove_as_rater else unrated_tasks
    expected = sorted(lost_tasks.values_list("item", "part"))
    assert len(item_ids) < len(unrated_tasks) < 2 * len(item_ids)

    url = reverse("classes:remove-teacher", args=[round.classroom_id, colleague.pk])
    assert rated_class.client.post(url).status_code == 302
    if remove_as_rater:
        services.remove_rater(round.raters.get(user=colleague))

    teacher_tasks = get_rater_tasks(round.raters.get(user=rated_class.teacher))
    assert sorted(teacher_tasks.filter(item__in=item_ids).values_list("item", "part")) == expected
    assert not guest_tasks.filter(item__in=item_ids).exists()


def test_invite_and_start_reject_deactivated_account(rated_class, set_active):
    round = create_draft_round(rated_class.classroom, rated_class.raters)
    set_active(rated_class.guest, False)
    url, client = round.get_absolute_url(), rated_class.client
    assertContains(client.post(f"{url}start/"), "whose account has been deactivated")
    assert not Task.objects.exists()
    services.remove_rater(round.raters.get(user=rated_class.guest))
    invite_url = reverse("rating:invite", args=[round.classroom_id, round.pk])
    response = client.post(invite_url, {"username": "guest", "group": "A"})
    assertContains(response, "This account has been deactivated.")
    assert round.raters.count() == 2
