"""Exports all of a user's personal data as one ZIP file."""

import json
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.core.files.storage import default_storage
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import F
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext as _

from practice.accounts.models import User
from practice.background.tasks import check_disk_space
from practice.rating.models import Task
from practice.regressions.checked_scales import CheckedScalesLookup
from practice.takes.models import MEASURES, Take
from scoring.tables import Cell, stream_csv

_MAX_INLINE_TAKES = 30
_MAX_INLINE_BYTES = 20_000_000
_CHUNK_SIZE = 100


def is_small(user: User) -> bool:
    """Return whether the user's archive is small enough to write during the request."""
    names = list(user.takes.values_list("recording", flat=True)[: _MAX_INLINE_TAKES + 1])
    if len(names) > _MAX_INLINE_TAKES:
        return False
    with suppress(FileNotFoundError):
        return sum(default_storage.size(name) for name in names if name) <= _MAX_INLINE_BYTES
    return False


def write_archive(file: IO[bytes], user_id: int) -> None:
    """Write the account data, results and recordings of user `user_id` to `file` as a ZIP."""
    user = User.objects.get(pk=user_id)
    takes = user.takes.select_related("assignment", "classroom", "review__teacher").order_by("pk")
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("README.txt", render_to_string("privacy/archive_readme.html").strip())
        archive.writestr("account.json", _encode_json(_serialize_account(user)))
        with archive.open(_build_zip_info("attempts.csv", timezone.now()), "w") as csv_file:
            stream_csv(csv_file, _generate_csv_rows(takes.defer("result").iterator(_CHUNK_SIZE)))
        for take_count, take in enumerate(takes.iterator(_CHUNK_SIZE), 1):
            archive.writestr(
                f"results/{_get_file_stem(take)}.json", _encode_json(_serialize_take(take))
            )
            if take.recording:
                _add_recording(archive, take)
            if not take_count % _CHUNK_SIZE:
                check_disk_space(file)


def _add_recording(archive: ZipFile, take: Take) -> None:
    entry = _build_zip_info(f"recordings/{_get_file_stem(take)}.wav", take.created)
    with (
        suppress(FileNotFoundError),
        default_storage.open(str(take.recording)) as audio,
        archive.open(entry, "w") as destination,
    ):
        shutil.copyfileobj(audio, destination)


def _build_zip_info(name: str, modified: datetime) -> ZipInfo:
    """Return an uncompressed entry: deflating audio is slow and saves little space."""
    return ZipInfo(name, timezone.localtime(modified).timetuple()[:6])


def _serialize_account(user: User) -> dict[str, Any]:
    field_names = ("username", "name", "is_teacher", "is_superuser", "date_joined", "last_login")
    memberships = user.memberships.values_list("classroom__name", "roster_key", "consent")
    rated_tasks = Task.objects.exclude(rated=None).order_by("rated")
    round_fields = {"round": F("item__round__title")}
    total_key = ("language", "week", "phone")
    return {name: getattr(user, name) for name in field_names} | {
        "classes": [
            {"name": name, "roster_key": key, "outside_raters_may_hear": consent is not None}
            for name, key, consent in memberships
        ],
        "classes_taught": list(user.classes_taught.values_list("name", flat=True)),
        "personal_assignments": list(user.assignments.values("title", "due")),
        "own_texts": list(user.own_texts.values("language", "text")),
        "sounds": list(user.sounds.order_by(*total_key).values(*total_key, "judged", "flagged")),
        "skipped_test_sentences": list(
            user.skipped_sentences.order_by("pk").values("created", text=F("prompt__text"))
        ),
        "to_repeat": list(user.repetitions.values("due", text=F("prompt__text"))),
        "ratings_received": list(
            rated_tasks.filter(item__learner=user).values("item", "rated", "scores", **round_fields)
        ),
        "ratings_given": list(
            rated_tasks.filter(rater__user=user).values("rated", "scores", **round_fields)
        ),
        "api_tokens": list(user.api_tokens.values("name", "created", "last_used")),
    }


def _serialize_take(take: Take) -> dict[str, Any]:
    review = take.teacher_review
    return {
        "time": _get_local_time(take),
        "kind": take.kind,
        "language": take.language,
        "text": take.text,
        "class": take.classroom and take.classroom.name,
        "assignment": take.assignment and take.assignment.title,
        "review": review
        and {
            "teacher": review.teacher and review.teacher.get_full_name(),
            "op": review.op,
            "comment": review.comment,
            "flags": review.flags,
        },
        "result": CheckedScalesLookup().upgrade_result(take.result),
    }


def _generate_csv_rows(takes: Iterator[Take]) -> Iterator[list[Cell]]:
    yield [
        *(_("File"), _("Time"), _("Text"), _("Assignment"), _("Status")),
        *(*(name.upper() for name in MEASURES), _("Note on the score")),
        *(_("Teacher’s mark"), _("Comment")),
    ]
    lookup = CheckedScalesLookup()
    for take in takes:
        review, assignment = take.teacher_review, take.assignment
        yield [
            *(_get_file_stem(take), f"{_get_local_time(take):%Y-%m-%d %H:%M:%S}", take.text),
            *(
                assignment.title if assignment else "",
                take.status,
                *(getattr(take, name) for name in MEASURES),
            ),
            lookup.format_note(take.regression_version, take.checked_against_raters),
            *((review.op, review.comment) if review else (None, "")),
        ]


def _get_local_time(take: Take) -> datetime:
    return timezone.localtime(take.created)


def _get_file_stem(take: Take) -> str:
    return f"{take.day}-{take.pk}"


def _encode_json(content: dict[str, Any]) -> bytes:
    return json.dumps(content, cls=DjangoJSONEncoder, ensure_ascii=False).encode(errors="replace")
