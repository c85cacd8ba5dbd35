"""Learner views for joining and leaving a classroom, and for password reset links."""

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import SetPasswordForm
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from practice.accounts.access import get_authenticated_user
from practice.accounts.forms import NewAccountForm
from practice.accounts.idempotency import idempotent
from practice.classes import credentials, services
from practice.classes.forms import ClassCodeForm
from practice.core.http import get_post_data, render_confirmation
from practice.throttling.failed_attempts import record_invalid_token


@login_not_required
@require_safe
def enter_code(request: HttpRequest) -> HttpResponse:
    form = ClassCodeForm(request, request.GET or None)
    if form.is_valid():
        return redirect("classes:join", form.cleaned_data["code"].code)
    return render(request, "classes/code.html", {"form": form})


@login_not_required
@require_http_methods(["GET", "HEAD", "POST"])
@idempotent
def join_class(request: HttpRequest, code: str) -> HttpResponse:
    """Enrol the user in the classroom with `code`.

    An anonymous user can create an account here even if `School.open_sign_up` is false.
    """
    code_form = ClassCodeForm(request, {"code": code})
    if not code_form.is_valid():
        return render(request, "classes/code.html", {"form": code_form}, status=404)
    classroom = code_form.cleaned_data["code"]
    form = None if request.user.is_authenticated else NewAccountForm(get_post_data(request))
    if request.method == "POST" and (form is None or form.is_valid()):
        learner = form.save(commit=False) if form else get_authenticated_user(request)
        if services.add_learner(classroom, learner):
            if form:
                login(request, learner)
            messages.success(request, _("You are now in %(name)s.") % {"name": classroom.name})
            return redirect("homework:list")
        messages.warning(request, _("This class is full."))
    return render(request, "classes/join.html", {"classroom": classroom, "form": form or ""})


@require_http_methods(["GET", "HEAD", "POST"])
@idempotent
def leave_class(request: HttpRequest, class_id: int) -> HttpResponse:
    membership = get_object_or_404(get_authenticated_user(request).memberships, classroom=class_id)
    if request.method != "POST":
        return render_confirmation(
            request,
            question=_("Leave this class?"),
            subject=membership.classroom.name,
            consequence=_("You keep your attempts. Its teachers can no longer see or hear them."),
            button_label=_("Leave"),
            cancel_url=reverse("homework:list"),
        )
    membership.delete()
    return redirect("homework:list")


@login_not_required
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
@idempotent
def reset_password(request: HttpRequest, token: str) -> HttpResponse:
    if not (learner := credentials.resolve_reset_token(token)):
        record_invalid_token(request)
        return render(request, "classes/reset_expired.html", status=404)
    form = SetPasswordForm(learner, get_post_data(request))
    if not form.is_valid():
        return render(request, "classes/reset.html", {"form": form, "learner": learner})
    form.save(commit=False)
    with transaction.atomic():
        # Validate the reset token again: while the new password was being hashed, the learner may
        # have become a teacher, whose password a reset link must not change.
        if not credentials.resolve_reset_token(token):
            return redirect(request.path)
        learner.save(update_fields=["password"])
    login(request, learner)
    messages.success(request, _("Your password has been changed."))
    return redirect("homework:list")
