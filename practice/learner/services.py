"""Writes for the assessment test: skipping sentences."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from practice.accounts.models import User
from practice.prompts.models import Prompt
from practice.takes.aggregates.phone_totals import lock_learner
from practice.takes.aggregates.prompt_progress import update_prompt_progress


@transaction.atomic
def skip_sentences(learner: User, sitting: UUID, prompts: Iterable[Prompt]) -> None:
    """Mark `prompts` as skipped in `sitting`, one run of the pronunciation test.

    Their existing takes no longer count towards the test's result, but a later take does.
    """
    lock_learner(learner.pk)
    for prompt in prompts:
        lookup: dict[str, Any] = {"sitting": sitting, "prompt": prompt}
        learner.skipped_sentences.update_or_create(**lookup, defaults={"created": timezone.now()})
        if take := learner.takes.filter(**lookup).exclude(assignment=None).defer("result").last():
            update_prompt_progress(take)
