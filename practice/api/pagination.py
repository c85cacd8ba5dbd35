"""Keyset pagination by ID. It needs no COUNT or OFFSET, so every page is equally fast."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from practice.api.endpoint import IdField, InputSerializer

MAX_LIMIT = 200


class PageQuery(InputSerializer):
    """Pagination parameters. A subclass's fields are filters, with `source` as the ORM lookup."""

    limit = serializers.IntegerField(min_value=1, max_value=MAX_LIMIT, default=50)
    after = IdField(
        required=False,
        source="pk__gt",
        help_text="Return only items with a greater ID, in ascending order.",
    )
    before = IdField(
        required=False, source="pk__lt", help_text="Return only items with a smaller ID."
    )


def build_page_serializer(item_serializer: type[serializers.Serializer]) -> serializers.Serializer:
    """Return a serializer that describes a page of `item_serializer` in the OpenAPI schema."""
    fields = {
        "next": serializers.URLField(
            allow_null=True, help_text="URL of the next page, or null on the last page."
        ),
        "results": item_serializer(many=True),
    }
    return inline_serializer(item_serializer.__name__.replace("Serializer", "Page"), fields)


def build_page_response(
    request: Request,
    query: Mapping[str, Any],
    item_serializer: type[serializers.Serializer],
    queryset: QuerySet,
    id_sources: Sequence[QuerySet] = (),
    newest_first: bool = False,
) -> Response:
    """Return the page of `queryset` that `query` (a validated `PageQuery`) selects.

    If `id_sources` is given, the page's IDs are merged from those querysets, so that each can use
    its own index. `queryset` then only loads the rows, and need not restrict access.
    """
    filters = dict(query)
    limit, is_descending = filters.pop("limit"), newest_first and "pk__gt" not in filters
    order = "-pk" if is_descending else "pk"
    sources = [source.filter(**filters).order_by(order) for source in id_sources or [queryset]]
    candidate_ids = {
        pk for source in sources for pk in source.values_list("pk", flat=True)[: limit + 1]
    }
    page_ids, next_url = sorted(candidate_ids, reverse=is_descending)[:limit], None
    if len(candidate_ids) > limit:
        cursor_name = "before" if is_descending else "after"
        next_url = replace_query_param(request.build_absolute_uri(), cursor_name, page_ids[-1])
    rows = queryset.filter(pk__in=page_ids).order_by(order)
    serializer = item_serializer(rows, many=True, context={"request": request})
    return Response({"next": next_url, "results": serializer.data})
