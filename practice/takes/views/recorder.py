"""Views for recording a prompt or an own text, and the endpoint for posted takes."""

from asgiref.sync import sync_to_async
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from practice.accounts.access import get_authenticated_user
from practice.accounts.idempotency import idempotent
from practice.core.error_handlers import build_error_response, convert_errors
from practice.core.errors import RequestError
from practice.core.http import get_post_data, render_confirmation
from practice.prompts import services as prompt_services
from practice.prompts.forms import OwnTextForm
from practice.prompts.models import Kind, Prompt
from practice.prompts.queries import get_next_prompt
from practice.storage.database import release_connection
from practice.takes.executors import run_in_io_thread
from practice.takes.feedback import build_result_message
from practice.takes.protocol import build_take
from practice.takes.senders import check_sender
from practice.takes.services import submit_file
from practice.throttling.clients import get_client_address


@login_not_required
@require_safe
def show_prompt(request: HttpRequest, pk: int) -> HttpResponse:
    prompt = get_object_or_404(Prompt.objects.visible_to(request.user), pk=pk, removed=False)
    if prompt.kind == Kind.DRILL:
        return redirect("drills:drill", prompt.language, prompt.drill)
    if prompt.kind == Kind.TEST:
        return redirect("assessment:introduction", prompt.language)
    context = {"prompt": prompt, "next_prompt": get_next_prompt(prompt)}
    return render(request, "takes/read.html", context)


@login_not_required
@require_http_methods(["GET", "HEAD", "POST"])
@idempotent
def create_own_text(request: HttpRequest, language: str) -> HttpResponse:
    owner = request.user if request.user.is_authenticated else None
    prompt = Prompt(language=language, kind=Kind.OWN, owner=owner)
    form = OwnTextForm(get_post_data(request), instance=prompt)
    if form.is_valid():
        if not owner:
            return render(request, "takes/read.html", {"prompt": prompt})
        return redirect(form.find_duplicate() or form.save())
    texts = owner.own_texts.filter(language=language).order_by("-pk") if owner else []
    context = {"language": language, "form": form, "texts": texts}
    return render(request, "takes/own_text.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
@idempotent
def delete_own_text(request: HttpRequest, pk: int) -> HttpResponse:
    prompt = get_object_or_404(get_authenticated_user(request).own_texts, pk=pk)
    if request.method != "POST":
        return render_confirmation(
            request,
            question=_("Delete this text?"),
            subject=prompt.text,
            consequence=_("The text leaves your list for good. Your attempts at it stay."),
            button_label=_("Delete"),
            cancel_url=reverse("takes:own-text", args=[prompt.language]),
        )
    prompt_services.delete_own_text(prompt)
    messages.success(request, _("The text has been deleted. Your attempts at it are still there."))
    return redirect("takes:own-text", prompt.language)


@login_not_required
@require_safe
def show_microphone_check(request: HttpRequest) -> HttpResponse:
    return render(request, "takes/microphone.html")


@login_not_required
@require_POST
async def post_take(request: HttpRequest) -> HttpResponse:
    """Store and score an uploaded file, or a recording whose WebSocket connection failed."""
    try:
        with convert_errors():
            user = await request.auser()
            # Release the database connection, so that uploads that wait for scoring cannot exhaust
            # the connection pool.
            await sync_to_async(release_connection)()
            check_sender(request, user, request.POST.get("account"))
            take = await run_in_io_thread(
                build_take, request.POST, user, anonymous=user.is_anonymous
            )
            if "audio" not in request.FILES:
                raise RequestError("bad_message", "Expected a file named audio.")
            upload = request.FILES.getlist("audio")[0]
            take = await submit_file(take, upload, get_client_address(request))
            return JsonResponse(
                await run_in_io_thread(build_result_message, take, anonymous=user.is_anonymous)
            )
    except RequestError as error:
        return build_error_response(request, error)
