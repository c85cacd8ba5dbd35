"""Models of rating rounds."""

from typing import Any
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.db.models.deletion import Collector
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from practice.classes.models import Classroom, Membership
from practice.regressions.models import StoredRegression
from practice.takes.models import Take

MAX_ITEMS = 2000
MAX_RATERS = 30
GROUPS = "ABCDE"


class Consent(models.Model):
    """A learner's consent to be rated by people outside the class. Leaving the class deletes it."""

    membership = models.OneToOneField(Membership, models.CASCADE, related_name="consent")

    def __str__(self) -> str:
        return str(self.membership_id)


class Round(models.Model):
    """An experiment in which raters score a selection of a class's recordings."""

    class State(models.TextChoices):
        DRAFT = "draft", _("not started")
        OPEN = "open", _("running")
        CLOSED = "closed", _("closed")

    classroom = models.ForeignKey(Classroom, models.PROTECT, related_name="rounds")
    title = models.CharField(_("title"), max_length=80)
    created = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=8, choices=State, default=State.DRAFT)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("rating:round", args=[self.classroom_id, self.pk])

    @property
    def accepts_ratings(self) -> bool:
        return self.state == self.State.OPEN and not self.classroom.archived


class Item(models.Model):
    """The unit that gets one rating: a single recording, or the five recordings of a test set."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="items")
    # `learner` is None if the item is a native speaker's recording that a teacher uploaded.
    learner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+"
    )
    # The speaker's pseudonym: "s1" for a learner, "n1" for an uploaded native speaker.
    speaker = models.CharField(max_length=8)
    native = models.BooleanField(default=False)
    # The combined measures of the item's clips, so that a report need not load the takes' results.
    scores = models.JSONField()

    def __str__(self) -> str:
        return f"{self.pk} by {self.speaker}"


def with_its_item(collector: Collector, field: Any, clips: Any, using: str) -> None:
    """`on_delete` handler: deleting a take deletes its item, with the measures and ratings.

    The initial migration refers to this function by name.
    """
    collector.collect(Item.objects.filter(pk__in=[clip.item_id for clip in clips]))


def upload_path(clip: Clip, filename: str) -> str:
    return f"natives/{uuid4().hex}.wav"


class Clip(models.Model):
    """One recording of an item: a take, or an uploaded file."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="clips")
    text = models.TextField()
    take = models.ForeignKey(Take, with_its_item, null=True, related_name="+")
    # The uploaded audio file. It is empty if the clip refers to a take, or if the file has expired.
    upload = models.FileField(upload_to=upload_path, blank=True)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.text


class Rater(models.Model):
    """A user's participation in one round."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="raters")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="rating_work")
    group = models.CharField(max_length=1, default=GROUPS[0])
    number = models.PositiveSmallIntegerField()

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["round", "user"], name="rater_once"),
            models.UniqueConstraint(fields=["round", "number"], name="rater_number_once"),
        ]

    def __str__(self) -> str:
        return self.pseudonym

    @property
    def pseudonym(self) -> str:
        return f"R{self.number}"

    @property
    def is_outsider(self) -> bool:
        """Whether the user is not an active teacher of the round's class."""
        return not (self.user.can_teach and self.user in self.round.classroom.teachers.all())


class Task(models.Model):
    """One presentation of an item to a rater.

    URLs identify a task by its `position` in the rater's sequence, so they do not reveal the item.
    """

    rater = models.ForeignKey(Rater, models.CASCADE, related_name="tasks", db_index=False)
    position = models.PositiveIntegerField()
    item = models.ForeignKey(Item, models.CASCADE, related_name="tasks")
    part = models.CharField(max_length=8)
    # True for a warm-up task, whose rating is not counted. There is deliberately no such field for
    # a task that repeats an item, so that no page can tell the rater that it is a repeat.
    anchor = models.BooleanField()
    rated = models.DateTimeField(null=True)
    scores = models.JSONField(default=dict)

    class Meta:
        ordering = ["rater_id", "position"]
        constraints = [models.UniqueConstraint(fields=["rater", "position"], name="task_once")]

    def __str__(self) -> str:
        return f"{self.position} of {self.rater_id}"


class Fit(models.Model):
    """A regression fitted to a round, with its comparison to the regression `compared_with`."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="fits")
    regression = models.OneToOneField(StoredRegression, models.CASCADE, related_name="fit")
    compared_with = models.CharField(max_length=100)
    # Maps each fitted scale to a `scoring.assessment.calibration.Comparison` as a dict.
    comparisons = models.JSONField()

    def __str__(self) -> str:
        return str(self.regression_id)
