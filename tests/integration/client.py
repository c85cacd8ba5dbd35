"""A learner's HTTPS client, which retries a failed take with the same policy as the browser."""

import ssl
import time
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from threading import Event
from typing import Any
from uuid import uuid4

import requests
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from tests.support.sockets import STOP_MESSAGE, build_start_message, receive_message
from tools.support.processes import TIMEOUT_SECONDS
from tools.support.recordings import Recording

_RETRYABLE_CODES = {"connection", "idle", "not_stored", "internal", "busy", "too_many_requests"}
_RETRY_DELAYS_SECONDS = (0, 1, 2, 4, 8, 15, 15, 15)
_MESSAGE_SECONDS = 0.1
_CONNECTION_ERROR = {"type": "error", "code": "connection"}


@dataclass
class Submission:
    """One take to submit, with the error codes and the result that the client received."""

    recording: Recording
    prompt: int
    assignment: int
    id: str = field(default_factory=lambda: str(uuid4()))
    acknowledged: Event = field(default_factory=Event)
    error_codes: list[str] = field(default_factory=list)
    result: Any = None


class LearnerClient:
    def __init__(self, url: str, certificate: Path, username: str, password: str) -> None:
        self._url, self._certificate = url, str(certificate)
        self._session = requests.Session()
        self.get("/sign-in/")
        response = self._post_form("/sign-in/", {"username": username, "password": password})
        assert response.status_code == 302, f"{username} cannot sign in: {response.status_code}"

    def get(self, path: str, **headers: str) -> requests.Response:
        return self._send_request("GET", path, headers=headers)

    def submit_take(self, submission: Submission, *, live: bool = True) -> None:
        """Stream the take, or upload it if not `live`; retry by upload until there is a result."""
        response = self._stream_take(submission) if live else self.upload_take(submission)
        for failure_count in count():
            if response["type"] == "result":
                break
            submission.error_codes.append(response["code"])
            assert response["code"] in _RETRYABLE_CODES, response
            assert failure_count < len(_RETRY_DELAYS_SECONDS), submission.error_codes
            time.sleep(_RETRY_DELAYS_SECONDS[failure_count])
            response = self.upload_take(submission)
        submission.result = response["result"]

    def upload_take(self, submission: Submission) -> Any:
        fields = {
            "id": submission.id,
            "prompt": submission.prompt,
            "assignment": submission.assignment,
        }
        audio = submission.recording.path.read_bytes()
        try:
            return self._post_form("/takes/", fields, files={"audio": audio}).json()
        except requests.RequestException:
            return _CONNECTION_ERROR

    def _stream_take(self, submission: Submission) -> Any:
        pcm, rate = submission.recording.pcm, submission.recording.sample_rate
        chunk_bytes = 2 * round(rate * _MESSAGE_SECONDS)
        cookies = "; ".join(f"{cookie.name}={cookie.value}" for cookie in self._session.cookies)
        try:
            with connect(
                f"{self._url.replace('https', 'wss')}/ws/take/",
                origin=self._url,
                ssl=ssl.create_default_context(cafile=self._certificate),
                additional_headers={"Cookie": cookies},
                max_queue=None,
            ) as socket:
                assignment_id = submission.assignment
                socket.send(
                    build_start_message(
                        submission.prompt, rate, submission.id, assignment=assignment_id
                    )
                )
                for offset in range(0, len(pcm), chunk_bytes):
                    socket.send(pcm[offset : offset + chunk_bytes])
                    time.sleep(_MESSAGE_SECONDS)
                socket.send(STOP_MESSAGE)
                while (message := receive_message(socket))["type"] not in ("result", "error"):
                    if message["type"] == "received":
                        assert message["stored"], "The server treated the learner as anonymous."
                        submission.acknowledged.set()
                return message
        except OSError, WebSocketException:
            return _CONNECTION_ERROR

    def _post_form(self, path: str, fields: dict[str, Any], **options: Any) -> requests.Response:
        headers = {"Origin": self._url, "X-CSRFToken": self._session.cookies["hardop_csrf"]}
        return self._send_request("POST", path, data=fields, headers=headers, **options)

    def _send_request(self, method: str, path: str, **options: Any) -> requests.Response:
        options |= {"verify": self._certificate, "timeout": TIMEOUT_SECONDS}
        return self._session.request(method, self._url + path, allow_redirects=False, **options)
