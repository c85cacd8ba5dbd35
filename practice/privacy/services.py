"""Entry points for deleting one recording, or all of a user's recordings, takes or account."""

from uuid import uuid4

from django.db import transaction
from django.db.models import Max

from practice.accounts.models import User
from practice.background.services import delete_learner_exports
from practice.privacy.batches import BATCH_SIZE, delete_files
from practice.privacy.erasure import execute_erasure, get_affected_classroom_ids
from practice.privacy.models import Erasure
from practice.privacy.tasks import finish_erasures
from practice.rating.services import remove_from_rounds
from practice.storage.database import checkpoint_wal
from practice.takes.aggregates.phone_totals import lock_learner
from practice.takes.models import Take


def delete_recording(take: Take) -> None:
    """Delete the audio of `take` and the learner's exports. The scores are kept."""
    delete_files(Take.objects.filter(pk=take.pk), "recording")
    delete_learner_exports(take.learner_id)


@transaction.atomic
def request_erasure(user: User, what: str) -> None:
    """Store an `Erasure` of `what` (an `Erasure.What` value), and start executing it.

    An account is closed immediately. If the user has at most `BATCH_SIZE` takes, the data is
    deleted on commit, and otherwise by the `finish_erasures` task.
    """
    lock_learner(user.pk)
    last_take_id = user.takes.aggregate(last=Max("pk"))["last"] or 0
    erasure = user.erasures.create(what=what, last_take=last_take_id)
    delete_learner_exports(user.pk, *get_affected_classroom_ids(erasure))
    if what == Erasure.What.ACCOUNT:
        _close_account(user)
    finish_erasures.enqueue()
    transaction.on_commit(checkpoint_wal)
    if user.takes.count() <= BATCH_SIZE:
        transaction.on_commit(lambda: execute_erasure(erasure), robust=True)


def _close_account(user: User) -> None:
    """Anonymise and deactivate `user`, and revoke teachers' and raters' access to their takes."""
    user.username, user.name, user.is_active = f"deleted-{uuid4().hex}", "", False
    user.set_unusable_password()
    user.save()
    user.memberships.all().delete()
    user.classes_taught.clear()
    remove_from_rounds(user)
