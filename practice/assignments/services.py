"""Write operations on assignments."""

from collections.abc import Iterable, Sequence

from django.db import transaction

from practice.accounts.models import User
from practice.assignments.models import Assignment, Item
from practice.prompts.models import Prompt


@transaction.atomic
def create_assignment(
    assignment: Assignment, prompts: Iterable[Prompt] = (), learners: Sequence[User] = ()
) -> Assignment:
    """Save `assignment` with `prompts`. If `learners` is empty, assign it to the whole class."""
    assignment.everyone = not learners
    assignment.save()
    assignment.learners.set(learners)
    Item.objects.bulk_create(Item(assignment=assignment, prompt=prompt) for prompt in prompts)
    return assignment


@transaction.atomic
def update_assignment(assignment: Assignment, learners: Iterable[User], everyone: bool) -> None:
    """Save `assignment` for the whole class if `everyone` is true, or else only for `learners`."""
    assignment.everyone = everyone
    assignment.save()
    assignment.learners.set([] if everyone else learners)
