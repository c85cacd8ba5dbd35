"""The `Export` model: a large download that a background task builds."""

from datetime import datetime, timedelta
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from practice.accounts.models import User
from practice.classes.models import Classroom

EXPORT_LIFETIME = timedelta(hours=1)
EXPORT_DIRECTORY = "exports"


def export_path(export: Export, filename: str) -> str:
    """Return a random storage name. The download's own name is `Export.filename`."""
    return f"{EXPORT_DIRECTORY}/{uuid4().hex}"


class ExportQuerySet(models.QuerySet["Export"]):
    def visible_to(self, user: User) -> ExportQuerySet:
        """Filter on the unexpired exports of `user`, except for classrooms they no longer teach."""
        is_teacher = models.Q(classroom__in=Classroom.objects.taught_by(user))
        exports = self.filter(models.Q(classroom=None) | is_teacher, user=user)
        return exports.exclude(_build_expired_filter())

    def expired(self) -> ExportQuerySet:
        return self.filter(_build_expired_filter())


def _build_expired_filter() -> models.Q:
    return models.Q(made__lt=timezone.now() - EXPORT_LIFETIME)


class Export(models.Model):
    """A file that one user has requested. `made` is null until the file has been stored."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    # Use PROTECT, because a cascade from the user would delete this row but not its stored file.
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="exports")
    # The classroom whose data the file contains, or None for the user's own data.
    classroom = models.ForeignKey(Classroom, models.PROTECT, null=True, related_name="exports")
    # The URL path of the request that created the export.
    source = models.CharField(max_length=200)
    filename = models.CharField(max_length=200)
    task_id = models.UUIDField()
    asked = models.DateTimeField(default=timezone.now)
    made = models.DateTimeField(null=True)
    file = models.FileField(upload_to=export_path, blank=True)

    objects = ExportQuerySet.as_manager()

    def __str__(self) -> str:
        return self.filename

    def get_absolute_url(self) -> str:
        return reverse("background:export", args=[self.pk])

    @property
    def is_pending(self) -> bool:
        """Whether the task that builds the file is queued or running."""
        unfinished = DBTaskResult.objects.filter(pk=self.task_id, finished_at=None)
        return not self.made and unfinished.exists()

    @property
    def expires_at(self) -> datetime | None:
        return self.made and self.made + EXPORT_LIFETIME
