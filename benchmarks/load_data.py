"""Creates the load benchmark's data: classes of 30 learners, each with one assignment."""

import argparse

import numpy as np
import soxr
from django.conf import settings
from django.db import transaction
from django.test import Client
from django.utils import timezone

from benchmarks import utterances
from benchmarks.load_client import SAMPLE_RATE, SimulatedLearner, TakePayload
from benchmarks.robustness import generate_room_noise
from practice.accounts.models import User
from practice.assignments.models import Assignment
from practice.assignments.services import create_assignment
from practice.classes.models import Classroom
from practice.classes.services import create_classroom
from practice.core.wav import build_wav_file
from practice.prompts.models import Prompt

CLASS_SIZE = 30
TAKE_SECONDS = 5
_PROMPT_COUNT = 20


@transaction.atomic
def create_learners(
    args: argparse.Namespace, url: str, learner_count: int
) -> list[tuple[SimulatedLearner, list[TakePayload]]]:
    """Create signed-in learners, each with the payloads to submit. Languages alternate by class."""
    teacher = User.objects.create_user("teacher", is_teacher=True)
    prompt_sets = [
        _create_prompts(args, corpus) for corpus in (utterances.DUTCH_NATIVES, utterances.LEARNERS)
    ]
    learners = []
    for index in range(learner_count):
        if index % CLASS_SIZE == 0:
            prompt_set = prompt_sets[index // CLASS_SIZE % 2]
            prompts = [prompt for prompt, _ in prompt_set]
            classroom = Classroom(name=f"Class {index}", language=prompts[0].language)
            classroom = create_classroom(classroom, teacher)
            assignment = Assignment(classroom=classroom, title="Reading", due=timezone.localdate())
            assignment_field = {"assignment": create_assignment(assignment, prompts).pk}
            payloads = [
                TakePayload(s.fields | assignment_field, s.frames, s.wav) for _, s in prompt_set
            ]
        user, client = User.objects.create_user(f"learner{index}"), Client()
        classroom.memberships.create(learner=user)
        client.force_login(user)
        cookie = f"{settings.SESSION_COOKIE_NAME}={client.session.session_key}"
        learners.append((SimulatedLearner(url, cookie), payloads))
    return learners


def _create_prompts(args: argparse.Namespace, corpus: str) -> list[tuple[Prompt, TakePayload]]:
    """Create prompts for the longest recordings under `TAKE_SECONDS`, padded with room noise."""
    max_seconds = TAKE_SECONDS - 0.2
    dev_utterances = utterances.load_utterances(utterances.read_dev_rows(args, corpus)[:150])
    short_utterances = [
        utterance
        for utterance in dev_utterances
        if len(utterance.samples) <= max_seconds * utterances.SAMPLE_RATE
    ]
    short_utterances.sort(key=lambda utterance: len(utterance.samples))
    prompt_set = []
    for utterance in short_utterances[-_PROMPT_COUNT:]:
        samples = np.concatenate(
            [utterance.samples, generate_room_noise(utterance.samples, TAKE_SECONDS)]
        )
        samples = soxr.resample(samples, utterances.SAMPLE_RATE, SAMPLE_RATE)
        samples = samples[: TAKE_SECONDS * SAMPLE_RATE]
        pcm = (samples.clip(-1, 1) * 32767).astype("<i2").tobytes()
        prompt = Prompt.objects.create(language=utterance.row.language, text=utterance.text)
        wav = build_wav_file(pcm, SAMPLE_RATE).open().read()
        prompt_set.append((prompt, TakePayload.from_pcm({"prompt": prompt.pk}, pcm, wav)))
    return prompt_set
