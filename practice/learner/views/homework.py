"""Views of a learner's assignments: the list, one assignment, and one of its prompts."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from practice.accounts.access import get_authenticated_user
from practice.assignments.models import Assignment
from practice.learner import queries
from practice.prompts.models import Kind
from practice.prompts.queries import find_drill

_MAX_LIST_LENGTH = 20


@require_safe
def list_assignments(request: HttpRequest) -> HttpResponse:
    """Render the learner's due and finished assignments, unread reviews and classrooms."""
    learner = get_authenticated_user(request)
    all_progress = queries.list_assignment_progress(learner)
    finished = [progress for progress in reversed(all_progress) if progress.finished]
    context = {
        "due": [progress for progress in all_progress if not progress.finished],
        "finished": finished[:_MAX_LIST_LENGTH],
        "reviews": queries.get_unread_reviews(learner)[:_MAX_LIST_LENGTH],
        "memberships": learner.memberships.select_related("classroom", "consent"),
    }
    return render(request, "learner/homework/list.html", context)


@require_safe
def show_assignment(request: HttpRequest, pk: int) -> HttpResponse:
    """Render the prompts of an assignment, and whether the learner has completed each."""
    if (assignment := _find_open_assignment(request, pk)) is None:
        return _redirect_from_closed_assignment(request, pk)
    done_ids = queries.get_done_prompt_ids(get_authenticated_user(request), assignment)
    steps = [(prompt, prompt.pk in done_ids) for prompt in assignment.get_prompts()]
    first_open_number = next(
        (step_number for step_number, (_, is_done) in enumerate(steps, 1) if not is_done), None
    )
    context = {"assignment": assignment, "steps": steps, "first_open_number": first_open_number}
    return render(request, "learner/homework/assignment.html", context)


@require_safe
def show_step(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    """Render the recorder for prompt `number` (1-based) of an assignment.

    If that prompt is a sentence of the pronunciation test, redirect to the test instead.
    """
    if (assignment := _find_open_assignment(request, pk)) is None:
        return _redirect_from_closed_assignment(request, pk)
    prompts = assignment.get_prompts()
    if not 1 <= number <= len(prompts):
        raise Http404
    prompt = prompts[number - 1]
    if prompt.kind == Kind.TEST:
        arguments = prompt.language, assignment.sitting
        return redirect(reverse("assessment:sitting", args=arguments, query={"retry": prompt.pk}))
    context = {
        "assignment": assignment,
        "prompt": prompt,
        "drill": find_drill(prompt.language, prompt.drill),
        "number": number,
        "total": len(prompts),
    }
    return render(request, "learner/homework/step.html", context)


def _find_open_assignment(request: HttpRequest, pk: int) -> Assignment | None:
    return Assignment.objects.assigned_to(get_authenticated_user(request)).filter(pk=pk).first()


def _redirect_from_closed_assignment(request: HttpRequest, pk: int) -> HttpResponse:
    """Redirect from an assignment that is not open to the user, with a warning.

    Raises Http404 unless the user is a member of its classroom or has submitted takes to it.
    """
    learner = get_authenticated_user(request)
    classroom_filter = {"classroom": get_object_or_404(Assignment, pk=pk).classroom_id}
    relations = learner.memberships, learner.takes
    if not any(relation.filter(**classroom_filter).exists() for relation in relations):
        raise Http404
    messages.warning(request, _("This assignment is no longer open."))
    return redirect("homework:list")
