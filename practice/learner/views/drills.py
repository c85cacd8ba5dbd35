"""Views of drills: minimal pairs, which are two words that differ in one phone."""

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from practice.content import load_content
from practice.prompts.models import Kind
from practice.prompts.queries import find_drill, get_library_prompts
from scoring.assessment.contrast_records import load_contrast_record


@login_not_required
@require_safe
def list_drills(request: HttpRequest, language: str) -> HttpResponse:
    """Render the drills of `language`. Those for listening only, without scoring, come last."""
    drills = [
        (drill, load_contrast_record(language, drill.phones))
        for drill in load_content(language).drills
    ]
    drills.sort(key=lambda entry: entry[1].feedback_mode == "listening")
    return render(request, "learner/drills/list.html", {"language": language, "drills": drills})


@login_not_required
@require_safe
def show_pair(request: HttpRequest, language: str, slug: str, number: int = 1) -> HttpResponse:
    """Render the recorders for pair `number` (1-based) of the drill `slug`."""
    drill = find_drill(language, slug)
    if not drill or not 1 <= number <= len(drill.pairs):
        raise Http404
    pair = drill.pairs[number - 1]
    prompts = get_library_prompts(language, Kind.DRILL).filter(
        drill=slug, text__in=pair, other_word__in=pair
    )
    context = {
        "language": language,
        "drill": drill,
        "record": load_contrast_record(language, drill.phones),
        "number": number,
        "next_number": number + 1 if number < len(drill.pairs) else None,
        "words": list(zip(prompts, drill.phones, strict=False)),
    }
    return render(request, "learner/drills/pair.html", context)
