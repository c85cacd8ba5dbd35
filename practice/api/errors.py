"""API error responses: JSON with `type`, `code` and `message`, plus `fields` for invalid input."""

from http import HTTPStatus

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions, serializers

from practice.classes.access import ARCHIVED_MESSAGE
from practice.core.error_handlers import build_error_response
from practice.core.errors import RequestError


class ErrorSerializer(serializers.Serializer):
    type = serializers.CharField(help_text="Always `error`.")
    code = serializers.CharField(help_text="Machine-readable error code.")
    message = serializers.CharField(help_text="Human-readable error message.")
    retry_after = serializers.IntegerField(
        required=False, help_text="Delay before a retry, in seconds."
    )

    def get_fields(self) -> dict[str, serializers.Field]:
        # The "fields" field is added here because a class attribute of that name would shadow
        # `Serializer.fields`.
        help_text = "Validation messages by field name, if `code` is `invalid`."
        messages = serializers.ListField(child=serializers.CharField())
        messages_by_field = serializers.DictField(
            child=messages, required=False, help_text=help_text
        )
        return super().get_fields() | {"fields": messages_by_field}


class ArchivedClassroomError(exceptions.APIException):
    """The request would change an archived classroom."""

    status_code, default_code, default_detail = 409, "archived", ARCHIVED_MESSAGE


class LastTeacherError(exceptions.APIException):
    """The request would remove the only teacher of a classroom."""

    status_code, default_code = 409, "last_teacher"
    default_detail = _("A class needs at least one teacher.")


def add_error_body(empty_response: HttpResponseBase) -> JsonResponse:
    """Return a JSON error response with the status and headers of `empty_response`."""
    status = HTTPStatus(empty_response.status_code)
    response = RequestError(status.name.lower(), f"{status.description}.", status).to_response()
    for name, value in empty_response.items():
        response.setdefault(name, value)
    return response


@login_not_required
@csrf_exempt
def handle_unknown_path(request: HttpRequest) -> HttpResponse:
    """Respond with a JSON 404 for a path under /api/ that matches no endpoint."""
    error = RequestError("not_found", "No endpoint has this address. Each ends in a slash.", 404)
    return build_error_response(request, error)
