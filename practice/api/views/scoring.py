"""The endpoint that scores an uploaded file, with the same services as the WebSocket."""

from typing import Any
from uuid import uuid4

from asgiref.sync import async_to_sync
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from practice.api.endpoint import Endpoint, IdField, InputSerializer, LanguageField
from practice.api.results import ResultSerializer
from practice.core.error_handlers import convert_errors
from practice.storage.database import release_connection
from practice.takes.models import Take
from practice.takes.protocol import build_take
from practice.takes.services import submit_file
from practice.throttling.clients import get_client_address


class ReadingSerializer(InputSerializer):
    """A recording and its reference text, specified by `prompt` or by `language` and `text`."""

    audio = serializers.FileField(help_text="Audio file: WAV, FLAC, MP3, M4A, Ogg or WebM.")
    id = serializers.UUIDField(
        required=False, help_text="Client-generated ID, returned as `id` in the result."
    )
    prompt = IdField(required=False)
    language = LanguageField(required=False)
    text = serializers.CharField(required=False)
    within = IdField(
        required=False,
        help_text="ID of the prompt whose pronunciation corrections apply to `text`.",
    )

    def validate(self, data: dict[str, Any]) -> dict[str, Any]:
        if {"prompt", "language", "text"} & set(data) not in ({"prompt"}, {"language", "text"}):
            raise serializers.ValidationError("Give either prompt, or language and text.")
        return data


class ScoreView(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(operation_id="score", request=ReadingSerializer, responses=ResultSerializer)
    def post(self, request: Request) -> Response:
        """Score a recording. Neither the recording nor the result is stored."""
        data = {"id": uuid4()} | self.parse_body(ReadingSerializer)
        take = build_take_from_request(request, data)
        # A take without a learner is scored as an anonymous user's, and is not stored.
        take.learner_id = None  # type: ignore[assignment]
        return Response(score_upload(request, take, data).result)


def build_take_from_request(request: Request, data: dict[str, Any]) -> Take:
    """Return an unsaved take of the user for `data`, a validated `ReadingSerializer`."""
    with convert_errors():
        return build_take(data, request.user)


def score_upload(request: Request, take: Take, data: dict[str, Any]) -> Take:
    """Score `data["audio"]` as `take`, and return the scored take.

    Blocks the request's thread, after returning its database connection for other requests to use.
    """
    release_connection()
    with convert_errors():
        return async_to_sync(submit_file)(take, data["audio"], get_client_address(request))
