"""Views of the home page, the progress page and the redirect to the next suggested prompt."""

from itertools import islice
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from practice.accounts.access import get_authenticated_user
from practice.accounts.models import User
from practice.learner.queries import get_unread_reviews, list_assignment_progress
from practice.learner.sound_map import build_sound_map, rank_weak_sounds
from practice.learner.suggestions import Suggestion, generate_suggestions
from practice.learner.trends import compute_trends, get_measured_takes
from practice.prompts.models import Kind
from practice.prompts.queries import find_drills_for_phone, get_library_prompts
from practice.takes.models import Take
from scoring.language import list_language_codes, load_language

_MAX_LIST_LENGTH = 3


@login_not_required
@require_safe
def show_home(request: HttpRequest) -> HttpResponse:
    """Render one suggested prompt per language, and a learner's due work and unread reviews."""
    suggestions, last_language = [], _get_last_practice_language(request)
    for language in sorted(list_language_codes(), key=lambda code: code != last_language):
        if request.user.is_authenticated:
            suggestions += _get_top_suggestions(request.user, language, 1)
        else:
            sentences = get_library_prompts(language, Kind.SENTENCE)
            suggestions += [Suggestion(prompt, "new") for prompt in sentences[:1]]
    context: dict[str, Any] = {"suggestions": suggestions}
    if request.user.is_authenticated:
        all_progress = list_assignment_progress(request.user)
        due = [progress for progress in all_progress if not progress.finished]
        context["due"] = due[:_MAX_LIST_LENGTH]
        context["reviews"] = get_unread_reviews(request.user)[:_MAX_LIST_LENGTH]
    return render(request, "learner/progress/home.html", context)


@require_safe
def redirect_to_progress(request: HttpRequest) -> HttpResponse:
    """Redirect to the progress page of the language that the user practised last."""
    return redirect("progress:progress", _get_last_practice_language(request))


@require_safe
def show_progress(request: HttpRequest, language: str) -> HttpResponse:
    """Render the learner's suggestions, trends, first and latest take, and sound map."""
    learner = get_authenticated_user(request)
    sound_map, vowels = build_sound_map(learner, language), load_language(language).vowels
    weak_sounds = rank_weak_sounds(sound_map)
    suggestions = generate_suggestions(learner, language, weak_sounds)
    drills = (
        drill for sound in weak_sounds for drill in find_drills_for_phone(language, sound.phone)
    )
    takes = get_measured_takes(learner, language).defer("result")
    context = {
        "language": language,
        "suggestions": list(islice(suggestions, _MAX_LIST_LENGTH)),
        "drill": next(drills, None),
        "trends": compute_trends(takes),
        "first_take": takes.order_by("day", "pk").first(),
        "latest_take": takes.order_by("-day", "-pk").first(),
        "vowels": [entry for entry in sound_map if entry.sound.phone in vowels],
        "consonants": [entry for entry in sound_map if entry.sound.phone not in vowels],
    }
    return render(request, "learner/progress/progress.html", context)


@require_safe
def redirect_to_suggestion(request: HttpRequest, language: str) -> HttpResponse:
    """Redirect to the top suggested prompt other than the one whose ID is in `?after=`."""
    for suggestion in _get_top_suggestions(get_authenticated_user(request), language, 2):
        # Exclude the prompt in `?after=`, which the learner has just left: if they did not record
        # it, it is still the top suggestion.
        if str(suggestion.prompt.pk) != request.GET.get("after"):
            return redirect(f"{suggestion.prompt.get_absolute_url()}?suggested=1")
    return redirect("prompts:sentences", language)


def _get_top_suggestions(learner: User, language: str, count: int) -> list[Suggestion]:
    weak_sounds = rank_weak_sounds(build_sound_map(learner, language))
    return list(islice(generate_suggestions(learner, language, weak_sounds), count))


def _get_last_practice_language(request: HttpRequest) -> str:
    user = request.user
    takes = user.takes.order_by("-created") if user.is_authenticated else Take.objects.none()
    return takes.values_list("language", flat=True).first() or settings.MAIN_PRACTICE_LANGUAGE
