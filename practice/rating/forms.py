"""Forms for setting up a round and for rating a task."""

from functools import partial
from typing import Any

from django import forms
from django.core.files import File
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from practice.accounts.models import User
from practice.classes.models import Classroom
from practice.core.input_errors import translate_input_error
from practice.core.wav import AUDIO_ACCEPT, convert_to_wav, rewind_file
from practice.rating.items import list_item_texts, list_sources
from practice.rating.labels import SCALE_LABELS
from practice.rating.models import GROUPS, MAX_ITEMS, MAX_RATERS, Round, Task
from practice.regressions.queries import get_active_regression
from practice.takes.executors import general_executor
from scoring.agreement import PARTS, SCALE_RANGES
from scoring.errors import InputError
from scoring.result import ResultDict
from scoring.scorer import score_file
from scoring.text import pronounce

_TOO_MANY_ITEMS_MESSAGE = _("A round holds at most %(limit)s recordings.")


def _build_checkbox_field(**options: Any) -> forms.TypedMultipleChoiceField:
    return forms.TypedMultipleChoiceField(widget=forms.CheckboxSelectMultiple, **options)


class RoundForm(forms.ModelForm):
    """Selects a new round's recordings. After validation, `readings` holds the selection."""

    sources = _build_checkbox_field(
        error_messages={"required": _("Choose what the raters will hear.")}
    )
    learners = _build_checkbox_field(coerce=int, required=False)
    natives = _build_checkbox_field(coerce=int, required=False)

    class Meta:
        model = Round
        fields = ["title"]

    def __init__(self, classroom: Classroom, data: Any) -> None:
        super().__init__(data, instance=Round(classroom=classroom))
        self.available_sources = list_sources(classroom)
        self.initial["sources"] = [source.key for source in self.available_sources if source.is_set]
        members = [(user.pk, user.get_full_name()) for user in classroom.get_learners_by_name()]
        fields: Any = self.fields
        fields["sources"].choices = [(source.key, source) for source in self.available_sources]
        fields["learners"].choices = fields["natives"].choices = members

    def clean(self) -> None:
        source_keys, learner_ids = (
            self.cleaned_data.get("sources", []),
            self.cleaned_data.get("learners"),
        )
        self.readings = [
            (learner, takes)
            for source in self.available_sources
            if source.key in source_keys
            for learner, takes in source.takes.items()
            if not learner_ids or learner in learner_ids
        ]
        if source_keys and not self.readings:
            self.add_error("learners", _("These learners have not read what you chose."))
        if len(self.readings) > MAX_ITEMS:
            self.add_error("sources", _TOO_MANY_ITEMS_MESSAGE % {"limit": MAX_ITEMS})


class RaterForm(forms.Form):
    username = forms.CharField(label=_("Username"), max_length=150)
    group = forms.ChoiceField(label=_("Group"), choices=[(name, name) for name in GROUPS])

    def __init__(self, round: Round, data: Any) -> None:
        super().__init__(data)
        self.round = round

    def clean_username(self) -> User:
        user = User.objects.filter(username__iexact=self.cleaned_data["username"]).first()
        if not user:
            raise forms.ValidationError(_("Nobody has this username."))
        if not user.is_active:
            raise forms.ValidationError(_("This account has been deactivated."))
        if self.round.raters.exclude(user=user).count() >= MAX_RATERS:
            message = _("A round has at most %(limit)s raters.")
            raise forms.ValidationError(message % {"limit": MAX_RATERS})
        return user


class PlanForm(forms.Form):
    """Sets how many items all raters share, rate twice, and hear as a warm-up.

    An empty field keeps the value of the default `scoring.agreement.Plan`.
    """

    overlap = forms.IntegerField(label=_("Rated by everyone"), min_value=0, required=False)
    repeats = forms.IntegerField(label=_("Of those, rated twice"), min_value=0, required=False)
    anchors = forms.IntegerField(label=_("Warm-up recordings"), min_value=0, required=False)


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class _FilesField(forms.FileField):
    """Accepts one or more files, and returns them sorted by name."""

    def clean(self, data: Any, initial: Any = None) -> list[File]:
        clean_file = super().clean
        return sorted((clean_file(file) for file in data or [None]), key=lambda file: file.name)


class NativeForm(forms.Form):
    """Validates and scores a native speaker's uploads, which end up in `scored_clips`."""

    speaker = forms.IntegerField(
        label=_("Speaker number"),
        min_value=1,
        max_value=999,
        initial=1,
        help_text=_("Give all recordings of one person the same number."),
    )
    text = forms.TypedChoiceField(label=_("What was read"), coerce=int)
    audio = _FilesField(
        label=_("Recording"),
        widget=_FilesInput({"accept": AUDIO_ACCEPT}),
        help_text=_("For a set of the test, choose a file for each sentence, named in order."),
    )
    agreed = forms.BooleanField(label=_("The speaker agrees to be heard by the raters"))

    def __init__(self, round: Round, data: Any, files: Any) -> None:
        super().__init__(data, files or None)
        self.round, self.texts = round, list_item_texts(round)
        field: Any = self.fields["text"]
        field.choices = list(
            enumerate(Truncator(" ".join(texts)).chars(90) for texts in self.texts)
        )

    def clean(self) -> None:
        if self.errors:
            return
        texts, files = self.texts[self.cleaned_data["text"]], self.cleaned_data["audio"]
        if self.round.items.count() >= MAX_ITEMS:
            raise forms.ValidationError(_TOO_MANY_ITEMS_MESSAGE % {"limit": MAX_ITEMS})
        if len(files) != len(texts):
            message = _("Choose as many files as there are sentences: %(number)s.")
            raise forms.ValidationError({"audio": message % {"number": len(texts)}})
        self.scored_clips = [
            self._score_upload(text, file) for text, file in zip(texts, files, strict=True)
        ]

    def _score_upload(self, text: str, file: File) -> tuple[str, File, ResultDict]:
        """Score `file` as a reading of `text`, and return (`text`, WAV file, result).

        Raises ValidationError if the recording cannot be scored.
        """
        language = self.round.classroom.language
        score_recording = partial(score_file, regression=get_active_regression(language))
        try:
            wav = convert_to_wav(file)
            words = pronounce(text, language)
            result = general_executor.submit(
                score_recording, rewind_file(wav), words, language, "native"
            ).result()
        except InputError as error:
            raise forms.ValidationError(
                {"audio": f"{file.name}: {translate_input_error(error)}"}
            ) from error
        if result.status != "scored":
            message = _("In %(file)s, Hardop did not hear “%(text)s”.")
            params = {"file": file.name, "text": Truncator(text).chars(90)}
            raise forms.ValidationError({"audio": message % params})
        return text, wav, result.to_dict()


class ScoresForm(forms.Form):
    """A rater's scores for one task, with a radio group for each scale that the task asks for."""

    def __init__(self, task: Task, data: Any) -> None:
        super().__init__(data, initial=task.scores)
        part: Any = task.part
        for scale in PARTS[part]:
            low, high = SCALE_RANGES[scale]
            format_spec = "+d" if low < 0 else "d"
            self.fields[scale] = forms.TypedChoiceField(
                label=SCALE_LABELS[scale],
                choices=[
                    (score, format(score, format_spec) if score else "0")
                    for score in range(low, high + 1)
                ],
                coerce=int,
                widget=forms.RadioSelect,
                error_messages={"required": _("Choose a score.")},
            )
