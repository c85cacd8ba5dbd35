"""Write operations on classrooms, their teachers and their memberships."""

from django.db import transaction

from practice.accounts.models import User
from practice.classes.models import MAX_LEARNERS, Classroom, new_code
from practice.storage.locks import acquire_advisory_lock


@transaction.atomic
def create_classroom(classroom: Classroom, teacher: User) -> Classroom:
    classroom.save()
    classroom.teachers.add(teacher)
    return classroom


def renew_code(classroom: Classroom) -> None:
    classroom.code = new_code()
    classroom.save(update_fields=["code"])


def find_classroom_by_code(code: str) -> Classroom | None:
    """Return the unarchived classroom with `code`, ignoring case and separators, or None."""
    normalized_code = "".join(filter(str.isalnum, code)).upper()
    return Classroom.objects.filter(code=normalized_code, archived=False).first()


@transaction.atomic
def add_learner(classroom: Classroom, learner: User) -> bool:
    """Enrol `learner`, saving a new account first. Return False if `classroom` is full."""
    acquire_advisory_lock("class", classroom.pk)
    if classroom.memberships.exclude(learner=learner.pk).count() >= MAX_LEARNERS:
        return False
    if learner.pk is None:
        learner.save()
    classroom.memberships.get_or_create(learner=learner)
    return True


@transaction.atomic
def remove_teacher(classroom: Classroom, teacher: User) -> bool:
    """Remove `teacher` from `classroom`. Return False if no other active teacher would remain."""
    acquire_advisory_lock("class", classroom.pk)
    if not any(other.can_teach for other in classroom.teachers.exclude(pk=teacher.pk)):
        return False
    classroom.teachers.remove(teacher)
    return True
