"""The status page and the download of an export."""

from uuid import UUID

from asgiref.sync import sync_to_async
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe
from django_htmx.http import HttpResponseClientRefresh

from practice.accounts.access import get_authenticated_user
from practice.background.exports import get_content_type
from practice.background.models import Export
from practice.core.playback import serve_file


@require_safe
def show_export(request: HttpRequest, pk: UUID) -> HttpResponse:
    """Render the export's status. An htmx poll gets 204 while it is pending, and then a refresh."""
    export = Export.objects.visible_to(get_authenticated_user(request)).filter(pk=pk).first()
    is_pending = export and export.is_pending
    if "HX-Request" in request.headers:
        return HttpResponse(status=204) if is_pending else HttpResponseClientRefresh()
    if not is_pending:
        # Reload the `Export` row, because its task may have finished since the row was read.
        export = export and Export.objects.filter(pk=pk).first()
    context = {"export": export, "is_pending": is_pending}
    return render(request, "background/export.html", context, status=200 if export else 404)


@require_safe
async def download_export(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    def get_export() -> Export:
        return get_object_or_404(Export.objects.visible_to(get_authenticated_user(request)), pk=pk)

    export = await sync_to_async(get_export)()
    response = await serve_file(request, export.file, get_content_type(export.filename))
    response["Content-Disposition"] = content_disposition_header(True, export.filename) or ""
    return response
