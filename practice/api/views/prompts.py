"""Endpoints for prompts: the library, classrooms' texts and the user's own texts."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from practice.api.endpoint import Endpoint, IdField, InputSerializer, LanguageField, validate_form
from practice.api.pagination import PageQuery, build_page_response, build_page_serializer
from practice.assignments.forms import ClassTextForm
from practice.content import LEVELS
from practice.prompts import services
from practice.prompts.forms import OwnTextForm, SentenceForm
from practice.prompts.models import Kind, Prompt

NEW_KINDS = (Kind.OWN.value, Kind.CLASS.value, Kind.SENTENCE.value)
_REQUIRED_FIELDS_BY_KIND = {
    Kind.OWN: {"language"},
    Kind.CLASS: {"classroom"},
    Kind.SENTENCE: {"language", "level", "topic"},
}


class PromptSerializer(serializers.ModelSerializer):
    language = LanguageField()
    drill = serializers.CharField(help_text="Name of the drill, if the prompt is a drill word.")

    class Meta:
        model = Prompt
        fields = [
            *("id", "language", "kind", "text", "title", "level", "topic", "classroom"),
            *("drill", "other_word"),
        ]


class NewPromptSerializer(InputSerializer):
    kind = serializers.ChoiceField(
        NEW_KINDS,
        default=Kind.OWN.value,
        help_text="`own` requires `language`. `class` requires a `classroom` that the "
        "user teaches. `sentence` is restricted to the administrator, and requires `language`, "
        "`level` and `topic`.",
    )
    text = serializers.CharField()
    language = LanguageField(required=False)
    classroom = IdField(required=False)
    level = serializers.ChoiceField(LEVELS, required=False)
    topic = serializers.CharField(required=False)

    def validate(self, data: dict[str, Any]) -> dict[str, Any]:
        required_fields = _REQUIRED_FIELDS_BY_KIND[data["kind"]]
        if set(data) - {"kind", "text"} != required_fields:
            names = ", ".join(sorted(required_fields))
            raise ValidationError(f"With the kind {data['kind']}, give text and only {names}.")
        return data


class PromptQuery(PageQuery):
    language = LanguageField(required=False)
    kind = serializers.ChoiceField(Kind.values, required=False)
    level = serializers.ChoiceField(LEVELS, required=False)
    classroom = IdField(required=False)
    search = serializers.CharField(required=False, max_length=200, source="text__icontains")


class PromptListView(Endpoint):
    @extend_schema("list_prompts", [PromptQuery], responses=build_page_serializer(PromptSerializer))
    def get(self, request: Request) -> Response:
        """List prompts. Returns the library, the texts of the user's classes, and their own."""
        query = self.parse_query(PromptQuery)
        return build_page_response(request, query, PromptSerializer, get_visible_prompts(request))

    @extend_schema(
        "create_prompt",
        request=NewPromptSerializer,
        responses=dict.fromkeys([200, 201], PromptSerializer),
    )
    def post(self, request: Request) -> Response:
        """Create a prompt. A new prompt is returned with status 201.

        If the user or the class already has the text, that prompt is returned with status 200.
        """
        prompt = self._find_or_build_prompt(self.parse_body(NewPromptSerializer))
        if is_new := prompt.pk is None:
            prompt.save()
        return Response(PromptSerializer(prompt).data, status=201 if is_new else 200)

    def _find_or_build_prompt(self, data: dict[str, Any]) -> Prompt:
        user = self.request.user
        if data["kind"] == Kind.CLASS:
            classroom = self.get_editable_classroom(data["classroom"])
            form = validate_form(ClassTextForm(classroom, data))
            return (form.prompts or form.existing_prompts)[0]
        if data["kind"] == Kind.OWN:
            prompt = Prompt(language=data["language"], kind=Kind.OWN, owner=user)
            return validate_form(OwnTextForm(data, instance=prompt)).find_duplicate() or prompt
        if not user.is_superuser:
            raise PermissionDenied("Only the administrator can add to the library.")
        return validate_form(SentenceForm(data)).instance


class PromptDetailView(Endpoint):
    @extend_schema("get_prompt", responses=PromptSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Get a prompt."""
        prompt = get_object_or_404(get_visible_prompts(request), pk=pk)
        return Response(PromptSerializer(prompt).data)

    @extend_schema("delete_prompt", responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Delete a prompt. Requires permission to create it. Its attempts are retained."""
        prompt, user = get_object_or_404(get_visible_prompts(request), pk=pk), request.user
        editable = Prompt.objects.editable_by(user).filter(pk=pk).exclude(classroom=None)
        if prompt.owner_id:
            services.delete_own_text(prompt)
        elif editable.exists() if prompt.classroom_id else user.is_superuser and prompt.removable:
            services.remove_prompt(prompt)
        else:
            raise PermissionDenied("You cannot remove this text.")
        return Response(status=204)


def get_visible_prompts(request: Request) -> QuerySet[Prompt]:
    """Return the prompts that the request's user may see, except removed ones."""
    return Prompt.objects.visible_to(request.user).filter(removed=False)
