"""Request and response helpers shared by the views of all apps."""

from typing import Any

from django.conf import settings
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils.http import content_disposition_header


def get_post_data(request: HttpRequest) -> QueryDict | None:
    """Return the data to bind a form to, or None if the request is not a POST."""
    return request.POST if request.method == "POST" else None


def render_confirmation(
    request: HttpRequest,
    *,
    question: str,
    subject: str,
    consequence: str,
    button_label: str,
    cancel_url: str,
    button_name: str = "",
) -> HttpResponse:
    """Render the confirmation page for a destructive action. Its button posts to the same URL.

    `subject` names the affected object, and `consequence` states what is lost and what is kept.
    """
    context = {
        "question": question,
        "subject": subject,
        "consequence": consequence,
        "button_label": button_label,
        "button_name": button_name,
        "cancel_url": cancel_url,
    }
    return render(request, "confirmation_page.html", context)


def build_public_url(request: HttpRequest, path: str) -> str:
    """Return an absolute URL that works on other devices, even if `request` used 127.0.0.1."""
    return request.build_absolute_uri(settings.PUBLIC_URL + path)


def paginate_items(request: HttpRequest, items: Any, page_size: int = 25) -> dict[str, Any]:
    """Return the requested page of `items` as the context of parts/pagination.html."""
    page = Paginator(items, page_size).get_page(request.GET.get("page"))
    return {"page_obj": page, "paginator": page.paginator, "is_paginated": page.has_other_pages()}


def parse_ids(query: QueryDict, name: str) -> list[int]:
    """Return the integer values of parameter `name`, ignoring any that cannot be a primary key."""
    return [int(text) for text in query.getlist(name) if text.isdecimal() and len(text) < 18]


def build_download_response(content: bytes, filename: str, content_type: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, filename)}
    return HttpResponse(content, content_type=content_type, headers=headers)
