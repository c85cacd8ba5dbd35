"""Authorization of classroom views. Users who do not teach the classroom get HTTP 404."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase, HttpResponseNotAllowed
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext_lazy as _

from practice.accounts.access import get_authenticated_user
from practice.classes.models import Classroom

View = Callable[..., HttpResponseBase]
ARCHIVED_MESSAGE = _("This class is archived. Restore it to change it.")


def get_taught_classroom_or_404(request: HttpRequest, class_id: int) -> Classroom:
    return get_object_or_404(
        Classroom.objects.taught_by(get_authenticated_user(request)), pk=class_id
    )


def require_class_teacher(*methods: str, allow_archived: bool = False) -> Callable[[View], View]:
    """Restrict a view to the HTTP `methods` and to the teachers of the classroom `class_id`.

    The view receives the Classroom instead of `class_id`. A POST to an archived classroom redirects
    with a warning, unless `allow_archived` is true.
    """
    allowed_methods = [*methods, "HEAD"] if "GET" in methods else methods

    def decorate_view(view: View) -> View:
        @wraps(view)
        def call_if_authorized(
            request: HttpRequest, class_id: int, **kwargs: Any
        ) -> HttpResponseBase:
            classroom = get_taught_classroom_or_404(request, class_id)
            if request.method not in allowed_methods:
                return HttpResponseNotAllowed(allowed_methods)
            if request.method == "POST" and classroom.archived and not allow_archived:
                messages.warning(request, ARCHIVED_MESSAGE)
                return redirect("classes:settings", classroom.pk)
            return view(request, classroom, **kwargs)

        return call_if_authorized

    return decorate_view
