"""Takes, their reviews, and the aggregates derived from them."""

from typing import Final
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from practice.accounts.models import User
from practice.assignments.models import Assignment
from practice.classes.models import Classroom, Membership
from practice.languages import language_choices
from practice.prompts.models import Prompt
from scoring.result import ResultDict

MEASURES: Final = ("op", "sq", "fl", "ros", "td", "lr")
"""The result fields that are copied to `Take` columns for trend queries."""
_TREND_COLUMNS = ("day", "regression_version", *MEASURES)


def recording_path(take: Take, filename: str) -> str:
    """Return a random storage path. `filename` is ignored, so that no client input is used."""
    return f"{take.learner_id}/{uuid4().hex}.wav"


class TakeQuerySet(models.QuerySet["Take"]):
    def submitted_to(self, classroom: Classroom) -> TakeQuerySet:
        """Filter to the takes that the current members of `classroom` submitted to it."""
        return self.filter(classroom=classroom, learner__in=classroom.memberships.values("learner"))

    def visible_to(self, user: User) -> TakeQuerySet:
        """Filter to the takes of `user`, and those `submitted_to` a classroom that `user` teaches.

        To page through many takes, query `user.takes` and each classroom separately: with this
        OR condition the database sorts every matching row.
        """
        membership = Membership.objects.filter(
            classroom=models.OuterRef("classroom"), learner=models.OuterRef("learner")
        )
        is_taught = models.Q(classroom__in=Classroom.objects.taught_by(user))
        return self.filter(models.Q(learner=user) | is_taught & models.Q(models.Exists(membership)))


class Take(models.Model):
    """One recording of a prompt, with its result. An anonymous user's take is never saved."""

    WAITING = "waiting"

    class Kind(models.TextChoices):
        READING = "reading"
        WORD = "word"
        DRILL = "drill"

    # Use PROTECT, because a cascade from the learner would delete takes but not their audio files.
    learner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="takes")
    client_id = models.UUIDField()
    created = models.DateTimeField(default=timezone.now)
    day = models.DateField(default=timezone.localdate)
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.READING)
    prompt = models.ForeignKey(Prompt, models.SET_NULL, null=True, related_name="takes")
    # `assignment` and `classroom` are set only on a submitted take, which teachers may then access.
    assignment = models.ForeignKey(
        Assignment, models.PROTECT, null=True, related_name="takes", db_index=False
    )
    classroom = models.ForeignKey(
        Classroom, models.PROTECT, null=True, related_name="takes", db_index=False
    )
    # `language` and `text` are copied from the prompt, so that the take is unaffected if the prompt
    # is edited or deleted.
    language = models.CharField(max_length=8, choices=language_choices)
    text = models.TextField()
    # The prompt's corrected pronunciations, as they were at recording time.
    corrections = models.JSONField(default=dict)
    drill = models.SlugField(blank=True, db_index=False)
    # What a single word is compared with: a drill's other word, or a retry's `flagged` field.
    other_word = models.CharField(max_length=60, blank=True)
    # The ID shared by all takes of one run of the pronunciation test. None for other takes.
    sitting = models.UUIDField(null=True)
    # The audio file. The field is empty after the recording has expired or was deleted.
    recording = models.FileField(upload_to=recording_path, blank=True)

    # `status` and the measures below are copied from `result`, so that list pages need not load
    # that JSON. The measures are null unless `kind` is `Kind.READING`.
    status = models.CharField(max_length=16, default=WAITING)
    op = models.FloatField(null=True)
    sq = models.FloatField(null=True)
    fl = models.FloatField(null=True)
    ros = models.FloatField(null=True)
    td = models.FloatField(null=True)
    lr = models.FloatField(null=True)
    # Whether `op`, the overall score, was calibrated on human ratings. The key of the same name in
    # `result` is stricter: it also requires that of `sq` and `fl`, whose state
    # `CheckedScalesLookup` derives from `regression_version`. Existing databases use this column
    # name, so keep it.
    checked_against_raters = models.BooleanField(null=True)
    model_version = models.CharField(max_length=100, blank=True)
    regression_version = models.CharField(max_length=100, blank=True)
    # This take's contribution to `SoundTotal`: {phone: [judged count, flagged count]}.
    sounds = models.JSONField(default=dict)
    flagged = models.PositiveIntegerField(default=0)
    # `result` is the last column, because SQLite must read past a large value to reach later
    # columns.
    result: models.JSONField[ResultDict | None, ResultDict | None] = models.JSONField(null=True)

    objects = TakeQuerySet.as_manager()

    class Meta:
        constraints = [
            # `client_id` is unique per learner, not globally, so that a client cannot choose an ID
            # that collides with another learner's take.
            models.UniqueConstraint(fields=["learner", "client_id"], name="take_stored_once"),
        ]
        indexes = [
            models.Index(fields=["learner", "-created"], name="takes_of_learner"),
            models.Index(fields=["learner", "prompt"], name="takes_of_prompt"),
            # Covering index for a learner's trend queries.
            models.Index(fields=["learner", "language", *_TREND_COLUMNS], name="takes_by_day"),
            models.Index(
                fields=["learner", "sitting"],
                condition=models.Q(sitting__isnull=False),
                name="takes_of_sitting",
            ),
            models.Index(fields=["assignment", "learner", "prompt"], name="takes_handed_in"),
            models.Index(fields=["classroom", "learner"], name="takes_of_member"),
            # Covering index for a classroom's trend queries.
            models.Index(
                fields=["classroom", "learner", *_TREND_COLUMNS, "checked_against_raters"],
                name="takes_of_class",
            ),
            models.Index(fields=["id"], condition=models.Q(status="waiting"), name="takes_waiting"),
            models.Index(fields=["created"], condition=~models.Q(recording=""), name="takes_heard"),
        ]

    def __str__(self) -> str:
        return str(self.client_id)

    def get_absolute_url(self) -> str:
        return reverse("takes:attempt", args=[self.pk])

    @property
    def is_recording_deleted(self) -> bool:
        """Whether the take is stored but its audio file has been deleted.

        False for an anonymous take, which never has a file and plays from the browser's memory.
        """
        return self.pk is not None and not self.recording

    @property
    def teacher_review(self) -> Review | None:
        return getattr(self, "review", None) if self.assignment_id else None


class Review(models.Model):
    """A teacher's score, comment and flags for a take. Created only by `reviews.save_review`."""

    take = models.OneToOneField(Take, models.CASCADE, related_name="review")
    teacher = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    op = models.FloatField(null=True)
    # Overrides of the scorer's flags: {"word_index.phone_index": flagged}, with 0-based indices.
    flags = models.JSONField(default=dict)
    comment = models.TextField(blank=True)
    unread = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["take"], condition=models.Q(unread=True), name="reviews_unread")
        ]

    def __str__(self) -> str:
        return self.comment


class SkippedSentence(models.Model):
    """A sentence that a learner skipped in a sitting (one run of the pronunciation test).

    Its takes up to the time `created` are excluded from the sitting's result.
    """

    learner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="skipped_sentences"
    )
    sitting = models.UUIDField()
    prompt = models.ForeignKey(Prompt, models.CASCADE, related_name="+")
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["learner", "sitting", "prompt"], name="skipped_once")
        ]

    def __str__(self) -> str:
        return f"{self.prompt_id} in {self.sitting}"


def build_skipped_condition() -> models.Exists:
    """Return a condition on `Take`: the learner skipped its test sentence after recording it."""
    key = {name: models.OuterRef(name) for name in ("learner", "sitting", "prompt")}
    skips = SkippedSentence.objects.filter(created__gte=models.OuterRef("created"), **key)
    return models.Exists(skips)


class Effort(models.Model):
    """Prompt progress: a learner's tries and best score on one prompt of an assignment.

    Written by `aggregates.prompt_progress`.
    """

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="efforts")
    learner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="efforts")
    prompt = models.ForeignKey(Prompt, models.CASCADE, related_name="+")
    latest = models.ForeignKey(Take, models.CASCADE, related_name="+")
    tries = models.PositiveIntegerField()
    # The number of consecutive most recent takes that have flags or no score.
    setbacks = models.PositiveIntegerField()
    scored = models.BooleanField()
    # Whether the prompt must reach the assignment's target score to be completed. False for single
    # words, drills and test sentences.
    graded = models.BooleanField()
    # The highest overall score (`op`) from any regression. The target score is compared with this,
    # so that activating a new regression cannot make a completed prompt incomplete.
    highest = models.FloatField(null=True)
    # The highest overall score (`op`) from a teacher or from the latest scored take's regression.
    best = models.FloatField(null=True)
    # The regression version that produced `best`. Empty if `best` is a teacher's score.
    regression = models.CharField(max_length=100, blank=True)
    # Whether `best` comes from a regression that was not calibrated on human ratings.
    estimate = models.BooleanField()
    # The last take's overall score minus that of the first take scored with the same regression.
    gain = models.FloatField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["assignment", "learner", "prompt"], name="one_effort")
        ]

    def __str__(self) -> str:
        return f"{self.tries} at {self.prompt_id}"


class Total(models.Model):
    """How often a phone was scored (`judged`) and found mispronounced (`flagged`) in one week.

    Written by `aggregates.phone_totals`.
    """

    week = models.DateField()
    phone = models.CharField(max_length=8)
    judged = models.PositiveIntegerField(default=0)
    flagged = models.PositiveIntegerField(default=0)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.phone}: {self.flagged} of {self.judged}"


class SoundTotal(Total):
    """A phone's weekly scored and flagged counts over all of a learner's takes in one language."""

    learner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="sounds")
    language = models.CharField(max_length=8, choices=language_choices)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["learner", "language", "week", "phone"], name="one_total_a_week"
            )
        ]


class ClassSoundTotal(Total):
    """A phone's weekly scored and flagged counts over a learner's takes for one classroom."""

    learner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    classroom = models.ForeignKey(Classroom, models.CASCADE, related_name="sounds")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["classroom", "week", "learner", "phone"], name="one_class_total_a_week"
            )
        ]


class Repetition(models.Model):
    """The date on which a learner should repeat a prompt. Written by `aggregates.repetitions`."""

    learner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="repetitions"
    )
    prompt = models.ForeignKey(Prompt, models.CASCADE, related_name="repetitions")
    due = models.DateField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["learner", "prompt"], name="one_repetition")]

    def __str__(self) -> str:
        return f"{self.prompt_id} on {self.due}"
