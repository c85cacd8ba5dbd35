"""Queries for the progress that a classroom's teachers may see."""

from django.db.models import QuerySet

from practice.classes.models import Classroom
from practice.takes.models import Effort


def get_classroom_progress(classroom: Classroom) -> QuerySet[Effort]:
    """Return the `Effort` rows (progress per assigned prompt) of the classroom's members."""
    return Effort.objects.filter(
        assignment__classroom=classroom, learner__in=classroom.memberships.values("learner")
    )


def get_review_queue(classroom: Classroom) -> QuerySet[Effort]:
    """Return the `Effort` rows (prompt progress) whose latest take is unreviewed, newest first."""
    unreviewed = get_classroom_progress(classroom).filter(
        latest__review=None, assignment__withdrawn=False
    )
    return unreviewed.order_by("-latest_id")
