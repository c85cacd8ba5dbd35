"""Synthetic speakers, raters and regressions, for testing rating rounds."""

import random
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.utils import timezone

from practice.accounts.models import User
from practice.assignments.models import Assignment
from practice.classes.models import Classroom
from practice.core.wav import build_wav_file
from practice.rating import services
from practice.rating.items import list_sources
from practice.rating.models import Round, Task
from practice.regressions.models import load_shipped_regression
from scoring.agreement import PARTS
from scoring.assessment.regression import Regression
from scoring.result import Result
from tools.support.recordings import RECORDINGS
from tools.support.takes import add_submission, build_result


def simulate_result(text: str, skill: float, rng: random.Random) -> Result:
    """Draw predictors for a speaker of `skill` (0 to 1); rate them with the shipped regression."""
    shipped, predictors = load_shipped_regression("nl"), {}
    for term in (term for scale in shipped.scales.values() for term in scale.terms):
        worst, best = term.limits if term.coefficient > 0 else term.limits[::-1]
        predictors[term.predictor] = worst + (best - worst) * rng.gauss(0.4 + skill / 2, 0.04)
    predictors["omitted_share"] = 0.0
    ros = rng.gauss(5 + 5 * skill, 0.6)
    fields: dict[str, Any] = {"ros": ros, "td": 30 / ros, "lr": rng.gauss(skill - 1.5, 0.3)}
    fields |= {"model": shipped.model, "regression": shipped.version, "predictors": predictors}
    fields |= shipped.predict_ratings(predictors)
    return build_result(text, **fields)


def add_speakers(assignment: Assignment, count: int) -> list[User]:
    """Create `count` learners of rising skill, with submissions and consent to outside raters."""
    rng, speakers, recording = random.Random(0), [], RECORDINGS["nl-huis"]
    for index in range(count):
        speakers.append(speaker := User.objects.create_user(f"speaker{index}"))
        services.set_consent(assignment.classroom.memberships.create(learner=speaker), True)
        for prompt in assignment.get_prompts():
            result = simulate_result(prompt.text, index / count, rng)
            audio = build_wav_file(recording.pcm[:16_000], recording.sample_rate)
            add_submission(speaker, assignment, result, prompt, recording=audio)
    return speakers


def create_draft_round(classroom: Classroom, raters: Mapping[User, str] = {}) -> Round:
    readings = [pair for source in list_sources(classroom) for pair in source.takes.items()]
    round = services.create_round(Round(classroom=classroom, title="Autumn"), readings, [])
    for user, group in raters.items():
        services.invite_rater(round, user, group)
    return round


def create_started_round(classroom: Classroom, raters: Mapping[User, str]) -> Round:
    services.start_round(round := create_draft_round(classroom, raters))
    return round


def simulate_ratings(task: Task) -> dict[str, int]:
    """Return seeded, noisy ratings about 1.5 points below the machine's scores."""
    rng, machine_scores = random.Random(task.pk), task.item.scores
    return {
        scale: min(max(round(rng.gauss(machine_scores["ros"] - 9, 0.6)), -5), 5)
        if scale == "sr"
        else min(max(round(rng.gauss(machine_scores[scale] - 1.5, 0.5)), 1), 10)
        for scale in PARTS[task.part]  # type: ignore[index]
    }


def rate_all_tasks(round: Round, **filters: Any) -> None:
    tasks = list(Task.objects.filter(rater__round=round, **filters).select_related("item"))
    for task in tasks:
        task.scores, task.rated = simulate_ratings(task), timezone.now()
    Task.objects.bulk_update(tasks, ["scores", "rated"], batch_size=200)


def build_calibrated_regression(version: str = "school-1", **fields: Any) -> Regression:
    agreement = {"op": {"correlation": {"n": 20, "value": 0.8, "interval": [0.6, 0.9]}}}
    fields = {"checked_scales": ["op", "sq", "fl"], "provenance": {"agreement": agreement}} | fields
    return replace(load_shipped_regression("nl"), version=version, **fields)
