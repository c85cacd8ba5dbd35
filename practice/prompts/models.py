"""The Prompt model and its access filters."""

from uuid import uuid4

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from practice.accounts.models import User
from practice.classes.models import Classroom
from practice.content import LEVELS
from practice.languages import language_choices
from scoring.limits import MAX_TEXT_CHARACTERS


def model_recording_path(prompt: Prompt, filename: str) -> str:
    return f"models/{uuid4().hex}.wav"


class Kind(models.TextChoices):
    SENTENCE = "sentence", _("Sentence")
    PASSAGE = "passage", _("Story")
    DRILL = "drill", _("Word pair")
    TEST = "test", _("Test sentence")
    OWN = "own", _("Own text")
    CLASS = "class", _("Text of a class")


class PromptQuerySet(models.QuerySet["Prompt"]):
    def listed(self) -> PromptQuerySet:
        """Select the public prompts that are not removed."""
        return self.filter(removed=False, owner=None, classroom=None)

    def visible_to(self, user: User | AnonymousUser) -> PromptQuerySet:
        """Select the public prompts, and those that belong to `user` or to their classrooms."""
        visible = models.Q(owner=None, classroom=None)
        if isinstance(user, User):
            visible |= models.Q(owner=user)
            visible |= models.Q(classroom__in=user.memberships.values("classroom"))
            visible |= models.Q(classroom__in=Classroom.objects.taught_by(user))
        return self.filter(visible)

    def editable_by(self, user: User) -> PromptQuerySet:
        """Select the public prompts and those of a teacher's unarchived classrooms."""
        if not user.can_teach:
            return self.none()
        active_classrooms = Classroom.objects.taught_by(user).filter(archived=False)
        editable = models.Q(classroom=None) | models.Q(classroom__in=active_classrooms)
        return self.filter(editable, owner=None).in_use_by(user)

    def in_use_by(self, user: User | AnonymousUser) -> PromptQuerySet:
        """Exclude removed prompts, unless an assignment in a class of `user` contains them."""
        in_use = models.Q(removed=False)
        if isinstance(user, User):
            classrooms = Classroom.objects.filter(
                models.Q(pk__in=user.memberships.values("classroom"))
                | models.Q(pk__in=Classroom.objects.taught_by(user))
            )
            assigned = Prompt.objects.filter(
                pk=models.OuterRef("pk"), assignment_items__assignment__classroom__in=classrooms
            )
            in_use |= models.Q(models.Exists(assigned))
        return self.filter(in_use)


class Prompt(models.Model):
    """A text to read aloud. An unsaved instance is a temporary text, e.g. an anonymous user's."""

    language = models.CharField(_("language"), max_length=8, choices=language_choices)
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.SENTENCE)
    level = models.CharField(
        _("level"), max_length=2, choices=[(level, level) for level in LEVELS], default=LEVELS[0]
    )
    # The prompt's topic: a key of `Content.topics`, or a name that the school entered.
    topic = models.CharField(_("topic"), max_length=60)
    title = models.CharField(max_length=100, blank=True)
    text = models.TextField(_("text"), max_length=MAX_TEXT_CHARACTERS)
    # Space-separated phones of `text`, used to search for sentences that contain a phone.
    phones = models.TextField(blank=True)
    # The pronunciations that teachers corrected or confirmed, as a mapping from word to phones.
    corrections = models.JSONField(default=dict)
    # Whether `text` has a word whose pronunciation was guessed from its spelling and that no
    # teacher has confirmed. The list of a class's texts shows this.
    has_guesses = models.BooleanField(default=False)
    # The slug of the drill that contains this prompt, if any. Each word of a drill's minimal pair
    # is a prompt, and `other_word` is the other word of that pair.
    drill = models.SlugField(blank=True, db_index=False)
    other_word = models.CharField(max_length=60, blank=True)

    # The prompt's sort index in the shipped library, or None if a user added the prompt.
    position = models.PositiveIntegerField(null=True)
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="own_texts"
    )
    classroom = models.ForeignKey(Classroom, models.PROTECT, null=True, related_name="texts")
    # A prompt is marked as removed instead of deleted, because takes reference its row and
    # `update_library` would recreate a missing one.
    removed = models.BooleanField(default=False)
    model_recording = models.FileField(upload_to=model_recording_path, blank=True)

    objects = PromptQuerySet.as_manager()

    class Meta:
        ordering = [models.F("position").asc(nulls_last=True), "pk"]

    def __str__(self) -> str:
        return self.text

    def get_absolute_url(self) -> str:
        return reverse("takes:read", args=[self.pk])

    @property
    def removable(self) -> bool:
        """Whether the prompt can be removed. A drill or the test needs all of its prompts."""
        return self.kind not in (Kind.DRILL, Kind.TEST)
