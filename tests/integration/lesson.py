"""Simulates learners who submit takes during injected faults, and checks the stored data."""

import io
import signal
import time
import wave
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from uuid import uuid4

from django.db import connection
from django.utils import timezone

from practice.accounts.models import User
from practice.assignments.models import Assignment
from practice.assignments.services import create_assignment
from practice.classes.credentials import get_unused_cards
from practice.classes.models import Classroom
from practice.classes.roster_import import apply_roster_import
from practice.classes.roster_parser import RosterEntry
from practice.classes.services import create_classroom
from practice.core.wav import build_wav_file
from practice.prompts.models import Prompt
from practice.takes.models import Take
from tests.integration.client import LearnerClient, Submission
from tests.integration.cluster import Cluster
from tests.support.aggregates import assert_aggregates_match_takes
from tools.support.processes import TIMEOUT_SECONDS, wait_until
from tools.support.recordings import RECORDINGS
from tools.support.takes import add_submission, build_result

LEARNER_COUNT = 12
_DUTCH_RECORDINGS = [recording for recording in RECORDINGS.values() if recording.language == "nl"]


class Lesson:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        positions = Prompt.objects.filter(language="nl").values_list("position", flat=True)
        assert sorted(positions) == list(range(len(positions))), "Duplicate library prompts"
        teacher = User.objects.create_user("teacher", is_teacher=True)
        classroom = create_classroom(Classroom(name="2B", language="nl"), teacher)
        apply_roster_import(
            classroom,
            teacher,
            [RosterEntry(index, f"Learner {index}") for index in range(LEARNER_COUNT)],
        )
        self._prompts = [
            Prompt.objects.create(language="nl", text=item.text) for item in _DUTCH_RECORDINGS
        ]
        assignment = Assignment(classroom=classroom, title="At home", due=timezone.localdate())
        self._assignment = create_assignment(assignment, self._prompts)
        self._passwords = dict(get_unused_cards(classroom, teacher))
        self._submissions: dict[User, list[Submission]] = {
            learner: [] for learner in self._passwords
        }
        self.sign_in_learners()

    def sign_in_learners(self, learner_count: int = LEARNER_COUNT) -> None:
        def create_client(learner: User) -> LearnerClient:
            site = self._cluster.url, self._cluster.certificate
            return LearnerClient(*site, learner.username, self._passwords[learner])

        learners = list(self._passwords)[:learner_count]
        with ThreadPoolExecutor(2) as pool:
            self._clients = dict(zip(learners, pool.map(create_client, learners), strict=True))

    def submit_takes(self, *, inject_fault=lambda: None, rounds: int = 1) -> list[Submission]:
        """Stream `rounds` takes per learner; call `inject_fault` at the first acknowledgement."""
        batches = [
            [self._create_submission(learner) for _ in range(rounds)] for learner in self._clients
        ]

        def submit_batch(index: int, client: LearnerClient) -> None:
            time.sleep(0.2 * index)
            for submission in batches[index]:
                client.submit_take(submission)

        with ThreadPoolExecutor(LEARNER_COUNT) as pool:
            results = pool.map(submit_batch, range(LEARNER_COUNT), self._clients.values())
            assert batches[0][0].acknowledged.wait(TIMEOUT_SECONDS), batches[0][0].error_codes
            inject_fault()
            list(results)
        return [submission for batch in batches for submission in batch]

    def submit_during_server_kill(self) -> str:
        return _summarize_retries(
            self.submit_takes(
                inject_fault=lambda: self._cluster.servers[0].send_signal(signal.SIGKILL), rounds=2
            )
        )

    def submit_during_database_restart(self) -> str:
        def restart_database() -> None:
            self._cluster.database.stop()
            time.sleep(1)
            self._cluster.database.start()

        connection.close()
        return _summarize_retries(self.submit_takes(inject_fault=restart_database))

    def upload_concurrently(self) -> str:
        """Upload each take twice, with more concurrent requests than pooled connections."""
        jobs = [
            (client, self._create_submission(learner))
            for learner, client in self._clients.items()
            for _ in range(2)
        ]
        jobs += [(client, replace(submission)) for client, submission in jobs]
        with ThreadPoolExecutor(len(jobs)) as pool:
            list(pool.map(lambda job: job[0].submit_take(job[1], live=False), jobs))
        error_codes = {code for _, submission in jobs for code in submission.error_codes}
        assert error_codes <= {"busy"}, error_codes
        with connection.cursor() as cursor:
            cursor.execute("SELECT count(*) - 1 FROM pg_stat_activity WHERE usename = 'hardop'")
            (connection_count,) = cursor.fetchone()
        assert connection_count <= 32, f"{connection_count} connections exceed the documented 32"
        return f"{len(jobs)} requests, {connection_count} connections to the database"

    def create_waiting_take(self) -> None:
        """Store an unscored take, as left by a server that died after acknowledging it."""
        submission = self._create_submission(learner := next(iter(self._clients)))
        take = Take.objects.create(
            learner=learner,
            client_id=submission.id,
            created=timezone.now() - timedelta(minutes=10),
            prompt_id=submission.prompt,
            assignment=self._assignment,
            classroom=self._assignment.classroom,
            language="nl",
            text=submission.recording.text,
            recording=build_wav_file(submission.recording.pcm, submission.recording.sample_rate),
        )
        self._waiting = take.pk, submission

    def wait_for_recovered_take(self) -> None:
        pk, submission = self._waiting
        submission.result = wait_until(lambda: Take.objects.get(pk=pk).result)

    def check_takes(self) -> str:
        for learner, submissions in self._submissions.items():
            takes = {str(take.client_id): take for take in learner.takes.exclude(recording="")}
            assert sorted(takes) == sorted(submission.id for submission in submissions), (
                "Missing or duplicate takes"
            )
            for submission in submissions:
                take = takes[submission.id]
                assert take.status == "scored" and take.assignment_id == self._assignment.pk
                assert take.result == submission.result, "Stored and received results differ"
                if client := self._clients.get(learner):
                    _check_audio(client, take, submission)
        assert_aggregates_match_takes()
        return f"{sum(map(len, self._submissions.values()))} takes"

    def check_privacy(self) -> None:
        (_, other_client), (learner, _) = list(self._clients.items())[:2]
        assert other_client.get(_get_audio_path(learner.takes.earliest("pk"))).status_code == 404

    def check_export(self) -> None:
        learner, client = next(iter(self._clients.items()))
        # Add enough takes that the export is queued instead of built in the request.
        for _ in range(30):
            add_submission(learner, self._assignment, build_result(self._prompts[0].text))
        export_response = client.get("/my-data/hardop.zip")
        assert export_response.status_code == 302, "The export did not go to the queue."
        path = f"{export_response.headers['Location']}file/"
        content = wait_until(lambda: (response := client.get(path)).ok and response.content)
        with zipfile.ZipFile(io.BytesIO(content)) as export:
            exported_pcm = [
                _extract_pcm(export.read(name))
                for name in export.namelist()
                if name.endswith(".wav")
            ]
        assert sorted(exported_pcm) == sorted(
            item.recording.pcm for item in self._submissions[learner]
        )

    def check_bucket_outage(self) -> None:
        learner, client = next(iter(self._clients.items()))
        self._cluster.bucket.stop()
        submission = replace(self._submissions[learner][0], id=str(uuid4()))
        assert client.upload_take(submission)["code"] == "not_stored"
        assert not learner.takes.filter(client_id=submission.id).exists()
        assert client.get(_get_audio_path(learner.takes.earliest("pk"))).status_code == 503

    def _create_submission(self, learner: User) -> Submission:
        index = len(self._submissions[learner]) % len(_DUTCH_RECORDINGS)
        submission = Submission(
            _DUTCH_RECORDINGS[index], self._prompts[index].pk, self._assignment.pk
        )
        self._submissions[learner].append(submission)
        return submission


def _summarize_retries(submissions: list[Submission]) -> str:
    retried_count = sum(bool(submission.error_codes) for submission in submissions)
    assert retried_count, "No take was retried, so the fault was not exercised."
    return f"{retried_count} of {len(submissions)} takes were sent again"


def _check_audio(client: LearnerClient, take: Take, submission: Submission) -> None:
    content = client.get(_get_audio_path(take)).content
    assert _extract_pcm(content) == submission.recording.pcm
    range_response = client.get(_get_audio_path(take), Range="bytes=20000-20099")
    assert (range_response.status_code, range_response.content) == (206, content[20000:20100])


def _get_audio_path(take: Take) -> str:
    return f"{take.get_absolute_url()}recording.wav"


def _extract_pcm(content: bytes) -> bytes:
    with wave.open(io.BytesIO(content)) as wav:
        return wav.readframes(wav.getnframes())
