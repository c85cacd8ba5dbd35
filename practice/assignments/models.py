"""Models for assignments and their items."""

from uuid import uuid4

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from practice.accounts.models import User
from practice.classes.models import Classroom
from practice.prompts.models import Prompt

MAX_ITEMS = 100


class AssignmentQuerySet(models.QuerySet["Assignment"]):
    def assigned_to(self, learner: User) -> AssignmentQuerySet:
        """Select the assignments to which `learner` can currently submit takes."""
        return self.filter(
            models.Q(everyone=True) | models.Q(pk__in=learner.assignments.values("pk")),
            classroom__memberships__learner=learner,
            classroom__archived=False,
            withdrawn=False,
        )

    def with_size(self) -> AssignmentQuerySet:
        return self.annotate(size=models.Count("items"))


class Assignment(models.Model):
    classroom = models.ForeignKey(Classroom, models.PROTECT, related_name="assignments")
    title = models.CharField(_("title"), max_length=80)
    # Inclusive due date in the school's time zone. Later submissions are still accepted.
    due = models.DateField(_("Due date"))
    target = models.FloatField(
        _("Target score (optional)"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(10)],
    )
    # If `everyone` is true, the assignment is for all current and future members of the classroom;
    # otherwise it is only for `learners`.
    everyone = models.BooleanField(default=True)
    learners = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="assignments")
    # The ID of the sitting (one run of the pronunciation test) that belongs to this assignment, if
    # it includes the test. Takes recorded with this ID are submitted to the assignment.
    sitting = models.UUIDField(default=uuid4, unique=True)
    # The phone to practise, if a teacher created the assignment from the sound map (the dashboard's
    # table of accuracy per learner and phone).
    sound = models.CharField(max_length=8, blank=True)
    # An assignment is marked as withdrawn instead of deleted, because submitted takes reference it.
    withdrawn = models.BooleanField(default=False)

    objects = AssignmentQuerySet.as_manager()

    size: int
    """The prompt count, annotated by `AssignmentQuerySet.with_size`."""

    def __str__(self) -> str:
        return self.title

    @property
    def overdue(self) -> bool:
        return self.due < timezone.localdate()

    def get_prompts(self) -> list[Prompt]:
        return [item.prompt for item in self.items.select_related("prompt").order_by("pk")]


class Item(models.Model):
    """One prompt of an assignment. An assigned drill or pronunciation test has one per prompt."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="items")
    prompt = models.ForeignKey(Prompt, models.PROTECT, related_name="assignment_items")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["assignment", "prompt"], name="item_once")]

    def __str__(self) -> str:
        return f"{self.prompt_id} in {self.assignment_id}"
