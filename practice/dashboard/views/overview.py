"""Views of a classroom's grid, trends and sound map, and of one learner's takes."""

from hashlib import sha256
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _

from practice.accounts.idempotency import idempotent
from practice.classes.access import require_class_teacher
from practice.classes.models import Classroom
from practice.content import PhoneInfo, load_content
from practice.core.http import paginate_items, parse_ids
from practice.dashboard import grid, sound_map
from practice.dashboard.services import assign_drill
from practice.learner.trends import compute_trends
from practice.takes.models import Take

_ASSIGNMENTS_PER_PAGE = 6
_TREND_MEASURES = ("op", "ros", "td", "lr")


@require_class_teacher("GET")
def show_grid(request: HttpRequest, classroom: Classroom) -> HttpResponse:
    """Render the grid of learners by assignments, sorted by the assignment ID in `?sort=`.

    An htmx poll sends the hash of the grid that it displays in `?seen=`, and gets 204 if that is
    still current.
    """
    context = paginate_items(request, grid.get_active_assignments(classroom), _ASSIGNMENTS_PER_PAGE)
    assignments = list(context["page_obj"])
    rows = grid.build_grid(classroom, assignments)
    sort_ids = parse_ids(request.GET, "sort")
    sort_index = next(
        (index for index, item in enumerate(assignments) if item.pk in sort_ids), None
    )
    if assignments:
        # The summary above the grid describes the assignment by which the grid is sorted, or else
        # the newest assignment that was given to the whole class.
        newest_index = next((index for index, item in enumerate(assignments) if item.everyone), 0)
        focus_index = newest_index if sort_index is None else sort_index
        context |= {
            "focus": assignments[focus_index],
            **grid.group_learners_by_state(rows, focus_index),
        }
    if sort_index is not None:
        rows = grid.sort_by_urgency(rows, sort_index)
    if is_reversed := "reverse" in request.GET:
        rows.reverse()
    displayed_state = rows, [(item.due, item.target) for item in assignments], timezone.localdate()
    state_hash = sha256(repr(displayed_state).encode()).hexdigest()[:16]
    # If the grid is unchanged, answer HTTP 204 so that htmx keeps the displayed table: replacing it
    # would interrupt screen readers.
    if request.GET.get("seen") == state_hash and "HX-Request" in request.headers:
        return HttpResponse(status=204)
    context |= {
        "classroom": classroom,
        "assignments": assignments,
        "rows": rows,
        "sorted_by": None if sort_index is None else assignments[sort_index],
        "reverse": is_reversed,
        "seen": state_hash,
        "estimate": any(cell and cell.estimate_count for row in rows for cell in row.cells),
        "withdrawn": classroom.assignments.filter(withdrawn=True).order_by("-pk"),
    }
    return render(request, "dashboard/grid.html", context)


@require_class_teacher("GET")
def show_trends(request: HttpRequest, classroom: Classroom) -> HttpResponse:
    takes = Take.objects.submitted_to(classroom)
    context = {"classroom": classroom, **_build_trends_context(takes, always_by_day=True)}
    return render(request, "dashboard/trends.html", context)


@require_class_teacher("GET")
def show_learner(request: HttpRequest, classroom: Classroom, pk: int) -> HttpResponse:
    """Render a learner's submitted takes with trends, or only the takes for `?assignment=`."""
    learner = get_object_or_404(classroom.learners, pk=pk)
    takes = classroom.takes.filter(learner=learner)
    assignment_ids = parse_ids(request.GET, "assignment")
    selected_assignment = classroom.assignments.filter(pk__in=assignment_ids).first()
    listed_takes = takes.select_related("review", "assignment").defer("result").order_by("-pk")
    if selected_assignment:
        listed_takes = listed_takes.filter(assignment=selected_assignment)
    context = {
        "classroom": classroom,
        "learner": learner,
        "selected_assignment": selected_assignment,
        **paginate_items(request, listed_takes),
    }
    if selected_assignment:
        context["estimate"] = any(
            take.checked_against_raters is False for take in context["page_obj"]
        )
    else:
        context |= _build_trends_context(takes)
    return render(request, "dashboard/learner.html", context)


@require_class_teacher("GET")
def show_sound_map(request: HttpRequest, classroom: Classroom) -> HttpResponse:
    """Render the accuracy per learner and phone, and the phones that learners are weak at."""
    all_columns = sound_map.build_sound_columns(classroom)
    active_drills = sound_map.get_active_drills(classroom)
    columns = [column for column in all_columns if column.judged]

    def is_drill_assigned(column: sound_map.SoundColumn) -> bool:
        return all((column.sound.phone, user.pk) in active_drills for user in column.weak_learners)

    context = {
        "classroom": classroom,
        "language": classroom.language,
        "weeks": sound_map.WINDOW_WEEKS,
        "columns": columns,
        "rows": [
            (user, [column.statistics[user] for column in columns])
            for user in all_columns[0].statistics
        ],
        "weak_columns": [
            (column, is_drill_assigned(column)) for column in columns if column.weak_learners
        ],
        "unscored_sounds": [column.sound for column in all_columns if not column.judged],
    }
    return render(request, "dashboard/sounds.html", context)


@require_class_teacher("GET")
def show_examples(request: HttpRequest, classroom: Classroom, pk: int) -> HttpResponse:
    """Render a learner's recent words with the phone in `?sound=`."""
    phone = request.GET.get("sound", "")
    learner = get_object_or_404(classroom.learners, pk=pk)
    examples = sound_map.find_examples(classroom, learner, phone)
    context = {
        "classroom": classroom,
        "language": classroom.language,
        "learner": learner,
        "sound": _get_phone_info_or_404(classroom, phone),
        "examples": examples,
        "has_recordings": any(example["take"].recording for example in examples),
    }
    return render(request, "dashboard/examples.html", context)


@require_class_teacher("POST")
@idempotent
def create_drill_assignment(request: HttpRequest, classroom: Classroom, phone: str) -> HttpResponse:
    if assign_drill(classroom, _get_phone_info_or_404(classroom, phone)):
        messages.success(request, _("Your learners can now see this assignment."))
    else:
        messages.warning(request, _("There is nothing new to assign for this sound."))
    return redirect("dashboard:sounds", classroom.pk)


def _get_phone_info_or_404(classroom: Classroom, phone: str) -> PhoneInfo:
    if sound := load_content(classroom.language).sounds.get(phone):
        return sound
    raise Http404


def _build_trends_context(takes: QuerySet[Take], *, always_by_day: bool = False) -> dict[str, Any]:
    measured_takes = takes.filter(op__isnull=False)
    trends = compute_trends(measured_takes, _TREND_MEASURES, always_by_day=always_by_day)
    unchecked = measured_takes.filter(checked_against_raters=False)
    return {
        "trends": trends,
        "estimate": trends and unchecked.filter(regression_version=trends.regression).exists(),
    }
