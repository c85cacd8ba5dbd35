"""Tests that deleting takes removes only their points from a regression's scatter plots."""

import pytest
from pytest_django.asserts import assertContains, assertNotContains

from practice.privacy.tasks import finish_erasures
from practice.rating.fitting import build_rated_items, fit_round
from practice.rating.models import Fit, Task
from practice.rating.queries import load_ratings
from practice.takes.services import delete_take
from tools.support.rounds import create_started_round, rate_all_tasks


@pytest.fixture
def fit(rated_class):
    rate_all_tasks(round := create_started_round(rated_class.classroom, rated_class.raters))
    fit_round(round, build_rated_items(round, *load_ratings(round)))
    return Fit.objects.get()


def get_points():
    return {
        scale: comparison["points"] for scale, comparison in Fit.objects.get().comparisons.items()
    }


@pytest.mark.parametrize("before_upgrade", [False, True])
def test_delete_take_removes_only_its_point(rated_class, fit, before_upgrade):
    original, take = get_points(), rated_class.speakers[5].takes.get()
    assert original.keys() == {"op", "sq", "fl"}
    finish_erasures.call()
    assert get_points() == original

    delete_take(take)
    if before_upgrade:
        fit.save()
        finish_erasures.call()
    for scale, points in get_points().items():
        (removed,) = (point for point in original[scale] if point not in points)
        assert removed[0] == pytest.approx(take.result[scale])
    page = rated_class.client.get(f"{fit.round.get_absolute_url()}calibration/")
    assert [len(plot.points) for plot in page.context["table"].plots] == [13] * 6


def test_delete_take_removes_all_points_if_baseline_is_unavailable(rated_class, fit):
    Fit.objects.update(compared_with="retired")
    original = get_points()
    finish_erasures.call()
    assert get_points() == original

    delete_take(rated_class.speakers[5].takes.get())
    assert not any(get_points().values())
    page = rated_class.client.get(f"{fit.round.get_absolute_url()}calibration/")
    assertContains(page, "Before and after")
    assertNotContains(page, 'class="dots"')


def test_finish_erasures_keeps_points_of_departed_or_unrated_speakers(rated_class, fit):
    original = get_points()
    rated_class.speakers[3].memberships.all().delete()
    Task.objects.filter(item__learner=rated_class.speakers[5]).delete()
    finish_erasures.call()
    assert get_points() == original
