"""Teacher views for assignments and a classroom's own texts."""

from copy import copy
from datetime import timedelta

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from practice.accounts.idempotency import idempotent
from practice.assignments.forms import (
    AssignmentForm,
    ClassTextForm,
    EditAssignmentForm,
    PromptPickerForm,
)
from practice.assignments.models import Assignment
from practice.assignments.services import create_assignment, update_assignment
from practice.classes.access import require_class_teacher
from practice.classes.models import Classroom
from practice.core.http import get_post_data, paginate_items, render_confirmation
from practice.prompts.models import Prompt
from practice.prompts.services import remove_prompt
from practice.prompts.views.editing import build_recording_queue_url
from practice.regressions.queries import get_current_regression


@require_class_teacher("GET", "POST")
@idempotent
def add_assignment(request: HttpRequest, classroom: Classroom) -> HttpResponse:
    tomorrow = timezone.localdate() + timedelta(days=1)
    form = AssignmentForm(
        get_post_data(request), instance=Assignment(classroom=classroom, due=tomorrow)
    )
    picker = PromptPickerForm(classroom, get_post_data(request))
    if form.is_valid() and picker.is_valid():
        create_assignment(
            form.instance, picker.cleaned_data["items"], form.cleaned_data["learners"]
        )
        messages.success(request, _("Your learners can now see this assignment."))
        return redirect(classroom)
    return _render_assignment_form(request, form, picker=picker)


@require_class_teacher("GET", "POST")
def edit_assignment(request: HttpRequest, classroom: Classroom, pk: int) -> HttpResponse:
    """Edit an assignment.

    If the assignment changed after the form was rendered, a POST saves nothing and returns HTTP 409
    with a form that merges both edits.
    """
    assignment = get_object_or_404(classroom.assignments, pk=pk)
    has_conflict = False
    if request.method == "POST":
        with transaction.atomic():
            assignment = classroom.assignments.select_for_update().get(pk=pk)
            # Give the form a copy of `assignment`: validation modifies the form's instance, and the
            # page that reports an edit conflict needs the stored values.
            form = EditAssignmentForm(request.POST, instance=copy(assignment))
            if form.is_valid():
                cleaned = form.cleaned_data
                update_assignment(form.instance, cleaned["learners"], cleaned["everyone"])
                messages.success(request, _("Your choice has been saved."))
                return redirect(classroom)
        if has_conflict := form.has_conflict:
            form = EditAssignmentForm(instance=assignment, initial=form.merge_values())
    else:
        form = EditAssignmentForm(instance=assignment)
    prompts = assignment.get_prompts()
    recording_url = prompts and build_recording_queue_url([p.pk for p in prompts], request.path)
    response = _render_assignment_form(
        request, form, prompts=prompts, recording_url=recording_url, has_conflict=has_conflict
    )
    response.status_code = 409 if has_conflict else 200
    return response


@require_class_teacher("GET", "POST")
def withdraw_assignment(request: HttpRequest, classroom: Classroom, pk: int) -> HttpResponse:
    """Withdraw the assignment, or restore it if the POST data contains `restore`."""
    assignment = get_object_or_404(classroom.assignments, pk=pk)
    if request.method != "POST":
        return render_confirmation(
            request,
            question=_("Withdraw this assignment?"),
            subject=assignment.title,
            consequence=_(
                "Learners no longer see it, and can hand in nothing more. Their work "
                "stays, and you can restore the assignment."
            ),
            button_label=_("Withdraw"),
            cancel_url=reverse("assignments:edit", args=[classroom.pk, pk]),
        )
    assignment.withdrawn = "restore" not in request.POST
    assignment.save(update_fields=["withdrawn"])
    return redirect("assignments:edit", classroom.pk, pk)


@require_class_teacher("GET", "POST")
@idempotent
def list_class_texts(request: HttpRequest, classroom: Classroom) -> HttpResponse:
    """List the classroom's own prompts, and add new ones on POST."""
    form = ClassTextForm(classroom, get_post_data(request))
    if form.is_valid():
        Prompt.objects.bulk_create(form.prompts)
        messages.success(request, _("You can now use this in an assignment."))
        return redirect("assignments:texts", classroom.pk)
    prompts = classroom.texts.filter(removed=False).order_by("-pk")
    context = {"classroom": classroom, "form": form, **paginate_items(request, prompts)}
    return render(request, "assignments/texts.html", context)


@require_class_teacher("GET", "POST")
def remove_text(request: HttpRequest, classroom: Classroom, pk: int) -> HttpResponse:
    prompt = get_object_or_404(classroom.texts, pk=pk)
    if request.method != "POST":
        return render_confirmation(
            request,
            question=_("Remove this text?"),
            subject=prompt.text,
            consequence=_(
                "You can no longer choose it, with its corrections and model recording. "
                "Assignments that already have it keep it, and learners keep their "
                "attempts."
            ),
            button_label=_("Remove"),
            cancel_url=reverse("assignments:texts", args=[classroom.pk]),
        )
    remove_prompt(prompt)
    messages.success(request, _("Removed: %(text)s") % {"text": prompt.text[:200]})
    return redirect("assignments:texts", classroom.pk)


@require_class_teacher("GET", "POST")
def select_prompts_to_record(request: HttpRequest, classroom: Classroom) -> HttpResponse:
    picker = PromptPickerForm(classroom, get_post_data(request))
    if picker.is_valid():
        return_url = reverse("assignments:texts", args=[classroom.pk])
        return redirect(
            build_recording_queue_url([p.pk for p in picker.cleaned_data["items"]], return_url)
        )
    return render(request, "assignments/record.html", {"classroom": classroom, "picker": picker})


def _render_assignment_form(
    request: HttpRequest, form: AssignmentForm, **context: object
) -> HttpResponse:
    classroom = form.instance.classroom
    regression = get_current_regression(classroom.language)
    context |= {
        "classroom": classroom,
        "assignment": form.instance,
        "form": form,
        "is_score_estimate": "op" not in regression.checked_scales,
    }
    return render(request, "assignments/form.html", context)
