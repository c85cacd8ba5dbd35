"""Checks the incrementally updated aggregates against a recount from the takes."""

from collections import Counter, defaultdict

from practice.takes.aggregates.phone_totals import get_week_start
from practice.takes.aggregates.repetitions import compute_due_date
from practice.takes.models import ClassSoundTotal, Effort, Repetition, SoundTotal, Take
from practice.takes.results import count_phones


def assert_aggregates_match_takes():
    """Assert that the stored phone totals, prompt progress and repetitions match a recount.

    Every take in the database must be a submission to an assignment.
    """
    expected_totals, take_ids, histories = Counter(), defaultdict(list), defaultdict(list)
    for take in Take.objects.exclude(status=Take.WAITING).order_by("pk"):
        counts = count_phones(take)
        for phone, (judged, flagged) in counts.items():
            key = take.learner_id, get_week_start(take.day), phone
            expected_totals.update({(*key, "judged"): judged, (*key, "flagged"): flagged})
        take_ids[take.learner_id, take.prompt_id].append(take.pk)
        histories[take.learner_id, take.prompt_id].append(
            (take.day, sum(flagged for _, flagged in counts.values()))
        )
    assert +expected_totals
    for model in (SoundTotal, ClassSoundTotal):
        stored_totals = Counter()
        for total in model.objects.all():
            key = total.learner_id, total.week, total.phone
            stored_totals.update(
                {(*key, name): getattr(total, name) for name in ("judged", "flagged")}
            )
        assert +stored_totals == +expected_totals, f"{model.__name__} differs from the recount"
    progress = {(e.learner_id, e.prompt_id): (e.tries, e.latest_id) for e in Effort.objects.all()}
    assert progress == {key: (len(ids), ids[-1]) for key, ids in take_ids.items()}, (
        "Effort differs from the recount"
    )
    stored_due_dates = {(r.learner_id, r.prompt_id): r.due for r in Repetition.objects.all()}
    expected_due_dates = {
        key: day for key, history in histories.items() if (day := compute_due_date(history))
    }
    assert stored_due_dates == expected_due_dates, "Repetition differs from the recount"
