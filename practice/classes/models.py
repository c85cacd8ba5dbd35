"""Models for classrooms and memberships."""

from django.conf import settings
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils.crypto import get_random_string
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from practice.accounts.models import User
from practice.languages import language_choices

MAX_LEARNERS = 500
# The alphabet of class codes and generated passwords, without the confusable I, L, O, 0 and 1.
UNAMBIGUOUS_CHARACTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"


def new_code() -> str:
    return get_random_string(8, UNAMBIGUOUS_CHARACTERS)


class ClassroomQuerySet(models.QuerySet["Classroom"]):
    def taught_by(self, user: User) -> ClassroomQuerySet:
        return self.filter(teachers=user) if user.can_teach else self.none()


class Classroom(models.Model):
    name = models.CharField(_("name"), max_length=80)
    language = models.CharField(_("Language to practise"), max_length=8, choices=language_choices)
    code = models.CharField(max_length=8, unique=True, default=new_code)
    # An archived classroom is read-only: teachers can view and export, and learners cannot submit.
    archived = models.BooleanField(default=False)
    teachers = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="classes_taught")

    objects = ClassroomQuerySet.as_manager()

    class Meta:
        ordering = ["archived", Lower("name"), "pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("dashboard:grid", args=[self.pk])

    @property
    def spaced_code(self) -> str:
        return f"{self.code[:4]}-{self.code[4:]}"

    @property
    def learners(self) -> models.QuerySet[User]:
        return User.objects.filter(memberships__classroom=self).order_by(Lower("name"), "username")

    def get_learners_by_name(self) -> list[User]:
        """Return the learners sorted by name, ignoring diacritics, with non-Latin names last."""
        return sorted(
            self.learners, key=lambda user: slugify(user.get_full_name()) or f"~{user.name}"
        )


class Membership(models.Model):
    classroom = models.ForeignKey(Classroom, models.CASCADE, related_name="memberships")
    learner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships"
    )
    # The roster's student number or username, which identifies the learner in a repeated import.
    roster_key = models.CharField(max_length=150, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["classroom", "learner"], name="member_once")]

    def __str__(self) -> str:
        return f"{self.learner_id} in {self.classroom_id}"
