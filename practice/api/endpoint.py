"""Base classes of the API's views and input serializers.

Input serializers validate only the structure of a request; forms and services apply domain rules.
"""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils import timezone
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.views import APIView

from practice.accounts.models import School
from practice.api.errors import ArchivedClassroomError
from practice.classes.access import get_taught_classroom_or_404
from practice.classes.models import Classroom
from practice.throttling.request_limiter import RequestLimiter
from scoring.language import list_language_codes

_rate_limiter = RequestLimiter()


class Endpoint(APIView):
    """Base view: token authentication (from the DRF settings), rate limit and time zone."""

    http_method_names = ["get", "head", "post", "patch", "delete"]

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        _rate_limiter.consume_token("api", "account", request.user.pk)
        timezone.activate(School.get_current().zone)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """Ignore `Accept`: an audio player accepts only audio, but errors are always JSON."""
        return super().perform_content_negotiation(request, force=True)

    def parse_body(self, serializer_class: type[InputSerializer]) -> dict[str, Any]:
        """Return the validated request body. In a PATCH, every field is optional."""
        is_partial = self.request.method == "PATCH"
        return _get_validated_data(serializer_class(data=self.request.data, partial=is_partial))

    def parse_query(self, serializer_class: type[InputSerializer]) -> dict[str, Any]:
        return _get_validated_data(serializer_class(data=self.request.query_params.dict()))

    def get_editable_classroom(self, class_id: int) -> Classroom:
        """Return a classroom that the user teaches, or fail with 404, or 409 if archived."""
        classroom = get_taught_classroom_or_404(self.request, class_id)
        if classroom.archived:
            raise ArchivedClassroomError
        return classroom


class InputSerializer(serializers.Serializer):
    """Request data. An unknown field is rejected with status 400."""

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        # DRF ignores unknown fields, so a misspelt filter would return an unfiltered list.
        if isinstance(data, Mapping) and (unknown_names := sorted(set(data) - set(self.fields))):
            field_names = ", ".join(self.fields)
            raise ValidationError(
                {unknown_names[0][:80]: [f"There is no such field. Use {field_names}."]}
            )
        return super().to_internal_value(data)


class IdField(serializers.IntegerField):
    """A primary key, limited to the integers that JavaScript represents exactly."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(min_value=0, max_value=2**53 - 1, **kwargs)


class LanguageField(serializers.ChoiceField):
    """The code of a practice language."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(list_language_codes(), **kwargs)


def validate_form[Form: forms.BaseForm](form: Form, **api_field_names: str) -> Form:
    """Return `form` if it is valid, or else raise its errors as a DRF `ValidationError`.

    `api_field_names` maps form field names to the API's names, where they differ.
    """
    if not form.is_valid():
        raise ValidationError(
            {
                api_field_names.get(name, name): list(messages)
                for name, messages in form.errors.items()
            }
        )
    return form


def _get_validated_data(serializer: InputSerializer) -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data
