"""Stores, scores and deletes takes.

A take starts as an unsaved `Take` from `protocol.build_take`. `submit_file` and the WebSocket both
call `store_take` and then `score_and_save_take`; the WebSocket acknowledges the take in between.
An anonymous user's take has no learner and is never saved.
"""

import asyncio
import logging
import random
import wave
from datetime import timedelta
from itertools import chain, repeat

from django import db
from django.core.files import File
from django.core.files.base import ContentFile
from django.db import IntegrityError, transaction
from django.utils import timezone

from practice.background.services import delete_learner_exports
from practice.core.wav import convert_to_wav, rewind_file
from practice.regressions.checked_scales import is_op_checked
from practice.storage.database import checkpoint_wal
from practice.storage.periodic import run_periodically
from practice.takes.admission import (
    BYTES_PER_SECOND,
    Reservation,
    admit_take,
    check_capacity,
    check_queue_delay,
)
from practice.takes.aggregates.phone_totals import lock_learner, update_phone_totals
from practice.takes.aggregates.prompt_progress import update_prompt_progress
from practice.takes.aggregates.repetitions import update_repetition
from practice.takes.executors import run_in_io_thread, shutdown_event
from practice.takes.models import MEASURES, Take
from practice.takes.results import count_phones
from practice.takes.scorers import (
    ReceivedAudio,
    ScorableAudio,
    UploadedAudio,
    load_scoring_options,
    load_stored_audio,
    score_take,
)

logger = logging.getLogger(__name__)

SWEEP_INTERVAL_SECONDS = 5
# An unscored take older than this is considered abandoned. A younger one is probably still being
# scored by the server that stored it.
ABANDONED_AFTER = timedelta(seconds=15)


async def submit_file(take: Take, upload: File, address: str = "") -> Take:
    """Store and score an uploaded take, and return it or the earlier take with its `client_id`.

    `address` identifies an anonymous sender for admission control. Raises InputError, before
    anything is stored, if `upload` is not audio or is too long.
    """
    check_capacity()
    # Django cancels the request and closes `upload` when the client disconnects. Copying the file
    # and shielding the task lets the take finish anyway.
    content = ContentFile(await run_in_io_thread(upload.read))
    return await asyncio.shield(_process_upload(take, content, address))


async def _process_upload(take: Take, content: File, address: str) -> Take:
    with admit_take(take.learner_id, address) as reservation:
        upload = await _decode_upload(take, content, reservation)
        take, audio = await store_take(take, upload)
        await score_and_save_take(take, audio)
        return take


async def store_take(take: Take, audio: ReceivedAudio) -> tuple[Take, ScorableAudio]:
    """Save a learner's take with its recording, and return the take and the audio to score.

    Idempotent: if the learner has already sent this `client_id`, the stored take and its stored
    audio are returned instead. An anonymous take is returned unsaved.
    """
    if not take.learner_id:
        return take, audio
    stored_take = await run_in_io_thread(_get_or_insert_take, take, audio)
    if stored_take is not take and stored_take.result is None:
        return stored_take, await run_in_io_thread(load_stored_audio, stored_take)
    return stored_take, audio


async def score_and_save_take(take: Take, audio: ScorableAudio) -> None:
    """Score `audio` unless `take` already has a result, and save the result if `take` is stored."""
    if take.result is not None:
        return
    await audio.executor.run_async(score_take, take, audio)
    if take.pk:
        try:
            await run_in_io_thread(save_result, take)
        except db.Error:
            # Log the error instead of raising it, so that the client still receives the result. The
            # take stays `waiting` until `score_abandoned_takes` scores it again.
            logger.exception("The result of take %s could not be stored", take.client_id)


@transaction.atomic
def save_result(take: Take) -> None:
    """Save `take.result` and update the aggregates. Does nothing if a result is already saved."""
    result = take.result
    assert result is not None
    lock_learner(take.learner_id)
    columns = {
        "result": result,
        "status": result["status"],
        "checked_against_raters": is_op_checked(result),
        "model_version": result["model"] or "",
        "regression_version": result["regression"] or "",
    } | {name: result[name] for name in MEASURES if take.kind == Take.Kind.READING}
    if Take.objects.filter(pk=take.pk, status=Take.WAITING).update(**columns):
        update_phone_totals(take, count_phones(take))
        update_repetition(take)
        update_prompt_progress(take)


def delete_take(take: Take) -> None:
    """Delete the take, its recording and the exports that contain it, and update the aggregates."""
    # Delete the audio file before the row: if that fails, the row remains and allows a retry.
    take.recording.delete(save=False)
    with transaction.atomic():
        lock_learner(take.learner_id)
        if Take.objects.filter(pk=take.pk).exists():
            update_phone_totals(take, {})
            take.delete()
            update_repetition(take)
            update_prompt_progress(take)
            delete_learner_exports(take.learner_id, take.classroom_id)
            transaction.on_commit(checkpoint_wal)


def start_waiting_take_sweep() -> None:
    """Start a thread that, until shutdown, scores takes that any server stored but did not score.

    Its first pass also scores takes younger than `ABANDONED_AFTER`, because this server may have
    stored them just before it restarted.
    """
    min_ages = chain([None], repeat(ABANDONED_AFTER))
    run_periodically(
        lambda: score_abandoned_takes(next(min_ages)),
        shutdown_event,
        name="Scoring of waiting takes",
        interval_seconds=SWEEP_INTERVAL_SECONDS,
    )


def score_abandoned_takes(min_age: timedelta | None) -> None:
    """Score and save every `waiting` take that is at least `min_age` old."""
    waiting_takes = Take.objects.filter(status=Take.WAITING)
    if min_age:
        waiting_takes = waiting_takes.filter(created__lte=timezone.now() - min_age)
    take_ids = list(waiting_takes.values_list("pk", flat=True))
    # Shuffle the takes, so that several servers rarely score the same one at the same time. If they
    # do, the first result is kept.
    random.shuffle(take_ids)
    for take_id in take_ids:
        if take := waiting_takes.filter(pk=take_id).first():
            audio = load_stored_audio(take)
            audio.executor.submit(score_take, take, audio).result()
            save_result(take)


async def _decode_upload(take: Take, content: File, reservation: Reservation) -> UploadedAudio:
    """Convert the upload `content` to WAV, and select a scoring thread pool by its duration.

    Raises BusyError if the server lacks the memory for it, or the pool's queue is too slow.
    """
    reservation.reserve_memory(content.size)
    decoding_executor = reservation.select_executor(content.size / BYTES_PER_SECOND)
    check_queue_delay(decoding_executor)
    wav = await decoding_executor.run_async(convert_to_wav, content)
    with wave.open(rewind_file(wav)) as header:
        seconds = header.getnframes() / header.getframerate()
    reservation.reserve_memory(content.size + wav.size, seconds)
    # The pool for decoding was selected by file size, but a small compressed file can hold long
    # audio. If the real duration selects another pool, check that pool's queue too.
    if (executor := reservation.select_executor(seconds)) is not decoding_executor:
        check_queue_delay(executor)
    options = await run_in_io_thread(load_scoring_options, take)
    return UploadedAudio(content, options, executor, wav)


def _get_or_insert_take(take: Take, audio: ReceivedAudio) -> Take:
    """Return the learner's stored take with this `client_id`, or else save and return `take`."""
    same_id_takes = Take.objects.filter(learner=take.learner_id, client_id=take.client_id)
    if stored_take := same_id_takes.first():
        return stored_take
    # Write the file before the row, so that no row ever refers to a missing recording.
    take.recording.save("take.wav", audio.to_wav(), save=False)
    take.created = timezone.now()
    try:
        take.save()
    except db.Error as error:
        # The insert may have succeeded despite the error, if the connection was lost during the
        # commit. So delete the audio file only if a query confirms that no row refers to it.
        stored_take = same_id_takes.first()
        if stored_take is None or stored_take.recording != take.recording:
            take.recording.delete(save=False)
        if stored_take and isinstance(error, IntegrityError):
            return stored_take
        raise
    return take
