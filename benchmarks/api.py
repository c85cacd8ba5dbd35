"""Times every API endpoint on a real server, with a school database of 1× and 10× size."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any
from uuid import uuid4

import psutil
import requests
from django.conf import settings

from benchmarks import runner
from benchmarks.timing import Timings
from practice.core.wav import build_wav_file
from tools.support.processes import RunningSite, run_site
from tools.support.recordings import RECORDINGS

RECORDING = RECORDINGS["nl-huis"]
SendRequest = Callable[..., Any]


def time_request(
    timings: Timings,
    site: RunningSite,
    session: requests.Session,
    method: str,
    route: str,
    *ids: object,
    **options: Any,
) -> Any:
    """Send and time one request, and return its JSON body. CPU time is the server process's."""
    server = psutil.Process(site.process.pid)
    with timings.record_run(f"{method} {route}", lambda: sum(server.cpu_times()[:2])):
        response = session.request(method, f"{site.url}/api/{route.format(*ids)}", **options)
    assert response.ok, response.text
    return response.json() if response.content[:1] in (b"{", b"[") else None


def request_read_endpoints(send_request: SendRequest, take: Any, scale: int) -> None:
    page = {"params": {"limit": 20 * scale}}
    for route, *ids in [
        ("attempts/",),
        ("attempts/?after={}", take.pk // 2),
        ("attempts/?before={}", take.pk // 100),
        ("attempts/?classroom={}", take.classroom_id),
        ("attempts/?assignment={}", take.assignment_id),
        ("attempts/?learner={}", take.learner_id),
        ("attempts/?prompt={}", take.prompt_id),
        ("attempts/?assignment={}&since=2000-01-01", take.assignment_id),
        ("attempts/?since={}", take.day),
        # The next filters match no row, which is the worst case: the query cannot end its scan at
        # the page limit.
        ("attempts/?prompt=0",),
        ("attempts/?since=2100-01-01",),
        *(("prompts/",), ("prompts/?search=de",), ("classes/",), ("assignments/",)),
        ("classes/{}/members/", take.classroom_id),
        ("assignments/{}/progress/", take.assignment_id),
    ]:
        send_request("GET", route, *ids, **page)
    send_request("GET", "account/")
    send_request("GET", "schema/")


def request_practice_endpoints(send_request: SendRequest, scale: int) -> None:
    """Call the pronunciation, scoring and attempt endpoints with a text of `scale` sentences."""
    text = {"language": "nl", "text": " ".join([RECORDING.text] * scale)}
    audio = {"audio": build_wav_file(RECORDING.pcm * scale, RECORDING.sample_rate).open().read()}
    send_request("GET", "pronunciations/", params=text)
    send_request("POST", "pronunciations/", json=text)
    assert send_request("POST", "score/", data=text, files=audio)["status"] == "scored"
    prompt = send_request("POST", "prompts/", json=text)["id"]
    attempt = send_request(
        "POST", "attempts/", data={"id": uuid4(), "prompt": prompt}, files=audio
    )["id"]
    for method in ("GET", "DELETE"):
        send_request(method, "attempts/{}/audio/", attempt)
        send_request(method, "attempts/{}/", attempt)
        send_request(method, "prompts/{}/", prompt)


def request_class_endpoints(
    send_request: SendRequest, prompts: list[int], scale: int, run_index: int
) -> None:
    """Create and edit a class of 30 × `scale` learners and an assignment of 4 × `scale` prompts."""
    classroom = send_request("POST", "classes/", json={"name": "New", "language": "nl"})
    pk, roster = classroom["id"], [{"name": f"Newcomer {run_index} {n}"} for n in range(30 * scale)]
    rows = send_request("POST", "classes/{}/members/", pk, json={"learners": roster})
    text = {"kind": "class", "classroom": pk, "text": " ".join([RECORDING.text] * scale)}
    prompt = send_request("POST", "prompts/", json=text)["id"]
    send_request("POST", "prompts/{}/pronunciations/", prompt, json={"word": 0, "phones": "d ə"})
    send_request("GET", "prompts/{}/pronunciations/", prompt)
    assignment_fields = {
        "classroom": pk,
        "title": "New",
        "due": "2100-01-01",
        "prompts": prompts[: 4 * scale],
    }
    assignment = send_request("POST", "assignments/", json=assignment_fields)["id"]
    learners = [row["learner"]["id"] for row in rows]
    send_request("PATCH", "assignments/{}/", assignment, json={"learners": learners})
    send_request("GET", "assignments/{}/", assignment)
    send_request("DELETE", "classes/{}/members/{}/", pk, learners[0])
    send_request("POST", "classes/{}/code/", pk)
    teachers = send_request("POST", "classes/{}/teachers/", pk, json={"username": "colleague"})[
        "teachers"
    ]
    send_request(
        "DELETE", "classes/{}/teachers/{}/", pk, max(teacher["id"] for teacher in teachers)
    )
    send_request("PATCH", "classes/{}/", pk, json={"archived": True})
    send_request("GET", "classes/{}/", pk)


def measure_endpoints(scale: int, args: argparse.Namespace) -> Timings:
    from practice.accounts.models import User
    from practice.api.models import Token
    from practice.prompts.models import Kind
    from practice.prompts.queries import get_library_prompts
    from practice.takes.models import Take

    timings, session = Timings(), requests.Session()
    token = Token(user=User.objects.get(username="teacher"), name="Benchmark").issue_secret()
    session.headers["Authorization"] = f"Bearer {token}"
    prompts = [prompt.pk for prompt in get_library_prompts("nl", Kind.SENTENCE)]
    take = Take.objects.exclude(classroom=None).latest("pk")
    with run_site(settings.DATA_DIR) as site:
        send_request = partial(time_request, timings, site, session)
        for run_index in range(args.runs):
            request_read_endpoints(send_request, take, scale)
            request_practice_endpoints(send_request, scale)
            request_class_endpoints(send_request, prompts, scale, run_index)
    return timings


if __name__ == "__main__":
    runner.compare_scales(measure_endpoints, runner.build_parser(__doc__, runs=5).parse_args())
