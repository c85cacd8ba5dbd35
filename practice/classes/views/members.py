"""Teacher views for a classroom's members, roster import and credentials."""

from dataclasses import astuple

from django.contrib import messages
from django.core import signing
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from practice.accounts.access import get_authenticated_user
from practice.accounts.idempotency import idempotent
from practice.classes import credentials, roster_import, services
from practice.classes.access import require_class_teacher
from practice.classes.forms import RosterForm
from practice.classes.models import Classroom
from practice.classes.roster_parser import RosterEntry
from practice.core.http import build_public_url, get_post_data, render_confirmation

ROSTER_SALT = "hardop.roster"


@require_class_teacher("GET", "POST")
def list_learners(request: HttpRequest, classroom: Classroom) -> HttpResponse:
    """List the classroom's learners, or preview the import of an uploaded roster on POST."""
    teacher = get_authenticated_user(request)
    form = RosterForm(get_post_data(request), request.FILES or None)
    if form.is_valid():
        entries = form.cleaned_data["roster"]
        steps = roster_import.plan_roster_import(classroom, teacher, entries)
        preview_context = {
            "classroom": classroom,
            "steps": [step for step in steps if not step.error],
            "skipped_steps": [step for step in steps if step.error],
            "new_member_count": sum(step.action in ("create", "add") for step in steps),
            "roster": signing.dumps(list(map(astuple, entries)), salt=ROSTER_SALT, compress=True),
        }
        return render(request, "classes/preview.html", preview_context)
    managed_memberships = credentials.get_managed_memberships(teacher).filter(classroom=classroom)
    context = {
        "classroom": classroom,
        "form": form,
        "managed_learner_ids": set(managed_memberships.values_list("learner", flat=True)),
        "has_cards": managed_memberships.filter(learner__last_login=None).exists(),
        "join_url": build_public_url(request, reverse("classes:join", args=[classroom.code])),
    }
    return render(request, "classes/learners.html", context)


@require_class_teacher("POST")
@idempotent
def import_roster(request: HttpRequest, classroom: Classroom) -> HttpResponse:
    """Import the roster that the teacher confirmed. The preview page posts it as signed data."""
    try:
        rows = signing.loads(request.POST.get("roster", ""), salt=ROSTER_SALT)
    except signing.BadSignature as error:
        raise BadRequest from error
    added_count = roster_import.apply_roster_import(
        classroom, get_authenticated_user(request), [RosterEntry(*row) for row in rows]
    )
    message = ngettext(
        "%(number)s learner was added.", "%(number)s learners were added.", added_count
    )
    messages.success(request, message % {"number": added_count})
    return redirect("classes:cards", classroom.pk)


@require_class_teacher("GET")
def show_cards(request: HttpRequest, classroom: Classroom) -> HttpResponse:
    context = {
        "classroom": classroom,
        "cards": credentials.get_unused_cards(classroom, get_authenticated_user(request)),
        "sign_in_url": build_public_url(request, reverse("accounts:sign-in")),
    }
    return render(request, "classes/cards.html", context)


@require_class_teacher("GET", "POST")
@idempotent
def renew_code(request: HttpRequest, classroom: Classroom) -> HttpResponse:
    if request.method != "POST":
        return render_confirmation(
            request,
            question=_("Make a new code?"),
            subject=classroom.spaced_code,
            consequence=_(
                "This code, its link and its QR code stop working. Learners who have "
                "joined stay in the class."
            ),
            button_label=_("Make a new code"),
            cancel_url=reverse("classes:learners", args=[classroom.pk]),
        )
    services.renew_code(classroom)
    messages.success(request, _("The old code, link and QR code no longer work."))
    return redirect("classes:learners", classroom.pk)


@require_class_teacher("POST")
def create_reset_link(request: HttpRequest, classroom: Classroom, pk: int) -> HttpResponse:
    teacher = get_authenticated_user(request)
    membership = get_object_or_404(
        credentials.get_managed_memberships(teacher), classroom=classroom, learner=pk
    )
    reset_url = build_public_url(request, credentials.build_reset_path(membership, teacher))
    context = {"classroom": classroom, "learner": membership.learner, "reset_url": reset_url}
    return render(request, "classes/reset_link.html", context)


@require_class_teacher("GET", "POST")
@idempotent
def remove_learner(request: HttpRequest, classroom: Classroom, pk: int) -> HttpResponse:
    membership = get_object_or_404(classroom.memberships, learner=pk)
    if request.method != "POST":
        return render_confirmation(
            request,
            question=_("Remove from the class?"),
            subject=membership.learner.get_full_name(),
            consequence=_(
                "They keep their account and their work, but you no longer see it. Make a "
                "new class code if they must not come back."
            ),
            button_label=_("Remove"),
            cancel_url=reverse("classes:learners", args=[classroom.pk]),
        )
    membership.delete()
    return redirect("classes:learners", classroom.pk)
