"""Serializers that describe `scoring.result.Result` in the OpenAPI schema."""

from typing import Any, get_args

from drf_spectacular.utils import extend_schema_field
from rest_framework.serializers import (
    BooleanField,
    CharField,
    ChoiceField,
    DictField,
    FloatField,
    IntegerField,
    JSONField,
    ListField,
    Serializer,
)

from practice.regressions.checked_scales import CheckedScalesLookup
from scoring.result import Choice, Status, WordStatus

STATUSES, WORD_STATUSES, CHOICES = map(get_args, (Status, WordStatus, Choice))


def _build_nullable_float_field(help_text: str) -> FloatField:
    return FloatField(allow_null=True, help_text=help_text)


def _build_nullable_char_field(help_text: str) -> CharField:
    return CharField(allow_null=True, help_text=help_text)


def _build_range_field(**options: Any) -> ListField:
    return ListField(child=FloatField(), min_length=2, max_length=2, **options)


class PhoneSerializer(Serializer):
    phone = CharField(help_text="The expected phone, in IPA.")
    letters = CharField(help_text="The letters that spell the phone.")
    start = _build_nullable_float_field("Start time, in seconds.")
    end = _build_nullable_float_field("End time, in seconds.")
    score = FloatField(help_text="Pronunciation score, from 0 to 10.")
    judged = BooleanField(help_text="False if the model cannot assess this phone.")
    flagged = BooleanField(help_text="Whether the phone was detected as mispronounced.")
    heard = _build_nullable_char_field(
        "The phone recognized instead of a flagged phone: an empty string for a deletion, or null "
        "if undetermined."
    )


class WordSerializer(Serializer):
    text = CharField(help_text="The word as written in the text.")
    start = _build_nullable_float_field("Start time, in seconds. Null for an omitted word.")
    end = _build_nullable_float_field("End time, in seconds. Null for an omitted word.")
    score = FloatField(help_text="Pronunciation score, from 0 to 10.")
    status = ChoiceField(WORD_STATUSES)
    guessed = BooleanField(
        help_text="Whether the word is in no lexicon, so that its pronunciation is uncertain."
    )
    truncated = BooleanField(
        required=False,
        help_text="Whether the word began before the recording did, and so is not assessed.",
    )
    syllables = ListField(
        child=IntegerField(), help_text="Index of the first phone of each syllable."
    )
    stress = ListField(
        child=IntegerField(),
        help_text="Expected native stress level of each syllable: 1 is primary.",
    )
    phones = PhoneSerializer(many=True)


class NativeRangesSerializer(Serializer):
    """Ranges that contain 80% of native speakers' readings of a prompt of this length."""

    op, td, ros, lr = (
        _build_range_field(),
        _build_range_field(),
        _build_range_field(),
        _build_range_field(),
    )


class ResultSerializer(Serializer):
    """A scoring result, in the format of `hardop score --json`.

    The scores are null unless `status` is `scored`.
    """

    id = CharField(help_text="The client-generated ID of the recording.")
    status = ChoiceField(STATUSES)
    message = _build_nullable_char_field("Instructions for the speaker, if there is no score.")
    model = _build_nullable_char_field("The version of the acoustic model.")
    regression = _build_nullable_char_field("The version of the regression.")
    td = _build_nullable_float_field("Total duration: seconds from the first phone to the last.")
    ros = _build_nullable_float_field("Rate of speech, in phones per second.")
    lr = _build_nullable_float_field(
        "Likelihood ratio of the text to an unconstrained phone sequence, per speech frame."
    )
    op = _build_nullable_float_field("Overall pronunciation, from 1 to 10.")
    op_interval = _build_range_field(
        allow_null=True, help_text="80% prediction interval for an expert's `op` rating."
    )
    sq = _build_nullable_float_field("Segmental quality, from 1 to 10.")
    fl = _build_nullable_float_field("Fluency, from 1 to 10.")
    sr = _build_nullable_float_field("Speech rate relative to native speakers, from −5 to +5.")
    checked_against_raters = BooleanField(
        allow_null=True, help_text="True only if `checked_scales` contains `op`, `sq` and `fl`."
    )
    checked_scales = ListField(
        child=CharField(),
        allow_null=True,
        help_text="The scales among `op`, `sq` and `fl` that were fitted to human ratings of this "
        "language. "
        "The others are estimates from another language.",
    )
    native = NativeRangesSerializer(allow_null=True)
    predictors = DictField(
        child=FloatField(),
        allow_null=True,
        help_text="Input values of the regression, by predictor name.",
    )
    words = WordSerializer(many=True, help_text="One entry per spoken token, in text order.")
    chosen = ChoiceField(
        CHOICES, allow_null=True, help_text="In a minimal-pair drill, the word that was recognized."
    )


@extend_schema_field(ResultSerializer)
class ResultField(JSONField):
    def to_representation(self, value: Any) -> Any:
        return CheckedScalesLookup().upgrade_result(value)
