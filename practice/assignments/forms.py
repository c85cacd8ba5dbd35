"""Forms for assignments, prompt selection and a classroom's own texts."""

import re
from hashlib import sha256
from typing import Any, Self

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS
from django.utils.translation import gettext_lazy as _

from practice.assignments.models import MAX_ITEMS, Assignment
from practice.assignments.queries import get_prompt_choices
from practice.classes.models import Classroom
from practice.core.input_errors import translate_input_error
from practice.prompts.models import Kind, Prompt
from practice.prompts.services import join_phones
from scoring.errors import InputError
from scoring.limits import MAX_TEXT_CHARACTERS
from scoring.text import pronounce

MAX_CLASS_TEXTS = 500
_TOO_MANY_ITEMS_MESSAGE = _("Choose at most %(limit)s texts and words at a time.")
_VERSIONED_FIELDS = ("title", "due", "target", "learners")


class PromptPickerForm(forms.Form):
    """Lets a teacher select the prompts of an assignment. `items` cleans to a list of prompts."""

    items = forms.MultipleChoiceField(
        error_messages={
            "required": _("Choose at least one text."),
            "invalid_choice": _("Text %(value)s is gone, or is for another language or class."),
        }
    )

    def __init__(self, classroom: Classroom, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._groups = get_prompt_choices(classroom)
        self._choices = {c.key: c for group in self._groups.values() for c in group}
        field: Any = self.fields["items"]
        field.choices = [(key, key) for key in self._choices]

    @classmethod
    def from_prompt_ids(cls, classroom: Classroom, prompt_ids: list[int]) -> Self:
        """Return a form in which the choices that contain `prompt_ids` are selected."""
        form = cls(classroom, {})
        keys = {p.pk: key for key, choice in form._choices.items() for p in choice.prompts}
        form.data = {"items": [keys.get(pk, pk) for pk in prompt_ids]}
        return form

    def clean_items(self) -> list[Prompt]:
        keys = set(self.cleaned_data["items"])
        prompts = [p for key, c in self._choices.items() if key in keys for p in c.prompts]
        if len(prompts) > MAX_ITEMS:
            raise forms.ValidationError(_TOO_MANY_ITEMS_MESSAGE, params={"limit": MAX_ITEMS})
        return prompts

    def get_groups(self) -> list[dict[str, Any]]:
        """Return each group of selectable prompts: its heading, choices and selected keys."""
        selected_keys = set(self["items"].value() or ())
        return [
            {
                "name": name,
                "choices": choices,
                "selected_keys": selected_keys & {c.key for c in choices},
            }
            for name, choices in self._groups.items()
        ]


class AssignmentForm(forms.ModelForm):
    learners: forms.Field = forms.ModelMultipleChoiceField(
        None,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"invalid_choice": _("A learner that you chose is not in this class.")},
    )

    class Meta:
        model = Assignment
        fields = ["title", "due", "target", "learners"]
        widgets = {
            "due": forms.DateInput({"type": "date"}, format="%Y-%m-%d"),
            "target": forms.NumberInput({"min": 1, "max": 10, "step": 0.1}),
        }
        help_texts = {
            "target": _(
                "From 1 to 10. Without a target, reading a text is enough. "
                "Word pairs and the test only need to be read."
            )
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        field: Any = self.fields["learners"]
        field.queryset = self.instance.classroom.learners
        field.label_from_instance = lambda learner: learner.get_full_name()


class EditAssignmentForm(AssignmentForm):
    """Edits an assignment, and is invalid if the assignment changed after the page was rendered.

    An assignment for selected learners is extended to the whole class only if `everyone` is
    checked. An empty `learners` does not imply that, because the form has no checkbox for a learner
    who has left the class. Those `former_learners` stay in the cleaned `learners`, so they get the
    assignment back if they rejoin.
    """

    everyone = forms.BooleanField(label=_("Give it to the whole class"), required=False)
    # Detects concurrent edits: holds a hash of each field in `_VERSIONED_FIELDS`, as it was stored
    # when the page was rendered.
    version = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        assigned, members = self.instance.learners, self.instance.classroom.learners
        self.former_learners = list(assigned.exclude(pk__in=members.values("pk")))
        self.current_learners = list(members.filter(assignments=self.instance))
        self._stored_values = {name: getattr(self.instance, name) for name in _VERSIONED_FIELDS}
        self._stored_values["learners"] = self.current_learners
        self.initial["version"] = _compute_version(self._stored_values)

    @property
    def has_conflict(self) -> bool:
        return self.has_error(NON_FIELD_ERRORS, "conflict")

    def clean(self) -> dict[str, Any]:
        cleaned = self.cleaned_data
        if "learners" not in cleaned:
            return cleaned
        if cleaned["everyone"]:
            cleaned["learners"] = []
        is_stale = not self.errors and cleaned["version"] != self.initial["version"]
        # Report a conflict if the assignment changed after the page was rendered, unless the
        # submitted values equal the stored ones, as they do when a request is sent twice.
        if is_stale and _compute_version(cleaned) != self.initial["version"]:
            raise forms.ValidationError(_("Your changes have not been saved yet."), "conflict")
        if self.instance.everyone:
            cleaned["everyone"] = not cleaned["learners"]
        elif self.current_learners and not (cleaned["learners"] or cleaned["everyone"]):
            self.add_error("learners", _("Tick at least one learner, or the whole class."))
            return cleaned
        cleaned["learners"] = [*cleaned["learners"], *self.former_learners]
        return cleaned

    def merge_values(self) -> dict[str, Any]:
        """Return the submitted values, with the stored value for each field that was not edited."""
        merged = dict(self.cleaned_data)
        rendered_digests = merged.pop("version").split()
        for name in _VERSIONED_FIELDS:
            if _hash_field(name, merged[name]) in rendered_digests:
                merged[name] = self._stored_values[name]
        return merged


class ClassTextForm(forms.Form):
    """Converts pasted text to prompts for `classroom`.

    After validation, `prompts` holds the new, unsaved prompts, and `existing_prompts` those that
    the classroom already has.
    """

    text = forms.CharField(
        label=_("Type or paste a text"),
        max_length=MAX_TEXT_CHARACTERS,
        widget=forms.Textarea({"rows": 4}),
    )
    split = forms.BooleanField(
        label=_("Make each sentence or line a text of its own"), required=False, initial=True
    )

    def __init__(self, classroom: Classroom, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._classroom = classroom
        self.prompts: list[Prompt] = []
        self.existing_prompts: list[Prompt] = []

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        text = self.cleaned_data["text"]
        parts = _split_sentences(text) if self.cleaned_data["split"] else [text]
        prompt_by_text = {
            prompt.text: prompt for prompt in self._classroom.texts.filter(removed=False)
        }
        unique_texts = dict.fromkeys(" ".join(part.split()) for part in parts)
        new_texts = [text for text in unique_texts if text not in prompt_by_text]
        self.existing_prompts = [
            prompt_by_text[text] for text in unique_texts if text in prompt_by_text
        ]
        if len(prompt_by_text) + len(new_texts) > MAX_CLASS_TEXTS:
            message = _("You have %(limit)s texts, and more do not fit. Delete one first.")
            raise forms.ValidationError(message, params={"limit": MAX_CLASS_TEXTS})
        try:
            self.prompts = [self._build_prompt(part) for part in new_texts]
        except InputError as error:
            self.add_error("text", translate_input_error(error))
        return self.cleaned_data

    def _build_prompt(self, text: str) -> Prompt:
        language = self._classroom.language
        words = pronounce(text, language)
        return Prompt(
            classroom=self._classroom,
            kind=Kind.CLASS,
            language=language,
            text=text,
            phones=join_phones(words),
            has_guesses=any(word.guessed for word in words),
        )


def _compute_version(values: dict[str, Any]) -> str:
    return " ".join(_hash_field(name, values[name]) for name in _VERSIONED_FIELDS)


def _hash_field(name: str, value: Any) -> str:
    if name == "learners":
        value = sorted(learner.pk for learner in value)
    return sha256(repr((name, value)).encode()).hexdigest()[:16]


def _split_sentences(text: str) -> list[str]:
    parts: list[str] = []
    for line in text.splitlines():
        pieces = [""]
        for piece in re.split(r"(?<=[.!?])\s+|(?<=[.!?][\"”’])\s+", line):
            if piece[:1].islower() or _has_trailing_abbreviation(pieces[-1]):
                pieces[-1] += f" {piece}"
            else:
                pieces.append(piece)
        parts += [piece for piece in pieces if any(map(str.isalnum, piece))]
    return parts or [text]


def _has_trailing_abbreviation(text: str) -> bool:
    """Return whether `text` ends in an initial, a list number or an abbreviation such as "Mr."."""
    pattern = r"(^\s*\d+|\b(?-i:[A-Z])|\b(mr|mrs|ms|dr|st|dhr|mevr|mw|prof|bijv|nr))\.$"
    return bool(re.search(pattern, text[-12:], re.IGNORECASE))
