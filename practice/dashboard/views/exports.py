"""Views that download a classroom's spreadsheets, and one take for Praat."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.text import slugify

from practice.background.exports import create_export_response
from practice.classes.access import require_class_teacher
from practice.classes.models import Classroom
from practice.core.http import build_download_response
from practice.dashboard import spreadsheets
from practice.dashboard.praat import build_praat_archive
from practice.takes.models import Take

# The most rows, by file format, that are exported during the request. Writing this many is faster
# than starting the background worker, which builds larger exports.
_MAX_INLINE_ROWS = {"csv": 5000, "xlsx": 1500}


@require_class_teacher("GET")
def list_exports(request: HttpRequest, classroom: Classroom) -> HttpResponse:
    return render(request, "dashboard/export.html", {"classroom": classroom})


@require_class_teacher("GET")
def download_spreadsheet(
    request: HttpRequest, classroom: Classroom, name: str, form: str
) -> HttpResponse:
    """Download the sheet `name` in the file format `form`. `?excel=nl` selects decimal commas."""
    if name not in spreadsheets.ROW_GENERATORS or form not in _MAX_INLINE_ROWS:
        raise Http404
    filename = f"{slugify(classroom.name) or 'class'}-{name}.{form}"
    if name == "results":
        row_count = classroom.memberships.count() * classroom.assignments.count()
    else:
        row_count = classroom.takes.count()
    arguments = classroom.pk, name, form, request.GET.get("excel") == "nl"
    is_small = row_count <= _MAX_INLINE_ROWS[form]
    return create_export_response(
        request,
        filename,
        spreadsheets.write_spreadsheet,
        *arguments,
        is_small=is_small,
        classroom=classroom,
    )


@require_class_teacher("GET")
def download_praat_archive(request: HttpRequest, classroom: Classroom, pk: int) -> HttpResponse:
    take = get_object_or_404(Take.objects.submitted_to(classroom).exclude(recording=""), pk=pk)
    stem = f"{slugify(take.learner.username) or 'take'}-{take.pk}"
    try:
        archive = build_praat_archive(take, stem)
    except FileNotFoundError as error:
        raise Http404 from error
    return build_download_response(archive, f"{stem}.zip", "application/zip")
