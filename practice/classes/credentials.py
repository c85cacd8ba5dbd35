"""Learner credentials that a teacher issues: sign-in card passwords and reset links."""

from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.contrib.auth.tokens import default_token_generator
from django.core import signing
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.crypto import salted_hmac

from practice.accounts.models import User
from practice.classes.models import UNAMBIGUOUS_CHARACTERS, Classroom, Membership

_RESET_TOKEN_SALT = "hardop.reset-link"
# The random password on a sign-in card has 59 bits of entropy, so it resists brute force with few
# PBKDF2 iterations. Django rehashes it with the default count at the first login.
_CARD_HASH_ITERATIONS = 100


def get_managed_memberships(teacher: User) -> QuerySet[Membership]:
    """Return the memberships for whose learners `teacher` may issue credentials.

    These are in the teacher's unarchived classrooms, and exclude teachers and administrators.
    """
    return Membership.objects.filter(
        classroom__in=Classroom.objects.taught_by(teacher).filter(archived=False),
        learner__is_teacher=False,
        learner__is_superuser=False,
        learner__classes_taught=None,
    ).select_related("learner")


def derive_card_password(user: User) -> str:
    """Derive the initial password from `SECRET_KEY`, so that reprinting needs no stored copy."""
    digest = _compute_account_hmac("password", user)
    characters = "".join(
        UNAMBIGUOUS_CHARACTERS[byte % len(UNAMBIGUOUS_CHARACTERS)] for byte in digest[:12]
    ).lower()
    return f"{characters[:4]}-{characters[4:8]}-{characters[8:]}"


def hash_card_password(user: User) -> str:
    """Return a deterministic hash of the initial password that is on `user`'s sign-in card."""
    salt = _compute_account_hmac("salt", user)[:16].hex()
    return PBKDF2PasswordHasher().encode(derive_card_password(user), salt, _CARD_HASH_ITERATIONS)


def get_unused_cards(classroom: Classroom, teacher: User) -> list[tuple[User, str]]:
    """Return (learner, password) for the roster-created accounts that have never logged in."""
    memberships = get_managed_memberships(teacher).filter(
        classroom=classroom, learner__last_login=None
    )
    learners = [membership.learner for membership in memberships.order_by("learner__name")]
    return [
        (user, derive_card_password(user))
        for user in learners
        if user.password == hash_card_password(user)
    ]


def build_reset_path(membership: Membership, teacher: User) -> str:
    """Return the URL path of a single-use password reset link for `membership.learner`."""
    token = default_token_generator.make_token(membership.learner)
    signed_token = signing.dumps([membership.pk, teacher.pk, token], salt=_RESET_TOKEN_SALT)
    return reverse("classes:reset", args=[signed_token])


def resolve_reset_token(signed_token: str) -> User | None:
    """Return the learner of `signed_token`, or None if the token is invalid, expired or used.

    A token also becomes invalid when its teacher no longer manages the learner.
    """
    try:
        membership_id, teacher_id, token = signing.loads(signed_token, salt=_RESET_TOKEN_SALT)
    except signing.BadSignature:
        return None
    teacher = User.objects.filter(pk=teacher_id).first()
    membership = (
        get_managed_memberships(teacher).filter(pk=membership_id).first() if teacher else None
    )
    if membership and default_token_generator.check_token(membership.learner, token):
        return membership.learner
    return None


def _compute_account_hmac(purpose: str, user: User) -> bytes:
    account = f"{user.username} {int(user.date_joined.timestamp())}"
    return salted_hmac(f"hardop.card.{purpose}", account, algorithm="sha256").digest()
