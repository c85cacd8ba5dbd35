"""Access control for a rating round: for the teachers of its class, and for its raters."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _

from practice.accounts.access import get_authenticated_user
from practice.classes.access import View, require_class_teacher
from practice.classes.models import Classroom
from practice.rating.models import Rater, Round
from practice.rating.queries import is_still_rating


def require_round(
    *methods: str,
    draft_only: bool = False,
    shows_results: bool = False,
    allow_archived: bool = False,
) -> Callable[[View], View]:
    """Decorate a teacher's view so that it receives the `Round` instead of the URL's ids.

    The view redirects to the round's page if `draft_only` is set and the round has started, or if
    `shows_results` is set and the teacher has unrated tasks, since results would bias them.
    """

    def decorate_view(view: View) -> View:
        @require_class_teacher(*methods, allow_archived=allow_archived)
        @wraps(view)
        def call_with_round(
            request: HttpRequest, classroom: Classroom, round_id: int, **kwargs: Any
        ) -> HttpResponseBase:
            round = get_object_or_404(classroom.rounds, pk=round_id)
            if draft_only and round.state != Round.State.DRAFT:
                messages.warning(request, _("This round has already started."))
            elif shows_results and is_still_rating(get_authenticated_user(request), round):
                messages.warning(request, _("Finish your own ratings first, or close the round."))
            else:
                return view(request, round, **kwargs)
            return redirect(round)

        return call_with_round

    return decorate_view


def get_rater_or_404(request: HttpRequest, round_id: int) -> Rater:
    """Return the authenticated user's `Rater` in the round `round_id`."""
    raters = get_authenticated_user(request).rating_work.select_related("round__classroom")
    return get_object_or_404(raters, round=round_id)
