"""Signal receiver that reassigns rating tasks when a teacher is removed from a classroom.

It uses a signal because the `classes` app may not import the `rating` app.
"""

from typing import Any

from django.db.models.signals import m2m_changed
from django.dispatch import receiver

from practice.classes.models import Classroom
from practice.rating.models import Rater
from practice.rating.services import reallocate_groups


@receiver(m2m_changed, sender=Classroom.teachers.through)
def _handle_teacher_removal(
    instance: Any, action: str, reverse: bool, pk_set: set[int], **kwargs: Any
) -> None:
    """Reallocate the tasks that a rater loses by no longer teaching the round's class."""
    if action == "post_remove":
        users, classrooms = ([instance.pk], pk_set) if reverse else (pk_set, [instance.pk])
        reallocate_groups(Rater.objects.filter(user__in=users, round__classroom__in=classrooms))
