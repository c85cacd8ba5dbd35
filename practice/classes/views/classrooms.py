"""Teacher views for the classroom list and classroom settings."""

from copy import copy

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Count
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from practice.accounts.access import get_authenticated_user
from practice.accounts.idempotency import idempotent
from practice.classes import services
from practice.classes.access import require_class_teacher
from practice.classes.forms import CoTeacherForm, NewClassForm, RenameClassForm
from practice.classes.models import Classroom
from practice.core.http import get_post_data, render_confirmation


@require_http_methods(["GET", "HEAD", "POST"])
@idempotent
def list_classes(request: HttpRequest) -> HttpResponse:
    """List the user's classrooms, and create one on POST."""
    teacher = get_authenticated_user(request)
    if not teacher.can_teach:
        raise PermissionDenied
    form = NewClassForm(
        get_post_data(request), initial={"language": settings.MAIN_PRACTICE_LANGUAGE}
    )
    if form.is_valid():
        return redirect("classes:learners", services.create_classroom(form.instance, teacher).pk)
    classrooms = Classroom.objects.taught_by(teacher).annotate(learner_count=Count("memberships"))
    context = {"form": form, "classrooms": classrooms.order_by("archived", "name")}
    return render(request, "classes/list.html", context)


@require_class_teacher("GET", "POST")
def edit_class_settings(request: HttpRequest, classroom: Classroom) -> HttpResponse:
    """Show the settings page. A POST renames the classroom or adds a co-teacher."""
    is_adding_teacher = "username" in request.POST
    rename_form = RenameClassForm(
        None if is_adding_teacher else get_post_data(request), instance=copy(classroom)
    )
    co_teacher_form = CoTeacherForm(request.POST if is_adding_teacher else None)
    if rename_form.is_valid():
        rename_form.instance.save(update_fields=["name"])
    elif co_teacher_form.is_valid():
        classroom.teachers.add(co_teacher_form.cleaned_data["username"])
    else:
        teachers = classroom.teachers.order_by(Lower("username"))
        context = {
            "classroom": classroom,
            "teachers": teachers,
            "rename_form": rename_form,
            "co_teacher_form": co_teacher_form,
        }
        return render(request, "classes/settings.html", context)
    messages.success(request, _("Your choice has been saved."))
    return redirect("classes:settings", classroom.pk)


@require_class_teacher("POST", allow_archived=True)
def archive_class(request: HttpRequest, classroom: Classroom) -> HttpResponse:
    """Archive the classroom, or restore it if the POST data contains `restore`."""
    classroom.archived = "restore" not in request.POST
    classroom.save(update_fields=["archived"])
    return redirect("classes:settings", classroom.pk)


@idempotent
@require_class_teacher("GET", "POST", allow_archived=True)
def remove_teacher(request: HttpRequest, classroom: Classroom, pk: int) -> HttpResponse:
    teacher = get_object_or_404(classroom.teachers, pk=pk)
    if request.method != "POST":
        if teacher == request.user:
            question = _("Remove yourself from this class?")
            consequence = _(
                "You can no longer open this class. Only a colleague can add you again."
            )
        else:
            question = _("Remove this teacher?")
            consequence = _("They can no longer open this class. Its assignments and reviews stay.")
        return render_confirmation(
            request,
            question=question,
            subject=teacher.get_full_name(),
            consequence=consequence,
            button_label=_("Remove"),
            cancel_url=reverse("classes:settings", args=[classroom.pk]),
        )
    if not services.remove_teacher(classroom, teacher):
        messages.warning(request, _("A class needs at least one teacher."))
    elif teacher == request.user:
        return redirect("classes:list")
    return redirect("classes:settings", classroom.pk)
