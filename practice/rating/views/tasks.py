"""A rater's views, and the view where a learner gives or withdraws consent."""

from typing import Any

from asgiref.sync import sync_to_async
from django.contrib import messages
from django.db.models.fields.files import FieldFile
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_safe

from practice.accounts.access import get_authenticated_user
from practice.core.http import get_post_data
from practice.core.playback import serve_recording
from practice.rating import queries, services
from practice.rating.access import get_rater_or_404
from practice.rating.forms import ScoresForm
from practice.rating.items import get_rater_tasks


@require_safe
def show_rater_home(request: HttpRequest, round_id: int) -> HttpResponse:
    rater = get_rater_or_404(request, round_id)
    context: dict[str, Any] = {"round": rater.round, "parts": queries.get_rater_progress(rater)}
    if rater.round.accepts_ratings:
        context |= {
            "next_task": queries.get_next_task(rater),
            "previous_task": queries.get_last_rated_task(rater),
        }
    return render(request, "rating/rater_home.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def rate_task(request: HttpRequest, round_id: int, position: int) -> HttpResponse:
    """Show or save the task at `position`, which must be the next or the last rated one."""
    rater = get_rater_or_404(request, round_id)
    previous_task = queries.get_last_rated_task(rater)
    editable_tasks = {
        candidate.position: candidate
        for candidate in (previous_task, queries.get_next_task(rater))
        if candidate
    }
    task = editable_tasks.get(position)
    if not task or not rater.round.accepts_ratings:
        if request.method == "POST":
            messages.warning(request, _("That recording can no longer be rated."))
        return redirect("rating:work", round_id)
    form = ScoresForm(task, get_post_data(request))
    if form.is_valid():
        services.save_rating(rater, position, form.cleaned_data)
        next_task = queries.get_next_task(rater)
        # Continue with the next task only within the same part of the round (overall or specific
        # scales). Between parts, the rater returns to their home page for a break.
        if next_task and next_task.part == task.part:
            return redirect("rating:task", round_id, next_task.position)
        return redirect("rating:work", round_id)
    progress = queries.get_rater_progress(rater)[task.part]
    context = {
        "round": rater.round,
        "position": position,
        "is_anchor": task.anchor,
        "texts": task.item.clips.values_list("text", flat=True),
        "form": form,
        "number": progress.done + (task != previous_task),
        "total": progress.total,
        "previous_task": previous_task if previous_task != task else None,
    }
    return render(request, "rating/task.html", context)


@require_safe
async def serve_clip(
    request: HttpRequest, round_id: int, position: int, number: int
) -> HttpResponseBase:
    """Serve clip `number` (from 1) of the rater's task at `position`."""

    def get_recording() -> FieldFile:
        rater = get_rater_or_404(request, round_id)
        task = get_object_or_404(get_rater_tasks(rater), position=position)
        clip = dict(enumerate(task.item.clips.all(), 1)).get(number)
        if not clip or not rater.round.accepts_ratings:
            raise Http404
        return clip.take.recording if clip.take else clip.upload

    response = await serve_recording(request, await sync_to_async(get_recording)())
    # Remove Last-Modified and ETag, which would tell the rater the recording's date and that the
    # same recording was already presented in another task.
    del response["Last-Modified"], response["ETag"]
    return response


@require_http_methods(["GET", "HEAD", "POST"])
def edit_consent(request: HttpRequest, class_id: int) -> HttpResponse:
    membership = get_object_or_404(get_authenticated_user(request).memberships, classroom=class_id)
    if request.method == "POST":
        services.set_consent(membership, "agreed" in request.POST)
        messages.success(request, _("Your choice has been saved."))
        return redirect("homework:list")
    context = {"classroom": membership.classroom, "agreed": hasattr(membership, "consent")}
    return render(request, "rating/consent.html", context)
