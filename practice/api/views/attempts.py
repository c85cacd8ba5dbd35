"""Endpoints for stored takes, which the API calls "attempts", and their audio."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from asgiref.sync import async_to_sync
from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from practice.accounts.models import User
from practice.api.endpoint import Endpoint, IdField, LanguageField
from practice.api.errors import add_error_body
from practice.api.pagination import PageQuery, build_page_response, build_page_serializer
from practice.api.results import STATUSES, ResultField
from practice.api.views.scoring import ReadingSerializer, build_take_from_request, score_upload
from practice.classes.models import Classroom
from practice.core.playback import serve_recording
from practice.privacy.services import delete_recording
from practice.regressions.checked_scales import CheckedScalesLookup
from practice.takes.models import MEASURES, Review, Take
from practice.takes.services import delete_take
from scoring.assessment.regression import RATED_SCALES

ATTEMPT_STATUSES = (Take.WAITING, *STATUSES)
_TAKES = Take.objects.select_related("review")


class ReviewSerializer(serializers.ModelSerializer):
    """A teacher's review of an attempt. It does not modify the attempt's automatic scores."""

    flags = serializers.DictField(
        child=serializers.BooleanField(),
        help_text="The teacher's overrides of the automatic phone flags. Each key is "
        "`WORD.PHONE` (zero-based indices); its value is true if the phone was mispronounced.",
    )

    class Meta:
        model = Review
        fields = ["op", "comment", "flags"]


class AttemptSerializer(serializers.ModelSerializer):
    status = serializers.ChoiceField(ATTEMPT_STATUSES)
    language = LanguageField()
    audio = serializers.SerializerMethodField(
        help_text="URL of the recording, or null if it has expired or been deleted."
    )
    review = ReviewSerializer(source="teacher_review", allow_null=True)
    checked_against_raters = serializers.SerializerMethodField(
        help_text="True only if `checked_scales` contains `op`, `sq` and `fl`."
    )
    checked_scales = serializers.SerializerMethodField(
        help_text="The scales among `op`, `sq` and `fl` that were fitted to human ratings of this "
        "language. Equal to `checked_scales` in the attempt's result."
    )

    class Meta:
        model = Take
        fields = [
            *("id", "client_id", "learner", "created", "kind", "language", "text", "prompt"),
            *("assignment", "classroom", "status", *MEASURES, "checked_against_raters"),
            *("checked_scales", "audio", "review"),
        ]

    @cached_property
    def _lookup(self) -> CheckedScalesLookup:
        return CheckedScalesLookup()

    def get_checked_scales(self, take: Take) -> list[str] | None:
        return self._lookup.get_scales(take.regression_version, take.checked_against_raters)

    def get_checked_against_raters(self, take: Take) -> bool | None:
        scales = self.get_checked_scales(take)
        return None if scales is None else len(scales) == len(RATED_SCALES)

    def get_audio(self, take: Take) -> str | None:
        if not take.recording:
            return None
        return self.context["request"].build_absolute_uri(reverse("api:audio", args=[take.pk]))


class AttemptWithResultSerializer(AttemptSerializer):
    result = ResultField(
        allow_null=True, help_text="The scoring result, or null while `status` is `waiting`."
    )

    class Meta(AttemptSerializer.Meta):
        fields = [*AttemptSerializer.Meta.fields, "result"]


class NewAttemptSerializer(ReadingSerializer):
    id = serializers.UUIDField(
        help_text="Client-generated idempotency key. A request that repeats it returns the "
        "original attempt."
    )
    assignment = IdField(
        required=False,
        help_text="ID of the assignment to submit the attempt to. `prompt` must belong to it.",
    )
    sitting = serializers.UUIDField(
        required=False, help_text="UUID shared by all attempts in one run of the assessment test."
    )


class AttemptQuery(PageQuery):
    classroom = IdField(required=False)
    assignment = IdField(required=False)
    learner = IdField(required=False)
    prompt = IdField(required=False)
    since = serializers.DateField(
        required=False, source="day__gte", help_text="Earliest attempt date (inclusive)."
    )
    until = serializers.DateField(
        required=False, source="day__lte", help_text="Latest attempt date (inclusive)."
    )


class AttemptListView(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(
        "list_attempts", [AttemptQuery], responses=build_page_serializer(AttemptSerializer)
    )
    def get(self, request: Request) -> Response:
        """List attempts. The default order is newest first.

        Returns the authenticated user's attempts, and those submitted to classes that they teach.
        """
        query = self.parse_query(AttemptQuery)
        takes = _TAKES.defer("result", "sounds", "corrections")
        id_sources = list(_generate_visible_querysets(request.user, query))
        return build_page_response(
            request, query, AttemptSerializer, takes, id_sources, newest_first=True
        )

    @extend_schema(
        "create_attempt",
        request=NewAttemptSerializer,
        responses=dict.fromkeys([200, 201], AttemptWithResultSerializer),
    )
    def post(self, request: Request) -> Response:
        """Create an attempt. Stores the recording for the authenticated user and scores it.

        A request that repeats an `id` returns the original attempt with status 200.
        """
        data = self.parse_body(NewAttemptSerializer)
        new_take = build_take_from_request(request, data)
        take = score_upload(request, new_take, data)
        return _build_attempt_response(request, take.pk, status=201 if take is new_take else 200)


class AttemptDetailView(Endpoint):
    @extend_schema("get_attempt", responses=AttemptWithResultSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Get an attempt. The response includes the scoring result."""
        return _build_attempt_response(request, _get_visible_take(request, pk).pk)

    @extend_schema("delete_attempt", responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Delete an attempt and its recording. The authenticated user must own the attempt."""
        delete_take(_get_own_take(request, pk))
        return Response(status=204)


class AttemptAudioView(Endpoint):
    @extend_schema(
        "get_audio", responses={(status, "audio/wav"): OpenApiTypes.BINARY for status in (200, 206)}
    )
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        """Download an attempt's recording. The `Range` request header is supported."""
        response = async_to_sync(serve_recording)(request, _get_visible_take(request, pk).recording)
        return add_error_body(response) if response.status_code >= 400 else response

    @extend_schema("delete_audio", responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Delete an attempt's recording. The user must own the attempt. Its scores are retained."""
        delete_recording(_get_own_take(request, pk))
        return Response(status=204)


def _generate_visible_querysets(user: User, filters: Mapping[str, Any]) -> Iterator[QuerySet[Take]]:
    """Yield querysets whose union is `Take.objects.visible_to(user)`, narrowed by `filters`.

    There is one for the user's own takes and one per taught classroom. With a single OR condition,
    the database would sort all the matching rows for every page.
    """
    yield user.takes.all()
    lookups = {"classroom": "pk", "assignment": "assignments"}
    classroom_filters = {
        lookup: filters[name] for name, lookup in lookups.items() if name in filters
    }
    for classroom in Classroom.objects.taught_by(user).filter(**classroom_filters):
        takes = Take.objects.submitted_to(classroom)
        if take_filters := {
            name: filters[name] for name in ("assignment", "prompt") if name in filters
        }:
            # The subquery makes SQLite use the assignment index. With a direct filter it scans
            # every take of the classroom.
            assignment_takes = Take.objects.filter(assignment__in=classroom.assignments.all())
            takes = takes.filter(pk__in=assignment_takes.filter(**take_filters))
        yield takes


def _get_visible_take(request: Request, pk: int) -> Take:
    return get_object_or_404(Take.objects.visible_to(request.user).defer("result"), pk=pk)


def _get_own_take(request: Request, pk: int) -> Take:
    take = _get_visible_take(request, pk)
    if take.learner_id != request.user.pk:
        raise PermissionDenied("Only its learner can delete an attempt or its recording.")
    return take


def _build_attempt_response(request: Request, pk: int, **options: Any) -> Response:
    take = get_object_or_404(_TAKES, pk=pk)
    return Response(AttemptWithResultSerializer(take, context={"request": request}).data, **options)
