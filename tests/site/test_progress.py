"""Tests a learner's progress: phone totals, the sound map, repetitions, suggestions and trends."""

import random
from collections import Counter
from datetime import date, timedelta

import pytest
from django.utils import timezone
from pytest_django.asserts import assertContains

from practice.learner.sound_map import build_sound_map
from practice.prompts.models import Kind
from practice.prompts.queries import get_library_prompts
from practice.takes.aggregates.repetitions import compute_due_date
from practice.takes.models import Repetition, SoundTotal, Take
from practice.takes.results import enumerate_phones
from practice.takes.reviews import save_review
from practice.takes.services import delete_take, save_result
from scoring.assessment.contrast_records import ContrastRecord
from tools.support.takes import add_history, add_submission, add_take, build_result


def get_sound_statuses(learner):
    return {entry.sound.phone: entry.status for entry in build_sound_map(learner, "nl")}


@pytest.fixture
def get_progress_page(learner, make_client):
    return lambda: make_client(learner).get("/nl/progress/")


def test_phone_totals_equal_recount_after_saves_and_deletions(content, learner, outsider):
    for user in (learner, outsider):
        add_history(user, attempts=30, days=30)
    for take in random.Random(0).sample(list(Take.objects.all()), 25):
        duplicate = Take.objects.get(pk=take.pk)
        save_result(take)
        delete_take(take)
        delete_take(duplicate)

    recount = Counter()
    for take in Take.objects.all():
        for phone in (phone for word in take.result["words"] for phone in word["phones"]):
            key = take.learner_id, take.day.isocalendar()[:2], phone["phone"]
            recount.update({(*key, name): phone[name] for name in ("judged", "flagged")})
    stored_totals = Counter()
    for total in SoundTotal.objects.all():
        key = total.learner_id, total.week.isocalendar()[:2], total.phone
        stored_totals.update({(*key, name): getattr(total, name) for name in ("judged", "flagged")})
    assert +stored_totals == +recount != Counter()

    for take in Take.objects.all():
        delete_take(take)
    assert not SoundTotal.objects.exists()
    assert not Repetition.objects.exists()


def test_phone_totals_equal_recount_after_reviews(school, prompt):
    rng, expected = random.Random(0), Counter()
    for index in range(12):
        result = build_result(prompt.text, substitutions={"œy": "ʌu", "s": "ʃ"}, unjudged="t")
        take = add_submission(school.learner, school.assignment, result, days_ago=3 * index)
        phones = {key: phone for key, _, phone in enumerate_phones(take.result)}
        for _ in range(2):
            flagged_keys = rng.sample(sorted(phones), 5)
            save_review(take, school.teacher, flagged_keys=flagged_keys)
        if index % 3 == 0:
            delete_take(take)
            continue
        for key, phone in phones.items():
            expected[phone["phone"], "judged"] += phone["judged"] or key in flagged_keys
            expected[phone["phone"], "flagged"] += key in flagged_keys
    for totals in (school.learner.sounds, school.classroom.sounds):
        stored_totals = Counter()
        for total in totals.all():
            stored_totals.update(
                {(total.phone, name): getattr(total, name) for name in ("judged", "flagged")}
            )
        assert +stored_totals == +expected


def test_sound_status_requires_enough_scored_occurrences(learner, prompt):
    result = build_result(prompt.text, substitutions={"œy": "ʌu"}, unjudged="t")
    add_take(learner, prompt, result)
    assert get_sound_statuses(learner)["œy"] == "few"
    add_take(learner, prompt, result)
    assert [get_sound_statuses(learner)[phone] for phone in ("œy", "s", "t")] == [
        "weak",
        "good",
        "unchecked",
    ]


def test_sound_status_ignores_old_flags_after_enough_recent_takes(learner, prompt):
    for days_ago, substitutions in [(30, {"s": "ʃ"}), (0, {})] * 8:
        add_take(
            learner,
            prompt,
            build_result(prompt.text, substitutions=substitutions),
            days_ago=days_ago,
        )
    assert get_sound_statuses(learner)["s"] == "good"


def test_phone_totals_exclude_words_with_guessed_pronunciation(learner, prompt):
    add_take(learner, prompt, build_result("snorfelplomp", substitutions={"ɔ": "oː"}))
    assert not SoundTotal.objects.exists()


def test_drill_take_counts_only_phones_of_reliable_contrast(content, learner, monkeypatch):
    prompt = get_library_prompts("nl", Kind.DRILL).get(text="man", other_word="maan")
    for counts, chosen in [((50, 50), "other"), ((50, 50), None), ((5, 5), "other")]:
        contrast_record = ContrastRecord(*counts)
        monkeypatch.setattr(
            "practice.takes.results.load_contrast_record", lambda *_, r=contrast_record: r
        )
        add_take(
            learner,
            prompt,
            build_result("man", substitutions={"ɑ": "aː"}, chosen=chosen),
            kind="drill",
        )
    assert list(SoundTotal.objects.values_list("phone", "judged", "flagged")) == [("ɑ", 1, 1)]


@pytest.mark.parametrize(
    ("history", "due"),
    [
        ([(0, 0)], None),
        ([(0, 2)], 1),
        ([(0, 2), (0, 0)], 1),
        ([(0, 2), (1, 0)], 4),
        ([(0, 2), (1, 0), (2, 0), (4, 0)], 11),
        ([(0, 2), (1, 0), (4, 1)], 5),
        ([(0, 2), (1, 0), (4, 0), (11, 0), (25, 0), (55, 0)], None),
    ],
)
def test_compute_due_date_uses_increasing_intervals(history, due):
    def get_date(day_offset):
        return date(2030, 1, 1) + timedelta(days=day_offset)

    assert compute_due_date((get_date(day_offset), flags) for day_offset, flags in history) == (
        due and get_date(due)
    )


def test_suggestions_list_due_prompts_before_weak_sounds(
    content, learner, prompt, get_progress_page
):
    for _ in range(2):
        add_take(learner, prompt, build_result(prompt.text, substitutions={"œy": "ʌu"}), days_ago=1)
    page = get_progress_page()
    due, *others = page.context["suggestions"]
    assert (due.prompt, due.reason) == (prompt, "due")
    assert ["œy" in other.prompt.phones.split() for other in others] == [True, True]
    assert "œy" in page.context["drill"].phones

    add_take(learner, prompt, build_result(prompt.text))
    assert prompt not in [
        suggestion.prompt for suggestion in get_progress_page().context["suggestions"]
    ]
    assert Repetition.objects.get().due == timezone.localdate() + timedelta(days=3)


def test_suggestions_repeat_sentence_when_all_were_read(learner, prompt, get_progress_page):
    add_take(learner, prompt, build_result(prompt.text))
    assertContains(get_progress_page(), "It has been a while")


def test_trends_use_daily_means_and_exclude_single_words(learner, prompt, get_progress_page):
    first, *_, latest = (
        add_take(learner, prompt, build_result(prompt.text, op=op), days_ago=days_ago)
        for days_ago, op in [(9, 4), (9, 5), (6, 6), (2, 6.5), (1, 7)]
    )
    add_take(learner, prompt, build_result("huis", op=1), kind="word")
    page = get_progress_page()
    assert page.context["trends"].lines["op"].values == [4.5, 6, 6.5, 7]
    assert (page.context["first_take"], page.context["latest_take"]) == (first, latest)
    assertContains(page, "not yet checked against raters")


def test_progress_page_query_count_is_bounded(
    content, learner, make_client, django_assert_max_num_queries
):
    add_history(learner, attempts=40, days=40)
    client = make_client(learner)
    with django_assert_max_num_queries(11):
        assert client.get("/nl/progress/").status_code == 200
