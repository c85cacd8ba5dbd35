"""Scores a take's audio with the school's pronunciations and active regression."""

import logging
from dataclasses import dataclass, replace
from typing import Any, Protocol

from django.core.files import File
from django.core.files.base import ContentFile

from practice.core.wav import rewind_file
from practice.prompts.pronunciations import pronounce_with_corrections
from practice.regressions.queries import get_active_regression
from practice.takes.executors import ScoringExecutor, general_executor
from practice.takes.models import Take
from practice.takes.results import get_drill_feedback_mode, list_retried_substitutions
from scoring.errors import InputError
from scoring.result import Result
from scoring.scorer import score_file
from scoring.text import pronounce

logger = logging.getLogger(__name__)

_RECORDING_DELETED_MESSAGE = "The recording was deleted before it was scored."


class ScorableAudio(Protocol):
    """The complete audio of a take, and the executor on which to score it."""

    @property
    def executor(self) -> ScoringExecutor: ...

    def compute_result(self, result_id: str) -> Result:
        """Score the audio. Runs on `executor`, so it must not use the database or the storage."""


class ReceivedAudio(ScorableAudio, Protocol):
    """Audio that a client has sent and that is not stored yet."""

    def to_wav(self) -> File: ...


@dataclass(frozen=True)
class FileAudio:
    """An audio file in memory. `options` comes from `load_scoring_options`."""

    file: File
    options: dict[str, Any]
    executor: ScoringExecutor

    def compute_result(self, result_id: str) -> Result:
        return score_file(rewind_file(self.file), id=result_id, **self.options)


@dataclass(frozen=True)
class UploadedAudio(FileAudio):
    """An upload. The original `file` is scored, and its conversion `wav` is stored."""

    wav: File

    def to_wav(self) -> File:
        return self.wav


@dataclass(frozen=True)
class UnscorableAudio:
    """A stored take that can never be scored. Its result is an error with `message`."""

    message: str
    executor: ScoringExecutor = general_executor

    def compute_result(self, result_id: str) -> Result:
        return Result(result_id, "error", self.message)


def load_scoring_options(take: Take) -> dict[str, Any]:
    """Return the keyword arguments that `Scorer` and `score_file` share. Queries the database."""
    options: dict[str, Any] = {
        "words": pronounce_with_corrections(take.text, take.language, take.corrections),
        "language": take.language,
        "regression": get_active_regression(take.language),
    }
    if take.kind == Take.Kind.WORD:
        options["substitutions"] = list_retried_substitutions(take)
    elif take.other_word:
        options["other_word"] = pronounce(take.other_word, take.language)[0]
    return options


def load_stored_audio(take: Take) -> ScorableAudio:
    """Read the recording of a stored take into memory.

    Raises OSError if the storage fails, so that the caller can retry. A missing recording or an
    unpronounceable text is permanent, and gives `UnscorableAudio`.
    """
    if not take.recording:
        return UnscorableAudio(_RECORDING_DELETED_MESSAGE)
    try:
        with take.recording.storage.open(str(take.recording)) as stored_file:
            content = ContentFile(stored_file.read())
        return FileAudio(content, load_scoring_options(take), general_executor)
    except FileNotFoundError:
        return UnscorableAudio(_RECORDING_DELETED_MESSAGE)
    except InputError as error:
        return UnscorableAudio(str(error))


def score_take(take: Take, audio: ScorableAudio) -> None:
    """Set `take.result` and `take.status` without saving them.

    An exception from the scorer becomes an `error` result, so that no take stays `waiting`.
    """
    result_id = str(take.client_id)
    try:
        result = audio.compute_result(result_id)
    except Exception as error:
        logger.exception("Take %s could not be scored", result_id)
        message = str(error) if isinstance(error, InputError) else "Scoring failed."
        result = Result(id=result_id, status="error", message=message)
    if take.kind == Take.Kind.DRILL and get_drill_feedback_mode(take) == "listening":
        result = replace(result, words=(), chosen=None)
    take.result, take.status = result.to_dict(), result.status
