"""Teacher views for a prompt's pronunciation corrections and model recording."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme, urlencode
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from practice.accounts.access import get_authenticated_user
from practice.accounts.idempotency import idempotent
from practice.content import load_content
from practice.core.http import get_post_data, parse_ids, render_confirmation
from practice.prompts.forms import CorrectionForm, ModelRecordingForm
from practice.prompts.models import Kind, Prompt
from practice.prompts.pronunciations import (
    format_pronunciation,
    get_word_key,
    pronounce_with_corrections,
)
from practice.prompts.services import correct_word, set_model_recording
from scoring.text import pronounce


@require_http_methods(["GET", "HEAD", "POST"])
def edit_pronunciation(request: HttpRequest, pk: int) -> HttpResponse:
    """Edit the word at index `?word=`, by default the first with a guessed pronunciation."""
    prompt = _get_editable_prompt(request, pk)
    if prompt.kind == Kind.DRILL:
        raise Http404
    words = pronounce_with_corrections(prompt.text, prompt.language, prompt.corrections)
    guessed_indices = [word_index for word_index, word in enumerate(words) if word.guessed]
    word_index = next(
        (index for index in parse_ids(request.GET, "word") + guessed_indices if index < len(words)),
        None,
    )
    return_url = _get_return_url(request)
    context: dict[str, Any] = {
        "prompt": prompt,
        "language": prompt.language,
        "words": [(word, get_word_key(word.text) in prompt.corrections) for word in words],
        "guessed_word_count": len({get_word_key(words[index].text) for index in guessed_indices}),
        "return_url": return_url,
    }
    if word_index is not None:
        word = pronounce(prompt.text, prompt.language)[word_index]
        key = get_word_key(word.text)
        default_phones = format_pronunciation(word.pronunciations[0], prompt.language)
        if request.method != "POST" and "undo" in request.GET and key in prompt.corrections:
            query = urlencode({"word": str(word_index), "back": return_url})
            return render_confirmation(
                request,
                question=_("Remove this correction?"),
                subject=f"{key}: {prompt.corrections[key]}",
                consequence=_(
                    "New attempts are scored against Hardop’s own pronunciation of this word. "
                    "Earlier attempts keep their scores."
                ),
                button_label=_("Remove"),
                cancel_url=f"{request.path}?{query}",
                button_name="undo",
            )
        initial = {"phones": prompt.corrections.get(key, default_phones)}
        form = CorrectionForm(word, prompt.language, get_post_data(request), initial=initial)
        if (undo := "undo" in request.POST) or form.is_valid():
            correct_word(prompt, key, None if undo else form.cleaned_data["phones"])
            messages.success(request, _("Your choice has been saved."))
            return redirect(f"{request.path}?{urlencode({'back': return_url})}")
        context |= {
            "form": form,
            "word_index": word_index,
            "word": key,
            "is_corrected": key in prompt.corrections,
            "sounds": load_content(prompt.language).sounds.values(),
        }
    return render(request, "prompts/pronunciation.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
@idempotent
def upload_model_recording(request: HttpRequest, pk: int) -> HttpResponse:
    """Store a teacher's example recording of a prompt. `?then=` lists the next prompts' IDs."""
    prompt, return_url = _get_editable_prompt(request, pk), _get_return_url(request)
    next_url = return_url if "back" in request.GET else None
    if remaining_ids := parse_ids(request.GET, "then"):
        next_url = build_recording_queue_url(remaining_ids, return_url)
    form = ModelRecordingForm(get_post_data(request), request.FILES or None)
    if form.is_valid():
        set_model_recording(prompt, form.cleaned_data["audio"])
        messages.success(request, _("Learners now hear this recording."))
        return redirect(next_url or request.path)
    context = {
        "prompt": prompt,
        "form": form,
        "return_url": return_url,
        "next_url": next_url,
        "remaining_count": len(remaining_ids),
    }
    return render(request, "prompts/record_model.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def remove_model_recording(request: HttpRequest, pk: int) -> HttpResponse:
    prompt = _get_editable_prompt(request, pk)
    recorder_url = reverse("prompts:record-model", args=[pk], query=request.GET)
    if request.method != "POST":
        return render_confirmation(
            request,
            question=_("Remove this model recording?"),
            subject=prompt.title or prompt.text,
            consequence=_(
                "The recording is deleted for good. Everybody who presses Listen at this "
                "text hears their device’s voice again."
            ),
            button_label=_("Remove"),
            cancel_url=recorder_url,
        )
    set_model_recording(prompt, None)
    messages.success(request, _("The recording has been removed."))
    return redirect(recorder_url)


def build_recording_queue_url(prompt_ids: list[int], return_url: str) -> str:
    """Return the URL at which a teacher records an example of each of `prompt_ids` in turn.

    After the last prompt, the page redirects to `return_url`.
    """
    first_id, *remaining_ids = prompt_ids
    return reverse(
        "prompts:record-model", args=[first_id], query={"then": remaining_ids, "back": return_url}
    )


def _get_editable_prompt(request: HttpRequest, pk: int) -> Prompt:
    return get_object_or_404(Prompt.objects.editable_by(get_authenticated_user(request)), pk=pk)


def _get_return_url(request: HttpRequest) -> str:
    """Return `?back=` if it is a safe local path, or else the user's default list page."""
    return_url = request.GET.get("back", "")
    if (
        return_url.startswith("/")
        and return_url.isprintable()
        and url_has_allowed_host_and_scheme(return_url, None)
    ):
        return return_url
    return reverse(
        "prompts:manage" if get_authenticated_user(request).is_superuser else "classes:list"
    )
