"""Endpoints for the expected pronunciations of a text, and for teachers' corrections."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from practice.api.endpoint import Endpoint, InputSerializer, LanguageField, validate_form
from practice.api.views.prompts import get_visible_prompts
from practice.core.input_errors import translate_input_error
from practice.prompts.forms import CorrectionForm
from practice.prompts.models import Kind, Prompt
from practice.prompts.pronunciations import get_word_key, pronounce_with_corrections
from practice.prompts.services import correct_word
from scoring.errors import InputError
from scoring.text import Word, pronounce


def _build_per_variant_field(child: serializers.Field, help_text: str) -> serializers.ListField:
    """Return a field that holds one list of `child` per pronunciation variant."""
    return serializers.ListField(child=serializers.ListField(child=child), help_text=help_text)


class PronouncedWordSerializer(serializers.Serializer):
    """A word's pronunciations, in the format of `hardop pronounce --json`.

    Each list has one entry per pronunciation variant.
    """

    text = serializers.CharField()
    guessed = serializers.BooleanField(
        help_text="Whether the word is in no lexicon, so that its pronunciation is predicted."
    )
    pronunciations = _build_per_variant_field(
        serializers.CharField(), "IPA phones of each variant. The usual variant is first."
    )
    letters = _build_per_variant_field(
        serializers.CharField(), "The letters that spell each phone."
    )
    syllables = _build_per_variant_field(
        serializers.IntegerField(), "Index of the first phone of each syllable."
    )
    stress = _build_per_variant_field(
        serializers.IntegerField(), "Stress level of each syllable: 1 is primary, 2 is secondary."
    )


class TextSerializer(InputSerializer):
    language = LanguageField()
    text = serializers.CharField()


class CorrectionSerializer(InputSerializer):
    word = serializers.IntegerField(
        min_value=0, help_text="Zero-based index of the word in the prompt."
    )
    phones = serializers.CharField(
        allow_null=True,
        help_text="Space-separated IPA phones, with `1` after the stressed vowel and `/` between "
        "pronunciation variants. Null removes the correction.",
    )


_WORD_LIST_SERIALIZER = PronouncedWordSerializer(many=True)


class PronunciationsView(Endpoint):
    @extend_schema("pronounce", [TextSerializer], responses=_WORD_LIST_SERIALIZER)
    def get(self, request: Request) -> Response:
        """Get the pronunciations of a text. Returns one entry per word."""
        return _build_text_response(self.parse_query(TextSerializer))

    @extend_schema("pronounce_long_text", request=TextSerializer, responses=_WORD_LIST_SERIALIZER)
    def post(self, request: Request) -> Response:
        """Get the pronunciations of a text in the request body. Returns one entry per word.

        Use this instead of GET for a text that is too long or too sensitive for a URL.
        """
        return _build_text_response(self.parse_body(TextSerializer))


class PromptPronunciationsView(Endpoint):
    @extend_schema("get_prompt_pronunciations", responses=_WORD_LIST_SERIALIZER)
    def get(self, request: Request, pk: int) -> Response:
        """Get a prompt's pronunciations. Scoring uses these; they include teachers' corrections."""
        return _build_prompt_response(get_object_or_404(get_visible_prompts(request), pk=pk))

    @extend_schema(
        "correct_pronunciation", request=CorrectionSerializer, responses=_WORD_LIST_SERIALIZER
    )
    def post(self, request: Request, pk: int) -> Response:
        """Correct a word's pronunciation. Requires a teacher who may edit the prompt.

        The correction applies only to this prompt, and only to subsequent attempts.
        """
        prompt = get_object_or_404(get_visible_prompts(request), pk=pk)
        if not Prompt.objects.editable_by(request.user).exclude(kind=Kind.DRILL).contains(prompt):
            raise PermissionDenied("You cannot correct this text.")
        data = self.parse_body(CorrectionSerializer)
        words = pronounce(prompt.text, prompt.language)
        if data["word"] >= len(words):
            raise ValidationError({"word": f"The last word of this text is {len(words) - 1}."})
        word, phones = words[data["word"]], data["phones"]
        if phones is not None:
            form = validate_form(CorrectionForm(word, prompt.language, data))
            phones = form.cleaned_data["phones"]
        correct_word(prompt, get_word_key(word.text), phones)
        return _build_prompt_response(prompt)


def _build_text_response(data: dict[str, Any]) -> Response:
    try:
        return _build_words_response(pronounce(data["text"], data["language"]))
    except InputError as error:
        raise ValidationError({"text": translate_input_error(error)}) from error


def _build_prompt_response(prompt: Prompt) -> Response:
    return _build_words_response(
        pronounce_with_corrections(prompt.text, prompt.language, prompt.corrections)
    )


def _build_words_response(words: list[Word]) -> Response:
    return Response([word.to_dict() for word in words])
