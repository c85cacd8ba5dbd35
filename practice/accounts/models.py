"""Models for users, form submissions and site-wide settings."""

from hashlib import sha256
from typing import ClassVar
from zoneinfo import ZoneInfo

from django.contrib.auth.models import AbstractUser, UserManager
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.functions import Lower
from django.utils.translation import gettext_lazy as _

from practice.storage.database import LowerExact

CAN_TEACH = models.Q(is_active=True) & (models.Q(is_teacher=True) | models.Q(is_superuser=True))
"""The query filter that is equivalent to `User.can_teach`."""


class CaseInsensitiveUserManager(UserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> User:
        # Match the username case-insensitively, because mobile keyboards capitalise the first
        # letter.
        return self.get(username__iexact=username)


class User(AbstractUser):
    """An account. Administrators are superusers and can teach; any user can be a learner."""

    # `name` replaces Django's `first_name` and `last_name`, because many people's names do not
    # split into those two parts.
    first_name = last_name = None  # type: ignore[assignment]
    name = models.CharField(_("name"), max_length=150, blank=True)
    is_teacher = models.BooleanField(default=False)

    objects: ClassVar[CaseInsensitiveUserManager] = CaseInsensitiveUserManager()

    class Meta:
        constraints = [models.UniqueConstraint(Lower("username"), name="username_in_any_case")]

    def get_full_name(self) -> str:
        return self.name or self.username

    get_short_name = get_full_name

    @property
    def can_teach(self) -> bool:
        return self.is_active and (self.is_teacher or self.is_superuser)

    @property
    def password_stamp(self) -> str:
        """SHA-256 of the password hash. An API token is valid only while this is unchanged."""
        return sha256(self.password.encode()).hexdigest()

    def check_password(self, raw_password: str | None) -> bool:
        """Verify `raw_password`, and keep API tokens valid if Django upgrades the password hash."""
        previous_stamp, is_correct = self.password_stamp, super().check_password(raw_password)
        if self.password_stamp != previous_stamp:
            self.api_tokens.filter(password_stamp=previous_stamp).update(
                password_stamp=self.password_stamp
            )
        return is_correct


User._meta.get_field("username").register_lookup(LowerExact, "iexact")


class FormSubmission(models.Model):
    """A pending or completed POST request, recorded for deduplication without its field values."""

    fingerprint = models.CharField(max_length=64, unique=True)
    expires = models.DateTimeField(db_index=True)
    # `location` is the URL to which the request redirected, and `user` is who was logged in
    # afterwards. Both are empty while the request is still being processed.
    location = models.TextField(blank=True)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    password_stamp = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return self.fingerprint


class School(models.Model):
    """Site-wide settings, stored in a single row."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    open_sign_up = models.BooleanField(_("People may create their own account"), default=False)
    time_zone = models.CharField(_("Time zone"), max_length=64, default="UTC")
    # The days after which a recording is deleted. The default is about one school term, enough for
    # teachers to review and rate it. None disables deletion, and is the value on an upgraded site
    # until the administrator sets one.
    recording_days = models.PositiveSmallIntegerField(
        _("Days that a recording is kept"),
        default=90,
        null=True,
        validators=[MinValueValidator(1), MaxValueValidator(3650)],
    )

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_school")]

    def __str__(self) -> str:
        return "School"

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @classmethod
    def get_current(cls) -> School:
        """Return the stored settings, or an unsaved instance with the defaults."""
        return cls.objects.first() or cls()
