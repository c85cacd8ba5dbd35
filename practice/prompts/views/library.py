"""Public views for browsing the prompt library and for phone descriptions."""

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import aget_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from practice.content import LEVELS, load_content
from practice.core.playback import serve_recording
from practice.prompts import queries
from practice.prompts.models import Kind, Prompt

_MAX_EXAMPLE_SENTENCES = 5


@login_not_required
@require_safe
def list_sentences(request: HttpRequest, language: str) -> HttpResponse:
    level = request.GET.get("level", LEVELS[0])
    if level not in LEVELS:
        raise Http404
    context = {
        "language": language,
        "levels": LEVELS,
        "level": level,
        "topics": queries.group_by_topic(
            queries.get_library_prompts(language, Kind.SENTENCE).filter(level=level)
        ),
        "already_read": _get_attempted_ids(request),
    }
    return render(request, "prompts/sentences.html", context)


@login_not_required
@require_safe
def list_passages(request: HttpRequest, language: str) -> HttpResponse:
    context = {
        "language": language,
        "passages": queries.get_ordered_prompts(language, Kind.PASSAGE),
        "already_read": _get_attempted_ids(request),
    }
    return render(request, "prompts/passages.html", context)


@login_not_required
@require_safe
def show_sound(request: HttpRequest, language: str, phone: str) -> HttpResponse:
    if not (phone_info := load_content(language).sounds.get(phone)):
        raise Http404
    example_sentences = queries.rank_prompts_by_phone(
        phone, queries.get_library_prompts(language, Kind.SENTENCE)
    )
    context = {
        "language": language,
        "sound": phone_info,
        "drills": queries.find_drills_for_phone(language, phone),
        "sentences": example_sentences[:_MAX_EXAMPLE_SENTENCES],
        "already_read": _get_attempted_ids(request),
    }
    return render(request, "prompts/sound.html", context)


@login_not_required
@never_cache
@require_safe
async def serve_model_recording(request: HttpRequest, pk: int) -> HttpResponseBase:
    user = await request.auser()
    prompt = await aget_object_or_404(Prompt.objects.visible_to(user).in_use_by(user), pk=pk)
    return await serve_recording(request, prompt.model_recording)


def _get_attempted_ids(request: HttpRequest) -> set[int]:
    return (
        queries.get_attempted_prompt_ids(request.user) if request.user.is_authenticated else set()
    )
