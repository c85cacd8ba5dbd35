"""Views with which a teacher plays submitted takes and reviews them."""

from typing import Any

from asgiref.sync import sync_to_async
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from practice.accounts.access import get_authenticated_user
from practice.classes.access import get_taught_classroom_or_404, require_class_teacher
from practice.classes.models import Classroom
from practice.core.http import get_post_data, paginate_items
from practice.core.playback import serve_recording
from practice.dashboard import queries
from practice.dashboard.forms import ReviewForm
from practice.takes.models import Review, Take
from practice.takes.results import enumerate_phones, get_reviewed_result
from practice.takes.reviews import (
    ReviewConflictError,
    find_overruled_flags,
    get_review_version,
    save_review,
)


@require_class_teacher("GET")
def show_review_queue(request: HttpRequest, classroom: Classroom) -> HttpResponse:
    """Render each learner's latest take of each prompt, if it has no review yet."""
    take_ids = queries.get_review_queue(classroom).values_list("latest", flat=True)
    context = paginate_items(request, take_ids)
    takes = Take.objects.filter(pk__in=list(context["page_obj"])).defer("result").order_by("-pk")
    takes = takes.select_related("learner", "assignment", "review")
    context |= {
        "classroom": classroom,
        "takes": takes,
        "estimate": any(take.checked_against_raters is False for take in takes),
    }
    return render(request, "dashboard/queue.html", context)


@require_class_teacher("GET", "POST")
def review_take(request: HttpRequest, classroom: Classroom, pk: int) -> HttpResponse:
    """Render or save the review of a take.

    If a colleague has saved a review since the form was rendered, respond with 409 and a form that
    merges both reviews.
    """
    takes = Take.objects.submitted_to(classroom).select_related("learner", "assignment", "review")
    take = get_object_or_404(takes, pk=pk)
    existing_review = take.teacher_review
    initial = (
        {"op": existing_review.op, "comment": existing_review.comment} if existing_review else {}
    )
    initial["version"] = get_review_version(existing_review)
    form = ReviewForm(get_post_data(request), initial=initial)
    next_url = _get_next_review_url(classroom, take)
    if form.is_bound:
        flagged_keys = set(request.POST.getlist("wrong"))
    else:
        phones = enumerate_phones(get_reviewed_result(take))
        flagged_keys = {key for key, _word, phone in phones if phone["flagged"]}
    conflicting_review = None
    if take.result and form.is_valid():
        op, comment, version = (form.cleaned_data[name] for name in ("op", "comment", "version"))
        teacher, name = get_authenticated_user(request), take.learner.get_full_name()
        try:
            save_review(
                take,
                teacher,
                flagged_keys=flagged_keys,
                op=op,
                comment=comment,
                expected_version=version,
            )
        except ReviewConflictError as error:
            conflicting_review = error.current
            form = ReviewForm(initial=_merge_fields(error.current, op, comment))
            form.fields["comment"].widget.attrs["rows"] = 6
            flagged_keys = _merge_flags(take, error.current, flagged_keys)
        else:
            messages.success(request, _("Saved for %(name)s.") % {"name": name})
            return redirect(next_url)
    context = {
        "classroom": classroom,
        "language": take.language,
        "take": take,
        "result": take.result,
        "words": _annotate_words(take, flagged_keys),
        "form": form,
        "next_url": next_url,
        "conflicting_review": conflicting_review,
    }
    status = 409 if conflicting_review else 200
    return render(request, "dashboard/review.html", context, status=status)


@require_safe
async def stream_recording(request: HttpRequest, class_id: int, pk: int) -> HttpResponseBase:
    def get_take() -> Take:
        classroom = get_taught_classroom_or_404(request, class_id)
        return get_object_or_404(Take.objects.submitted_to(classroom), pk=pk)

    return await serve_recording(request, (await sync_to_async(get_take)()).recording)


def _merge_fields(stored: Review, op: float | None, comment: str) -> dict[str, Any]:
    """Return form values that merge a submitted review with the conflicting `stored` one.

    The comments are concatenated. The submitted score `op` takes precedence, unless it is None.
    """
    if stored.comment not in comment:
        comment = f"{stored.comment}\n\n{comment}".strip()
    op = stored.op if op is None else op
    return {"op": op, "comment": comment, "version": get_review_version(stored)}


def _merge_flags(take: Take, stored: Review, flagged_keys: set[str]) -> set[str]:
    """Return the keys of the phones marked as mispronounced after merging two teachers' reviews.

    The scorer's flags are overridden by the `stored` review, and then by the phones for which the
    submitted `flagged_keys` differ from the scorer.
    """
    flags = stored.flags | find_overruled_flags(take, flagged_keys)
    return {
        key
        for key, _word, phone in enumerate_phones(take.result)
        if flags.get(key, phone["flagged"])
    }


def _annotate_words(take: Take, flagged_keys: set[str]) -> list[dict[str, Any]]:
    """Return the result's words, with each phone's `key` and its checkbox state `wrong` added."""
    words: dict[int, dict[str, Any]] = {}
    for key, word, phone in enumerate_phones(take.result):
        phones = words.setdefault(id(word), {**word, "phones": []})["phones"]
        phones.append({**phone, "key": key, "wrong": key in flagged_keys})
    return list(words.values())


def _get_next_review_url(classroom: Classroom, take: Take) -> str:
    """Return the URL of the next older take in the review queue, or else of the queue."""
    older = queries.get_review_queue(classroom).filter(latest__lt=take.pk)
    if next_take_id := older.values_list("latest", flat=True).first():
        return reverse("dashboard:review", args=[classroom.pk, next_take_id])
    return reverse("dashboard:queue", args=[classroom.pk])
