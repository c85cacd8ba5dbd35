"""Imports parsed roster entries into a classroom, and plans the same steps for a preview."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Literal

from django.db import transaction
from django.utils.text import slugify
from django.utils.translation import gettext as _

from practice.accounts.models import User
from practice.classes.credentials import get_managed_memberships, hash_card_password
from practice.classes.models import MAX_LEARNERS, Classroom, Membership
from practice.classes.roster_parser import RosterEntry
from practice.storage.locks import acquire_advisory_lock


@dataclass(frozen=True)
class ImportStep:
    """The planned action for one roster entry.

    "create" enrols a new account, "add" enrols an existing one, "present" matches a current member,
    and "skip" rejects the entry with the message `error`.
    """

    entry: RosterEntry
    action: Literal["create", "add", "present", "skip"]
    learner: User | None = None
    error: str = ""


def plan_roster_import(
    classroom: Classroom, teacher: User, entries: Sequence[RosterEntry]
) -> list[ImportStep]:
    """Return one ImportStep per entry, without writing to the database."""
    planner = _ImportPlanner(classroom, teacher, entries)
    return [planner.plan_step(entry) for entry in entries]


@transaction.atomic
def apply_roster_import(classroom: Classroom, teacher: User, entries: Sequence[RosterEntry]) -> int:
    """Create the accounts and memberships for `entries`, and return the new membership count."""
    # The "rosters" lock keeps concurrent imports from generating the same username, and the "class"
    # lock keeps concurrent enrolments from exceeding the classroom's size limit.
    acquire_advisory_lock("rosters")
    acquire_advisory_lock("class", classroom.pk)
    steps = plan_roster_import(classroom, teacher, entries)
    new_members = [(s, s.learner) for s in steps if s.learner and s.action in ("create", "add")]
    accounts = [learner for step, learner in new_members if step.action == "create"]
    for account in accounts:
        account.password = hash_card_password(account)
    User.objects.bulk_create(accounts)
    Membership.objects.bulk_create(
        Membership(classroom=classroom, learner=learner, roster_key=step.entry.key)
        for step, learner in new_members
    )
    return len(new_members)


class _ImportPlanner:
    def __init__(self, classroom: Classroom, teacher: User, entries: Sequence[RosterEntry]) -> None:
        self._unmatched_memberships = list(
            classroom.memberships.select_related("learner").order_by("pk")
        )
        self._member_usernames = {m.learner.username.lower() for m in self._unmatched_memberships}
        self._remaining_capacity = MAX_LEARNERS - len(self._unmatched_memberships)
        self._managed_learners = {
            m.learner.username.lower(): m.learner for m in get_managed_memberships(teacher)
        }
        self._existing_usernames = {
            name.lower() for name in User.objects.values_list("username", flat=True)
        }
        self._requested_usernames = {entry.username.lower() for entry in entries}
        self._line_by_identifier: dict[str, int] = {}

    def plan_step(self, entry: RosterEntry) -> ImportStep:
        if error := entry.error or self._check_duplicate(entry):
            return ImportStep(entry, "skip", error=error)
        if membership := self._find_membership(entry):
            self._unmatched_memberships.remove(membership)
            return ImportStep(entry, "present", membership.learner)
        username = entry.username.lower()
        if username in self._member_usernames:
            return ImportStep(entry, "skip", error=_("An earlier row is this learner too."))
        # Reject an existing account that is not already one of this teacher's learners, because
        # enrolling it would let the teacher reset its password.
        if username in self._existing_usernames and username not in self._managed_learners:
            error = _("This username is taken. If it is theirs, they can join with the code.")
            return ImportStep(entry, "skip", error=error)
        if self._remaining_capacity <= 0:
            return ImportStep(entry, "skip", error=_("This class is full."))
        self._remaining_capacity -= 1
        if username in self._managed_learners:
            return ImportStep(entry, "add", self._managed_learners[username])
        account = User(
            name=entry.name, username=entry.username or self._generate_username(entry.name)
        )
        self._existing_usernames.add(account.username.lower())
        return ImportStep(entry, "create", account)

    def _check_duplicate(self, entry: RosterEntry) -> str:
        """Return an error message if `entry` repeats an earlier roster row, or else remember it."""
        identifiers = [
            f"{kind} {text.casefold()}" for kind, text in _get_identifiers(entry) if text
        ]
        if line := next(filter(None, map(self._line_by_identifier.get, identifiers)), None):
            return _(
                "The same as row %(line)s. Two people need different usernames or student numbers."
            ) % {"line": line}
        self._line_by_identifier |= dict.fromkeys(identifiers, entry.line)
        return ""

    def _find_membership(self, entry: RosterEntry) -> Membership | None:
        """Match `entry` to a current member by roster key or username, or else by name."""
        for membership in self._unmatched_memberships:
            has_same_key = entry.key and membership.roster_key == entry.key
            if has_same_key or membership.learner.username.lower() == entry.username.lower():
                return membership
        if entry.username.lower() in self._managed_learners:
            return None
        name = entry.name.casefold()
        for membership in self._unmatched_memberships:
            if membership.learner.name.casefold() == name and not (
                entry.key and membership.roster_key
            ):
                return membership
        return None

    def _generate_username(self, name: str) -> str:
        """Return an unused username for `name`, in ASCII so that any keyboard can enter it."""
        first, _dash, rest = slugify(name.replace("ı", "i")).partition("-")
        stem = f"{first}.{rest.replace('-', '')}".strip(".")[:24] or "learner"
        candidates = (f"{stem}{n if n > 1 else ''}" for n in count(1))
        return next(
            c
            for c in candidates
            if c not in self._existing_usernames and c not in self._requested_usernames
        )


def _get_identifiers(entry: RosterEntry) -> list[tuple[str, str]]:
    if entry.key:
        return [("number", entry.student_number), ("username", entry.username)]
    return [("name", entry.name)]
