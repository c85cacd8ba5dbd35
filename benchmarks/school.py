"""Generates the site benchmarks' school database. Its row counts are multiplied by `scale`."""

import json
import os
import random
from collections.abc import Iterable
from datetime import timedelta
from itertools import cycle, islice
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.db.models import CharField, F, OuterRef, QuerySet, Value
from django.db.models.functions import Concat
from django.utils import timezone

from practice.accounts.models import School, User
from practice.api.models import Token
from practice.assignments.models import Assignment
from practice.assignments.services import create_assignment
from practice.classes.models import Classroom, Membership
from practice.classes.roster_import import apply_roster_import
from practice.classes.roster_parser import RosterEntry
from practice.classes.services import create_classroom
from practice.prompts.models import Kind, Prompt
from practice.prompts.queries import get_library_prompts
from practice.prompts.services import update_library
from practice.rating import services
from practice.rating.items import compute_item_scores, list_sources
from practice.rating.models import GROUPS, Item, Round
from practice.regressions.services import store_regression
from practice.takes.models import ClassSoundTotal, Effort, SoundTotal, Take
from tools.support.rounds import build_calibrated_regression, rate_all_tasks, simulate_result
from tools.support.takes import add_history, add_submission, add_take, build_result

PASSWORD = "a-long-password"
LEARNER_COUNT, CLASS_SIZE, CLASSES_PER_TEACHER = 1000, 30, 4
ASSIGNMENT_COUNT, CLASS_TEXT_COUNT, OWN_TEXT_COUNT = 40, 45, 4
# The number of practice takes, and of pronunciation tests taken, for the learner whose pages are
# timed.
ATTEMPT_COUNT, SITTING_COUNT = 5000, 2
ROUND_COUNT, ROUND_ITEM_COUNT, RATER_COUNT, REGRESSION_COUNT = 3, 195, 3, 3

# These counts set the number of takes per learner. They are not multiplied by `scale`, because the
# number of learners already is.
_WEEK_COUNT, _PROMPTS_PER_WEEK, _TAKES_PER_PROMPT, _TAKES_PER_OTHER_LEARNER = 40, 4, 4, 3
_MAX_LINKS_PER_FILE = 50_000


def build_school(scale: int) -> None:
    """Create one learner's data through the site's services, and copy it for the other learners."""
    call_command("migrate", verbosity=0)
    with transaction.atomic():
        update_library()
        School(open_sign_up=True, recording_days=3650).save()
        User.objects.create_superuser("administrator", password=PASSWORD)
        teacher = User.objects.create_user("teacher", password=PASSWORD, is_teacher=True)
        classroom = create_classroom(Classroom(name="Benchmark", language="nl"), teacher)
        classroom.teachers.add(User.objects.create_user("colleague", is_teacher=True))
        apply_roster_import(
            classroom, teacher, [RosterEntry(n, f"Learner {n}") for n in range(CLASS_SIZE * scale)]
        )
        learner = User.objects.get(username="learner.0")
        _add_assignments_and_submissions(classroom, learner, scale)
        _add_practice_takes(learner, scale)
        _add_other_classes(teacher, learner, scale)
        _add_texts(classroom, learner, scale)
        path = Concat("learner", Value("/"), "pk", Value(".wav"), output_field=CharField())
        Take.objects.update(recording=path)
        _add_rounds(classroom, scale)
        for index in range(REGRESSION_COUNT * scale):
            store_regression(build_calibrated_regression(f"school-{index}"), "nl")
        for index in range(scale):
            Token(user=teacher, name=f"Program {index}").issue_secret()


def describe_school() -> str:
    with connection.cursor() as cursor:
        cursor.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        size, attempts = cursor.fetchone()[0], Take.objects.count()
    classroom = Classroom.objects.earliest("pk")
    return (
        f"{Membership.objects.count():,} learners and {attempts:,} attempts, "
        f"{size // attempts:,} bytes of database for each. The class has "
        f"{classroom.memberships.count()} learners and {classroom.takes.count():,} attempts."
    )


def add_recordings(takes: QuerySet[Take], content: bytes) -> None:
    """Write `content` as each take's recording, using hard links, to save disk space."""
    for index, name in enumerate(takes.values_list("recording", flat=True).iterator()):
        if not index % _MAX_LINKS_PER_FILE:
            (source := settings.DATA_DIR / uuid4().hex).write_bytes(content)
        (path := settings.MEDIA_ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        os.link(source, path)


def _copy_rows(rows: QuerySet[Any], values: Iterable[int], **overrides: str) -> None:
    """Insert a copy of each of `rows` per item of `values`, in raw SQL for speed.

    `overrides` maps a column to an SQL expression, in which `value` is the current item.
    """
    overrides = {"client_id": "lower(hex(randomblob(16)))"} | overrides
    meta = rows.model._meta
    columns = [field.column for field in meta.fields if not field.primary_key]
    names = ", ".join(f'"{column}"' for column in columns)
    expressions = ", ".join(overrides.get(column, f'original."{column}"') for column in columns)
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {meta.db_table} ({names}) SELECT {expressions} "
            f"FROM {meta.db_table} original CROSS JOIN json_each(%s) "
            "WHERE original.id IN (SELECT value FROM json_each(%s))",
            [json.dumps(list(values)), json.dumps(list(rows.values_list("pk", flat=True)))],
        )


def _add_assignments_and_submissions(classroom: Classroom, learner: User, scale: int) -> None:
    """Create weekly assignments. Only those of the last `_WEEK_COUNT` weeks get submissions."""
    sentences = cycle(get_library_prompts("nl", Kind.SENTENCE))
    for weeks in range(ASSIGNMENT_COUNT * scale, 0, -1):
        prompts = list(islice(sentences, _PROMPTS_PER_WEEK))
        due = timezone.localdate() - timedelta(weeks=weeks)
        assignment = create_assignment(
            Assignment(classroom=classroom, title=f"{weeks} weeks ago", due=due), prompts
        )
        for day, prompt in enumerate(prompts if weeks <= _WEEK_COUNT else ()):
            result = build_result(prompt.text, substitutions={"œy": "ʌu", "aː": "ɑ"})
            add_submission(learner, assignment, result, prompt, days_ago=7 * weeks - day)
    _copy_rows(Take.objects.all(), range(_TAKES_PER_PROMPT - 1))
    Effort.objects.update(tries=_TAKES_PER_PROMPT, setbacks=F("setbacks") * _TAKES_PER_PROMPT)
    for totals in (SoundTotal.objects, ClassSoundTotal.objects):
        totals.update(
            judged=F("judged") * _TAKES_PER_PROMPT, flagged=F("flagged") * _TAKES_PER_PROMPT
        )
    classmate_ids = list(classroom.learners.exclude(pk=learner.pk).values_list("pk", flat=True))
    for model in (Take, Effort, SoundTotal, ClassSoundTotal):
        _copy_rows(model._default_manager.all(), classmate_ids, learner_id="value")
    take_filter = {name: OuterRef(name) for name in ("assignment", "learner", "prompt")}
    Effort.objects.update(
        latest=Take.objects.filter(**take_filter).order_by("-pk").values("pk")[:1]
    )


def _add_practice_takes(learner: User, scale: int) -> None:
    for _ in range(SITTING_COUNT * scale):
        sitting = uuid4()
        for prompt in get_library_prompts("nl", Kind.TEST):
            add_take(learner, prompt, build_result(prompt.text), sitting=sitting)
    add_history(learner, 250, days=730)
    _copy_rows(
        learner.takes.filter(classroom=None, sitting=None), range(ATTEMPT_COUNT * scale // 250 - 1)
    )


def _add_other_classes(teacher: User, learner: User, scale: int) -> None:
    indices = range(CLASS_SIZE * scale, LEARNER_COUNT * scale)
    users = User.objects.bulk_create(User(username=f"pupil{n}", name=f"Pupil {n}") for n in indices)
    for index, start in enumerate(range(0, len(users), CLASS_SIZE), 1):
        if not index % (CLASSES_PER_TEACHER * scale):
            teacher = User.objects.create_user(f"teacher{index}", is_teacher=True)
        classroom = create_classroom(Classroom(name=f"Class {index}", language="nl"), teacher)
        members = users[start : start + CLASS_SIZE]
        Membership.objects.bulk_create(Membership(classroom=classroom, learner=u) for u in members)
    takes = learner.takes.filter(classroom=None, sitting=None)[:_TAKES_PER_OTHER_LEARNER]
    _copy_rows(takes, (user.pk for user in users), learner_id="value")


def _add_texts(classroom: Classroom, learner: User, scale: int) -> None:
    sentences = get_library_prompts("nl", Kind.SENTENCE)
    text_overrides = {"position": "NULL", "text": "original.text || ' ' || value"}
    class_overrides = {"kind": f"'{Kind.CLASS}'", "classroom_id": str(classroom.pk)}
    _copy_rows(sentences[:CLASS_TEXT_COUNT], range(scale), **text_overrides, **class_overrides)
    owner_overrides = {"kind": f"'{Kind.OWN}'", "owner_id": str(learner.pk)}
    _copy_rows(sentences[:OWN_TEXT_COUNT], range(scale), **text_overrides, **owner_overrides)
    _copy_rows(sentences, range(scale - 1), **text_overrides)
    Prompt.objects.filter(classroom=classroom).update(has_guesses=True)


def _add_rounds(classroom: Classroom, scale: int) -> None:
    """Create rating rounds: closed ones, a draft, and a running one with an unfinished rater."""
    pairs = (pair for source in list_sources(classroom) for pair in source.takes.items())
    readings, rng = list(islice(pairs, ROUND_ITEM_COUNT * scale)), random.Random(0)
    for membership in classroom.memberships.all():
        services.set_consent(membership, True)
    raters = [User.objects.get(username="colleague")]
    raters += [User.objects.create_user(f"rater{n}") for n in range(RATER_COUNT * scale - 1)]
    for title in ("Draft", "Running"):
        round = services.create_round(Round(classroom=classroom, title=title), readings, [])
        items = list(round.items.all())
        for item in items:
            skill = random.Random(item.learner_id).random()
            item.scores = compute_item_scores([simulate_result("Het huis.", skill, rng).to_dict()])
        Item.objects.bulk_update(items, ["scores"], batch_size=200)
        for rater, group in zip(raters, cycle(GROUPS[:scale])):
            services.invite_rater(round, rater, group)
    services.start_round(round)
    rate_all_tasks(round, rater__number__gt=1)
    rate_all_tasks(round, rater__number=1, part="overall")
    for index in range(ROUND_COUNT * scale - 2):
        closed_round = Round(classroom=classroom, title=f"Old {index}", state=Round.State.CLOSED)
        services.create_round(closed_round, readings[:CLASS_SIZE], [])
