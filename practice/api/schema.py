"""Builds and serves the OpenAPI schema, and the Swagger UI page."""

from functools import cache
from http import HTTPStatus
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils import translation
from django.views.decorators.http import require_safe
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiResponse

from practice.api.authentication import BearerTokenAuthentication
from practice.api.errors import ErrorSerializer

_COMMON_ERRORS = {
    400: "The request is invalid.",
    401: "The token is missing or invalid.",
    404: "The resource does not exist, or is not visible to the authenticated user.",
    429: "The rate limit is exceeded. Retry after the delay in `Retry-After`.",
    503: "The server is overloaded or cannot store data. Retry after the delay in `Retry-After`.",
}
_WRITE_ERRORS = {
    403: "The resource is visible to the authenticated user, but the operation is not permitted.",
    409: "The class is archived, or would be left without a teacher.",
}
_REQUEST_BODY_ERRORS = {
    413: "The request body exceeds the size limit.",
    415: "The content type of the request body is not supported.",
}
# Request examples by operation ID. Without one, Swagger UI fills in every field, which is invalid
# for mutually exclusive fields and sets `archived` and `withdrawn` to true.
_JSON_EXAMPLES = {
    "pronounce_long_text": {"language": "nl", "text": "Het huis"},
    "create_prompt": {"language": "en", "text": "Hello, it is nice to meet you."},
    "correct_pronunciation": {"word": 0, "phones": None},
    "create_class": {"name": "2B", "language": "en"},
    "change_class": {"name": "2C"},
    "enrol": {"learners": [{"name": "Zeynep Öztürk", "student_number": "1042"}]},
    "add_teacher": {"username": "colleague"},
    "create_assignment": {"classroom": 1, "title": "Week 1", "due": "2030-01-31", "prompts": [1]},
    "change_assignment": {"title": "Week 2"},
}


class EndpointSchema(AutoSchema):
    """Uses a handler docstring's first sentence as the summary, and adds the error responses."""

    def get_summary(self) -> str:
        return super().get_description().split(". ")[0].rstrip(".")

    def get_description(self) -> str:
        return super().get_description().partition(". ")[2]

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        operation: Any = super().get_operation(*args, **kwargs)
        errors = dict(_COMMON_ERRORS)
        if self.method != "GET":
            errors |= _WRITE_ERRORS
        if operation["operationId"] == "get_audio":
            errors[416] = "The requested byte range starts beyond the end of the recording."
        if "requestBody" in operation:
            errors |= _REQUEST_BODY_ERRORS
            if body := operation["requestBody"]["content"].get("application/json"):
                body["example"] = _JSON_EXAMPLES[operation["operationId"]]
        for status, description in sorted(errors.items()):
            error_response = OpenApiResponse(ErrorSerializer, description)
            operation["responses"][str(status)] = self._get_response_for_code(
                error_response, status
            )
        for status, response in operation["responses"].items():
            response["description"] = response["description"] or HTTPStatus(int(status)).phrase
        return operation

    def _map_basic_serializer(self, serializer: Any, direction: str) -> dict[str, Any]:
        """Mark all response fields as required, and forbid additional fields in requests."""
        schema = super()._map_basic_serializer(serializer, direction)
        if direction == "request":
            return schema | {"additionalProperties": False}
        if not isinstance(serializer, ErrorSerializer):
            schema["required"] = list(schema["properties"])
        return schema


class BearerScheme(OpenApiAuthenticationExtension):
    """Describes `BearerTokenAuthentication` as an OpenAPI security scheme."""

    target_class, name, priority = BearerTokenAuthentication, "token", 1

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


@cache
def build_schema() -> dict[str, Any]:
    """Return the OpenAPI schema, in English regardless of the request's language."""
    with translation.override("en"):
        return SchemaGenerator().get_schema(public=True)


@login_not_required
@require_safe
def serve_schema(request: HttpRequest) -> HttpResponse:
    return JsonResponse(build_schema())


@login_not_required
@require_safe
def show_docs(request: HttpRequest) -> HttpResponse:
    return render(request, "api/docs.html")
