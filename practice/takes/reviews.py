"""Saves a teacher's review of a take. `Take.result` is never modified."""

from collections.abc import Collection
from hashlib import sha256

from django.db import transaction

from practice.accounts.models import User
from practice.takes.aggregates.phone_totals import lock_learner, update_phone_totals
from practice.takes.aggregates.prompt_progress import update_prompt_progress
from practice.takes.aggregates.repetitions import update_repetition
from practice.takes.models import Review, Take
from practice.takes.results import count_phones, enumerate_phones


class ReviewConflictError(Exception):
    """The take's review has changed since the caller read it."""

    def __init__(self, current: Review) -> None:
        super().__init__(f"The review of take {current.take_id} differs from expected_version.")
        self.current = current


def get_review_version(review: Review | None) -> str:
    """Return a digest of the review's content, or "" without a review."""
    if review is None:
        return ""
    content = review.op, review.comment, sorted(review.flags.items())
    return sha256(repr(content).encode()).hexdigest()


def find_overruled_flags(take: Take, flagged_keys: Collection[str]) -> dict[str, bool]:
    """Return `Review.flags`: the phones for which `flagged_keys` differs from the take's result."""
    return {
        key: key in flagged_keys
        for key, _, phone in enumerate_phones(take.result)
        if (key in flagged_keys) != phone["flagged"]
    }


@transaction.atomic
def save_review(
    take: Take,
    teacher: User,
    *,
    flagged_keys: Collection[str],
    op: float | None = None,
    comment: str = "",
    expected_version: str | None = None,
) -> None:
    """Create or update the take's review, and update the aggregates.

    `flagged_keys` holds the `enumerate_phones` key of every phone that the teacher considers
    mispronounced, whether or not the scorer flagged it.

    Raises ReviewConflictError if `expected_version` is given and the stored review has another.
    """
    lock_learner(take.learner_id)
    flags = find_overruled_flags(take, flagged_keys)
    if current := Review.objects.filter(take=take).first():
        if (current.op, current.comment, current.flags) == (op, comment, flags):
            # The review equals the stored one, so save nothing and keep its original `teacher`.
            take.review = current
            return
        if expected_version not in (None, get_review_version(current)):
            raise ReviewConflictError(current)
    # A review that only confirms the result is not shown to the learner as unread.
    unread = bool(flags or comment or op is not None)
    fields = {"teacher": teacher, "flags": flags, "op": op, "comment": comment, "unread": unread}
    take.review = Review.objects.update_or_create(take=take, defaults=fields)[0]
    update_phone_totals(take, count_phones(take))
    update_repetition(take)
    update_prompt_progress(take)
