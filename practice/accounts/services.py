"""Creation of the first administrator, and checks that precede an account's removal."""

from datetime import timedelta
from typing import Any

from django.core import signing
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.urls import reverse

from practice.accounts.models import CAN_TEACH, User
from practice.storage.locks import acquire_advisory_lock

SETUP_TOKEN_MAX_AGE = timedelta(days=1)
_SETUP_TOKEN_SALT = "hardop.first-administrator"


def build_setup_path() -> str | None:
    """Return the URL path with a new setup token, or None if an administrator exists."""
    if _has_administrator():
        return None
    return reverse("accounts:set-up", args=[signing.dumps(None, salt=_SETUP_TOKEN_SALT)])


def is_valid_setup_token(token: str) -> bool:
    """Return whether `token` is authentic and unexpired, and no administrator exists yet."""
    try:
        signing.loads(token, salt=_SETUP_TOKEN_SALT, max_age=SETUP_TOKEN_MAX_AGE)
    except signing.BadSignature:
        return False
    return not _has_administrator()


@transaction.atomic
def create_first_administrator(user: User) -> bool:
    """Save `user` as a superuser. Return False, saving nothing, if a superuser already exists."""
    acquire_advisory_lock("administrator")
    if _has_administrator():
        return False
    user.is_superuser = True
    user.save()
    return True


def is_last_administrator(user: User) -> bool:
    other_administrators = User.objects.filter(is_superuser=True, is_active=True).exclude(
        pk=user.pk
    )
    return user.is_superuser and not other_administrators.exists()


def get_solely_taught_classrooms(user: User) -> QuerySet[Any]:
    """Return the classrooms in which `user` is the only active teacher."""
    if not user.can_teach:
        return user.classes_taught.none()
    co_teachers = User.objects.filter(CAN_TEACH, classes_taught=OuterRef("pk")).exclude(pk=user.pk)
    return user.classes_taught.exclude(Exists(co_teachers))


def _has_administrator() -> bool:
    return User.objects.filter(is_superuser=True).exists()
