"""Parses client messages and builds a `Take` from their fields. See docs/websocket.md."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib.auth.models import AnonymousUser
from django.utils import timezone
from django.utils.translation import gettext as _

from practice.accounts.models import School, User
from practice.assignments.models import Assignment
from practice.core.errors import RequestError
from practice.core.wav import BYTES_PER_SAMPLE
from practice.languages import language_choices
from practice.prompts.models import Kind, Prompt
from practice.prompts.pronunciations import apply_correction, get_word_key
from practice.takes.models import Take
from practice.takes.results import list_retried_substitutions
from scoring.text import pronounce

MAX_PHONES_CHARACTERS = 200
# The length of the column `Take.other_word`.
MAX_FLAGGED_CHARACTERS = 60


@dataclass(frozen=True)
class StartMessage:
    fields: Mapping[str, str]
    sample_rate: int


@dataclass(frozen=True)
class AudioMessage:
    pcm: bytes


@dataclass(frozen=True)
class StopMessage:
    pass


def parse_message(
    text: str | None, binary: bytes | None
) -> StartMessage | AudioMessage | StopMessage:
    """Parse a text or binary WebSocket message. Raises RequestError with `bad_message`."""
    if text is None:
        if not binary or len(binary) % BYTES_PER_SAMPLE:
            raise RequestError("bad_message", "An audio message holds one or more 16-bit samples.")
        return AudioMessage(binary)
    try:
        match json.loads(text):
            case {"type": "stop"}:
                return StopMessage()
            # `isinstance(rate, int)` would also accept a JSON boolean.
            case {"type": "start", "sample_rate": rate, **fields} if type(rate) is int:
                # Raises ValueError for a lone surrogate, which JSON allows and databases reject.
                json.dumps(fields, ensure_ascii=False).encode()
                items = ((key, value) for key, value in fields.items() if value is not None)
                return StartMessage({str(key): str(value) for key, value in items}, rate)
    except ValueError, RecursionError:
        pass
    raise RequestError(
        "bad_message", "Expected a start message with a sample rate, or a stop message."
    )


class _TakeForm(forms.Form):
    id = forms.UUIDField()
    prompt = forms.IntegerField(required=False)
    language = forms.ChoiceField(choices=language_choices, required=False)
    text = forms.CharField(required=False)
    sitting = forms.UUIDField(required=False)
    assignment = forms.IntegerField(required=False)
    within = forms.IntegerField(required=False)
    phones = forms.CharField(required=False, max_length=MAX_PHONES_CHARACTERS)
    flagged = forms.CharField(required=False, max_length=MAX_FLAGGED_CHARACTERS)


def build_take(fields: Mapping[str, Any], user: User | AnonymousUser) -> Take:
    """Return an unsaved take from the fields of a start message or a posted form.

    Raises RequestError for invalid fields, and InputError for a text that cannot be pronounced.
    """
    form = _TakeForm(fields)
    data = form.cleaned_data if form.is_valid() else {}
    visible_prompts = Prompt.objects.visible_to(user)
    if data.get("prompt") is not None:
        # `removed` prompts are accepted, because the page may have been opened before the removal.
        prompt = visible_prompts.filter(pk=data["prompt"]).first()
        if prompt is None:
            raise _build_unknown_prompt_error()
    elif data.get("language"):
        prompt = Prompt(language=data["language"], text=data["text"])
        if data["phones"]:
            prompt.corrections = _build_word_correction(prompt, data["phones"])
        elif data["within"]:
            parent_prompts = visible_prompts.filter(pk=data["within"], language=prompt.language)
            if parent_prompt := parent_prompts.first():
                prompt.corrections = parent_prompt.corrections
    else:
        raise RequestError("bad_message", "Expected a UUID, and a prompt or a language and a text.")
    is_word = len(pronounce(prompt.text, prompt.language)) == 1
    kind = Take.Kind.DRILL if prompt.drill else Take.Kind.WORD if is_word else Take.Kind.READING
    take = Take(
        learner_id=user.pk,
        client_id=data["id"],
        kind=kind,
        prompt=prompt if prompt.pk else None,
        language=prompt.language,
        text=prompt.text,
        corrections=prompt.corrections,
        drill=prompt.drill,
        other_word=prompt.other_word,
        sitting=data["sitting"] if prompt.kind == Kind.TEST else None,
    )
    if data["flagged"] and take.prompt is None:
        if not is_word:
            raise RequestError("bad_message", "Expected a text of one word with `flagged`.")
        take.other_word = data["flagged"]
        list_retried_substitutions(take)
    if isinstance(user, User):
        take.day = timezone.localdate(timezone=School.get_current().zone)
        _link_assignment(take, user, data["assignment"])
    return take


def recheck_access(take: Take, learner: User) -> None:
    """Repeat the access checks, since `learner` may have left the classroom while recording.

    Raises RequestError if the prompt is no longer visible, and unlinks a closed assignment.
    """
    prompt, assignment = take.prompt, take.assignment
    is_private = prompt and (prompt.owner_id or prompt.classroom_id)
    if prompt and is_private and not Prompt.objects.visible_to(learner).contains(prompt):
        raise _build_unknown_prompt_error()
    if assignment and not Assignment.objects.assigned_to(learner).filter(pk=assignment.pk).exists():
        take.assignment = take.classroom_id = None


def _build_word_correction(prompt: Prompt, phones: str) -> dict[str, str]:
    """Return corrections that assign `phones` to the only word of `prompt`.

    Raises RequestError if `prompt` has several words, and InputError for an unknown phone.
    """
    word, *other_words = pronounce(prompt.text, prompt.language)
    if other_words:
        raise RequestError("bad_message", "Expected a text of one word with `phones`.")
    apply_correction(word, phones, prompt.language)
    return {get_word_key(word.text): phones}


def _build_unknown_prompt_error() -> RequestError:
    return RequestError("unknown_prompt", _("This text no longer exists."), 404)


def _link_assignment(take: Take, learner: User, assignment_id: int | None) -> None:
    """Submit `take` to the matching open assignment. Without one it stays private practice."""
    if take.prompt is None or not (take.sitting or assignment_id):
        return
    assignments = Assignment.objects.assigned_to(learner).filter(items__prompt=take.prompt)
    lookup = {"sitting": take.sitting} if take.sitting else {"pk": assignment_id}
    if assignment := assignments.filter(**lookup).first():
        take.assignment, take.classroom_id = assignment, assignment.classroom_id
