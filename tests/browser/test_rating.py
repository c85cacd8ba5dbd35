"""Tests rating rounds, calibration, rollback, and the rating and review keyboard shortcuts."""

import pytest
from playwright.sync_api import expect

from practice.rating.models import Fit, Task
from practice.regressions.models import load_shipped_regression
from tools.support.rounds import create_started_round, rate_all_tasks, simulate_ratings


def rate_by_keyboard(page, task):
    scores = simulate_ratings(task)
    page.wait_for_url(f"**/{task.position}/")
    expect(page.get_by_role("button", name="Listen")).to_be_focused()
    with page.expect_navigation():
        page.keyboard.type("".join("0" if score == 10 else str(score) for score in scores.values()))
        page.keyboard.press("Enter")
    task.refresh_from_db()
    assert task.scores == scores


def test_rating_round_calibrates_scores_until_regression_is_rolled_back(
    open_page, record_speech, rated_class, administrator, prompt
):
    teacher = open_page(rated_class.teacher)
    teacher.goto(rated_class.url)
    teacher.get_by_role("link", name="Rating rounds").click()
    teacher.get_by_role("link", name="New round").click()
    teacher.get_by_label("Title").fill("Autumn")
    teacher.get_by_label(prompt.text).check()
    teacher.get_by_role("button", name="Choose raters").click()
    for rater_count, user in enumerate(rated_class.raters, 1):
        teacher.get_by_label("Username").fill(user.username)
        teacher.get_by_role("button", name="Invite").click()
        expect(teacher.locator(".raters li")).to_have_count(rater_count)
    teacher.get_by_role("button", name="Start the round").click()
    expect(teacher.get_by_text("running")).to_be_visible()

    # Each rater completes the last tasks of the "overall" part and the following task in the
    # browser. The scores of the other tasks are written directly to the database.
    round = rated_class.classroom.rounds.get()
    last_position = Task.objects.filter(part="overall").last().position
    rate_all_tasks(round, position__lt=last_position - 1)
    for user in rated_class.raters:
        page, tasks = open_page(user), Task.objects.filter(rater__user=user, rated=None)
        page.goto("/")
        page.get_by_role("link", name="Autumn").click()
        page.get_by_role("link", name="Go on").click()
        page.wait_for_function("() => document.querySelector('audio')?.played.length > 0")
        for task in tasks.filter(part="overall"):
            rate_by_keyboard(page, task)
        page.get_by_role("link", name="Start").press("Enter")
        rate_by_keyboard(page, tasks.first())
        page.close()
    rate_all_tasks(round, rated=None)

    teacher.get_by_role("link", name="Report").click()
    expect(teacher.get_by_text("The raters’ agreement on OP is")).to_be_visible()
    teacher.get_by_role("link", name="Calibration").click()
    teacher.get_by_role("button", name="Fit to these raters").click()
    expect(teacher.get_by_text("On OP, the new regression is closer")).to_be_visible()

    admin, learner = open_page(administrator), open_page(rated_class.learner)
    admin.goto("/manage/calibration/")
    for button, label in [("Activate", "Calibrated to raters"), ("Roll back", "not yet checked")]:
        with admin.expect_navigation():
            admin.get_by_role("button", name=button).click()
        learner.goto(prompt.get_absolute_url())
        record_speech(learner, prompt.text)
        expect(learner.locator(".overall .caveat")).to_contain_text(label)
    calibrated_take, rolled_back_take = rated_class.learner.takes.order_by("pk")
    assert calibrated_take.regression_version == Fit.objects.get().regression.version
    assert rolled_back_take.regression_version == load_shipped_regression("nl").version
    assert calibrated_take.op < rolled_back_take.op, "these raters are stricter"


def test_rating_page_plays_clips_in_sequence(open_page, rated_class):
    round = create_started_round(rated_class.classroom, rated_class.raters)
    item = Task.objects.filter(rater__user=rated_class.guest).first().item
    item.clips.create(take=item.clips.get().take, text="Nog een zin.")
    page = open_page(rated_class.guest)
    page.goto(f"/rate/{round.pk}/")
    page.get_by_role("link", name="Start").click()
    expect(page.locator("audio").last).to_have_js_property("ended", True)
    first = page.locator("audio").first
    first.evaluate("audio => audio.addEventListener('play', () => (audio.title = 'again'))")
    page.keyboard.press("p")
    expect(first).to_have_attribute("title", "again")


@pytest.fixture
def task_page(open_page, rated_class):
    round = create_started_round(rated_class.classroom, rated_class.raters)
    page = open_page(rated_class.guest)
    page.goto(f"/rate/{round.pk}/")
    with page.expect_navigation():
        page.get_by_role("link", name="Start").click()
    return page


def press_and_navigate(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def test_enter_submits_rating_after_play_and_back_shortcuts(task_page):
    task_page.keyboard.type("7p")
    press_and_navigate(task_page, "Enter")
    assert Task.objects.exclude(rated=None).get().scores == {"op": 7}
    next_url = task_page.url
    press_and_navigate(task_page, "b")
    press_and_navigate(task_page, "Enter")
    assert task_page.url == next_url
    task_page.get_by_role("link", name="Correct your last rating").focus()
    press_and_navigate(task_page, "Enter")
    expect(task_page.get_by_role("radio", name="7")).to_be_checked()


@pytest.mark.parametrize("selector", [".clips li", "h1"])
def test_rating_shortcuts_work_after_click_on_text(task_page, selector):
    task_page.locator(selector).click()
    task_page.keyboard.press("4")
    press_and_navigate(task_page, "Enter")
    assert Task.objects.exclude(rated=None).get().scores == {"op": 4}


def test_review_shortcuts_work_after_click_on_text_or_player(open_page, school, handed_in):
    page = open_page(school.teacher)
    page.goto(f"{school.url}review/{handed_in.pk}/")
    for selector in ("#review .muted", ".keys", "#take"):
        page.locator(selector).first.click()
        page.keyboard.press("c")
        expect(page.locator("#review textarea"), selector).to_be_focused()
    page.keyboard.type("map")
    expect(page.locator("#review textarea")).to_have_value("map")
