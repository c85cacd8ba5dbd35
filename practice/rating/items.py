"""Queries for a round's items: which recordings can be selected, and who has access to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.utils.translation import gettext as _

from practice.classes.models import Classroom
from practice.dashboard.queries import get_classroom_progress
from practice.learner.report import SET_SIZE, combine_results
from practice.prompts.models import Kind, Prompt
from practice.prompts.queries import get_library_prompts
from practice.rating.models import Clip, Item, Rater, Round, Task
from practice.takes.models import Take
from scoring.agreement import SCALES, MachineScores


@dataclass(frozen=True)
class Source:
    """A text or a set of test sentences whose recordings a teacher can select for rating.

    It holds each learner's latest scored takes that still have a recording.
    """

    key: str
    name: str
    takes: dict[int, list[int]]
    """The take ids by learner id: one for a text, or one per sentence of a set."""
    is_set: bool = False


def list_sources(classroom: Classroom) -> list[Source]:
    """Return what the classroom has recorded that can be selected for a rating round.

    The test's sentence sets that at least one learner completed precede the other assigned texts.
    """
    outer_keys = {name: OuterRef(name) for name in ("assignment", "learner", "prompt")}
    playable_takes = (
        Take.objects.filter(op__isnull=False, **outer_keys).exclude(recording="").order_by("-pk")
    )
    # Fetch the latest playable take of each (assignment, learner, prompt) with a subquery, which
    # avoids scanning all takes.
    latest_ids = get_classroom_progress(classroom).values(
        last=Subquery(playable_takes.values("pk")[:1])
    )
    latest_takes = Take.objects.filter(pk__in=latest_ids).order_by("pk")
    sittings: dict[tuple[int, Any], dict[int, int]] = {}
    texts: dict[int, dict[int, list[int]]] = {}
    for pk, learner, prompt, sitting in latest_takes.values_list(
        "pk", "learner", "prompt", "sitting"
    ):
        if sitting:
            sittings.setdefault((learner, sitting), {})[prompt] = pk
        else:
            texts.setdefault(prompt, {})[learner] = [pk]
    test_prompt_ids = list(
        get_library_prompts(classroom.language, Kind.TEST).values_list("pk", flat=True)
    )
    sources = []
    for number, sentence_ids in enumerate(
        (test_prompt_ids[:SET_SIZE], test_prompt_ids[SET_SIZE:]), 1
    ):
        complete_sets = {
            learner: [take_by_prompt[sentence_id] for sentence_id in sentence_ids]
            for (learner, _sitting), take_by_prompt in sittings.items()
            if sentence_ids and take_by_prompt.keys() >= set(sentence_ids)
        }
        if complete_sets:
            name = _("The test, set %(number)s") % {"number": number}
            sources.append(Source(f"set{number}", name, complete_sets, is_set=True))
    prompts = Prompt.objects.filter(pk__in=texts)
    return sources + [
        Source(str(prompt.pk), prompt.title or prompt.text, texts[prompt.pk]) for prompt in prompts
    ]


def compute_item_scores(results: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Combine the results of an item's takes into the value of `Item.scores`."""
    combined = combine_results(results)
    words = [word for result in results for word in result["words"]]
    models = {result["model"] for result in results}
    predictor_sets = [result.get("predictors") or {} for result in results]
    return {name: combined[name] for name in ("td", "ros", "lr", *SCALES)} | {
        "sounds": MachineScores.from_result({"words": words}).sounds,
        "model": models.pop() if len(models) == 1 else None,
        "regressions": sorted({result["regression"] or "" for result in results}),
        "predictors": {
            name: fmean(predictors[name] for predictors in predictor_sets)
            for name in predictor_sets[0]
            if all(name in predictors for predictors in predictor_sets)
        },
    }


def get_accessible_items(round: Round, *, for_outsiders: bool = False) -> QuerySet[Item]:
    """Return the items of `round` that may be played: uploads and current members' recordings.

    With `for_outsiders` (raters who do not teach the class), the learner must also have consented.
    Every request evaluates this, so leaving the class or withdrawing consent applies immediately.
    """
    members = round.classroom.memberships.all()
    if for_outsiders:
        members = members.filter(consent__isnull=False)
    return round.items.filter(Q(learner=None) | Q(learner__in=members.values("learner")))


def get_item_ids_without_audio(round: Round) -> QuerySet[Clip, Any]:
    """Return the ids of the items in `round` that have an expired or deleted recording.

    These items can no longer be played, but their existing ratings stay in the round's results.
    """
    lacks_audio = Q(take__recording="") | Q(take=None, upload="")
    return Clip.objects.filter(lacks_audio, item__round=round).values("item")


def get_allocatable_items(round: Round) -> QuerySet[Item]:
    """Return the items that have audio and that every rater of `round` has access to.

    Raters are compared on the same items, so if any rater does not teach the class, only uploads
    and the items of learners who consented to such raters are returned.
    """
    has_outsiders = any(rater.is_outsider for rater in round.raters.select_related("user"))
    return get_accessible_items(round, for_outsiders=has_outsiders).exclude(
        pk__in=get_item_ids_without_audio(round)
    )


def get_accessible_tasks(
    round: Round, *, for_outsiders: bool, include_rated_without_audio: bool = False
) -> QuerySet[Task]:
    """Return the tasks whose item is accessible and has audio.

    `include_rated_without_audio` adds the tasks that were rated before their audio was deleted.
    """
    tasks = Task.objects.filter(item__in=get_accessible_items(round, for_outsiders=for_outsiders))
    lacks_audio = Q(item__in=get_item_ids_without_audio(round))
    return tasks.exclude(
        lacks_audio & Q(rated=None) if include_rated_without_audio else lacks_audio
    )


def get_rater_tasks(rater: Rater) -> QuerySet[Task]:
    """Return the tasks that `rater` can currently play."""
    return get_accessible_tasks(rater.round, for_outsiders=rater.is_outsider).filter(rater=rater)


def list_item_texts(round: Round) -> list[tuple[str, ...]]:
    """Return the distinct texts of the round's items, each as a tuple with one text per clip."""
    texts_by_item: dict[int, list[str]] = {}
    for item, text in round.items.order_by("clips").values_list("pk", "clips__text"):
        texts_by_item.setdefault(item, []).append(text)
    return sorted({tuple(texts) for texts in texts_by_item.values()})
