"""Views that list, show, play and delete the user's own stored takes."""

from asgiref.sync import sync_to_async
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_safe
from django.views.generic import ListView

from practice.accounts.access import get_authenticated_user
from practice.assignments.models import Assignment
from practice.core.playback import serve_recording
from practice.prompts.models import Prompt
from practice.takes.feedback import build_feedback_context
from practice.takes.models import Take
from practice.takes.services import delete_take


class AttemptListView(ListView):
    paginate_by = 25
    template_name = "takes/attempts.html"

    def get_queryset(self) -> QuerySet[Take]:
        takes = get_authenticated_user(self.request).takes.prefetch_related("review")
        return takes.defer("result").order_by("-created", "-pk")


@require_safe
def show_attempt(request: HttpRequest, pk: int) -> HttpResponse:
    take = _get_own_take(request, pk)
    if (review := take.teacher_review) and review.unread:
        review.unread = False
        review.save(update_fields=["unread"])
    available_prompts = Prompt.objects.visible_to(take.learner).filter(removed=False, takes=take)
    context = {
        "is_assigned": Assignment.objects.assigned_to(take.learner).filter(takes=take).exists(),
        "is_prompt_available": available_prompts.exists(),
    }
    return render(request, "takes/attempt.html", build_feedback_context(take) | context)


@require_safe
async def serve_attempt_recording(request: HttpRequest, pk: int) -> HttpResponseBase:
    take = await sync_to_async(_get_own_take)(request, pk)
    return await serve_recording(request, take.recording)


@require_http_methods(["GET", "POST"])
def delete_attempt(request: HttpRequest, pk: int) -> HttpResponse:
    take = _get_own_take(request, pk)
    if request.method == "GET":
        return render(request, "takes/delete.html", {"take": take})
    delete_take(take)
    messages.success(request, _("The attempt and its recording have been deleted."))
    return redirect("takes:attempts")


def _get_own_take(request: HttpRequest, pk: int) -> Take:
    return get_object_or_404(get_authenticated_user(request).takes, pk=pk)
