"""Executes a stored `Erasure`: deletes a user's recordings, takes or account."""

from django.db import transaction
from django.db.models import QuerySet

from practice.accounts.models import User
from practice.background.services import delete_exports, delete_learner_exports
from practice.privacy.batches import delete_files, delete_files_in_batches
from practice.privacy.models import Erasure
from practice.privacy.orphaned_files import delete_directory_if_empty, delete_orphans_of_user
from practice.storage.database import checkpoint_wal
from practice.takes.aggregates.phone_totals import lock_learner, update_phone_totals
from practice.takes.aggregates.prompt_progress import update_prompt_progress
from practice.takes.aggregates.repetitions import update_repetition
from practice.takes.models import ClassSoundTotal, Take


def execute_erasure(erasure: Erasure) -> None:
    """Delete the data that `erasure` covers, then its row. Safe to repeat after an interruption."""
    user = erasure.user
    takes = user.takes.all()
    if erasure.what != Erasure.What.ACCOUNT:
        takes = takes.filter(pk__lte=erasure.last_take)
    classroom_ids = get_affected_classroom_ids(erasure)
    if erasure.what == Erasure.What.RECORDINGS:
        delete_files(takes, "recording")
    else:
        _delete_takes(user, takes)
    delete_orphans_of_user(user)
    if erasure.what == Erasure.What.ACCOUNT:
        delete_directory_if_empty(user.pk)
    with transaction.atomic():
        lock_learner(user.pk)
        # Delete the learner's exports again: more may have been created since `request_erasure`
        # ran.
        delete_learner_exports(user.pk, *classroom_ids)
        if erasure.what == Erasure.What.ACCOUNT:
            delete_exports(user.exports.all())
            User.objects.filter(pk=user.pk).delete()
        Erasure.objects.filter(pk=erasure.pk).delete()
        transaction.on_commit(checkpoint_wal)


def get_affected_classroom_ids(erasure: Erasure) -> set[int | None]:
    """Return the IDs of the classrooms whose exports may contain data that `erasure` deletes.

    Classroom exports contain no audio, so erasing only recordings affects none.
    """
    if erasure.what == Erasure.What.RECORDINGS:
        return set()
    relations = erasure.user.memberships, erasure.user.takes
    return {
        pk
        for relation in relations
        for pk in relation.values_list("classroom", flat=True).distinct()
    }


def _delete_takes(user: User, takes: QuerySet[Take]) -> None:
    """Delete `takes` in bulk, and rebuild the learner's aggregate tables once.

    Calling `delete_take` instead would update those tables after every take.
    """
    for batch in delete_files_in_batches(takes, "recording"):
        with transaction.atomic():
            lock_learner(user.pk)
            batch.only("pk").delete()
    _rebuild_aggregates(user)


@transaction.atomic
def _rebuild_aggregates(user: User) -> None:
    lock_learner(user.pk)
    remaining_takes = list(user.takes.defer("result"))
    for aggregates in (user.sounds, user.efforts, user.repetitions):
        aggregates.all().delete()
    ClassSoundTotal.objects.filter(learner=user).delete()
    sittings = {take.sitting for take in remaining_takes if take.sitting}
    user.skipped_sentences.exclude(sitting__in=sittings).delete()
    user.takes.update(sounds={})
    for take in remaining_takes:
        update_phone_totals(take, take.sounds)
        update_repetition(take)
        update_prompt_progress(take)
