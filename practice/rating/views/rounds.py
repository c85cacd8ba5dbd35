"""A teacher's views for setting up and managing a round."""

from django.contrib import messages
from django.db.models import Exists, OuterRef, prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from practice.accounts.access import get_authenticated_user
from practice.accounts.idempotency import idempotent
from practice.classes.access import require_class_teacher
from practice.classes.models import Classroom
from practice.core.http import get_post_data, render_confirmation
from practice.core.input_errors import translate_input_error
from practice.rating import queries, services
from practice.rating.access import require_round
from practice.rating.forms import NativeForm, PlanForm, RaterForm, RoundForm
from practice.rating.items import (
    get_accessible_items,
    get_allocatable_items,
    get_item_ids_without_audio,
)
from practice.rating.models import Round, Task
from scoring.agreement import build_default_plan
from scoring.assessment.calibration import MIN_SPEAKERS
from scoring.errors import InputError

_MIN_RATERS = 2


@require_class_teacher("GET")
def list_rounds(request: HttpRequest, classroom: Classroom) -> HttpResponse:
    context = {"classroom": classroom, "rounds": classroom.rounds.order_by("-pk")}
    return render(request, "rating/rounds.html", context)


@require_class_teacher("GET", "POST")
@idempotent
def create_round(request: HttpRequest, classroom: Classroom) -> HttpResponse:
    form = RoundForm(classroom, get_post_data(request))
    if form.is_valid():
        native_learner_ids = form.cleaned_data["natives"]
        return redirect(services.create_round(form.instance, form.readings, native_learner_ids))
    return render(request, "rating/new.html", {"classroom": classroom, "form": form})


@require_round("GET")
def show_round(request: HttpRequest, round: Round) -> HttpResponse:
    return _render_round(request, round)


@require_round("POST", draft_only=True)
@idempotent
def invite_rater(request: HttpRequest, round: Round) -> HttpResponse:
    form = RaterForm(round, request.POST)
    if not form.is_valid():
        return _render_round(request, round, rater_form=form)
    services.invite_rater(round, form.cleaned_data["username"], form.cleaned_data["group"])
    return redirect(round)


@require_round("GET", "POST")
@idempotent
def remove_rater(request: HttpRequest, round: Round, pk: int) -> HttpResponse:
    rater = get_object_or_404(round.raters, pk=pk)
    if request.method != "POST":
        consequence = _(
            "Their ratings are deleted for good. The rest of their group gets the "
            "recordings that only they had."
        )
        return render_confirmation(
            request,
            question=_("Remove this rater?"),
            subject=rater.user.get_full_name(),
            consequence="" if round.state == Round.State.DRAFT else consequence,
            button_label=_("Remove"),
            cancel_url=round.get_absolute_url(),
        )
    services.remove_rater(rater)
    return redirect(round)


@require_round("GET", "POST", draft_only=True)
@idempotent
def add_native_item(request: HttpRequest, round: Round) -> HttpResponse:
    form = NativeForm(round, get_post_data(request), request.FILES)
    if form.is_valid():
        services.add_native_item(round, form.cleaned_data["speaker"], form.scored_clips)
        messages.success(request, _("The recording has been added."))
        return redirect(round)
    context = {"classroom": round.classroom, "round": round, "form": form}
    return render(request, "rating/natives.html", context)


@require_round("GET", "POST", allow_archived=True)
@idempotent
def remove_native_item(request: HttpRequest, round: Round, pk: int) -> HttpResponse:
    item = get_object_or_404(round.items, pk=pk, learner=None)
    if request.method != "POST":
        speaker = _("Native speaker %(number)s") % {"number": item.speaker[1:]}
        rating_count = item.tasks.exclude(rated=None).count()
        consequence = _("The recording is deleted for good. Ratings that go with it: %(number)s.")
        return render_confirmation(
            request,
            question=_("Remove this recording?"),
            subject=f"{speaker}: {' '.join(clip.text for clip in item.clips.all())}",
            consequence=consequence % {"number": rating_count},
            button_label=_("Remove"),
            cancel_url=round.get_absolute_url(),
        )
    services.delete_items(round.items.filter(pk=item.pk))
    return redirect(round)


@idempotent
@require_round("POST", draft_only=True)
def start_round(request: HttpRequest, round: Round) -> HttpResponse:
    form = PlanForm(request.POST)
    if round.raters.count() < _MIN_RATERS:
        form.add_error(None, _("Invite at least two raters."))
    if round.raters.filter(user__is_active=False).exists():
        form.add_error(None, _("Remove the raters whose account has been deactivated."))
    if form.is_valid():
        try:
            services.start_round(
                round,
                **{name: value for name, value in form.cleaned_data.items() if value is not None},
            )
        except InputError as error:
            form.add_error(None, translate_input_error(error))
        else:
            messages.success(request, _("The raters will find this round on their home page."))
            return redirect(round)
    return _render_round(request, round, plan_form=form)


@require_round("POST")
def close_round(request: HttpRequest, round: Round) -> HttpResponse:
    services.set_round_closed(round, "reopen" not in request.POST)
    return redirect(round)


@idempotent
@require_round("GET", "POST")
def delete_round(request: HttpRequest, round: Round) -> HttpResponse:
    if request.method != "POST":
        return render_confirmation(
            request,
            question=_("Delete this round?"),
            subject=round.title,
            consequence=_(
                "Its ratings and uploaded recordings are deleted for good. Learners’ "
                "attempts and fitted regressions stay."
            ),
            button_label=_("Delete"),
            cancel_url=round.get_absolute_url(),
        )
    services.delete_round(round)
    return redirect("rating:rounds", round.classroom_id)


def _render_round(request: HttpRequest, round: Round, **forms: object) -> HttpResponse:
    """Render the round's page. Bound `forms` replace the empty ones in the context."""
    prefetch_related_objects([round.classroom], "teachers")
    items, raters = get_accessible_items(round), list(round.raters.select_related("user"))
    no_audio_count = items.filter(pk__in=get_item_ids_without_audio(round)).count()
    context = {
        "classroom": round.classroom,
        "round": round,
        "no_audio_count": no_audio_count,
        "progress_by_rater": queries.get_progress_by_rater(round, raters),
        "is_still_rating": queries.is_still_rating(get_authenticated_user(request), round),
        "uploads": items.filter(learner=None).prefetch_related("clips").order_by("pk"),
    }
    if round.state == Round.State.DRAFT:
        allocatable_items = services.to_allocation_items(get_allocatable_items(round))
        item_speakers = [(item.speaker, item.native) for item in allocatable_items]
        context |= {
            "no_consent_count": items.count() - no_audio_count - len(allocatable_items),
            "default_plan": build_default_plan(allocatable_items),
            "min_speakers": MIN_SPEAKERS,
            "rater_form": RaterForm(round, None),
            "plan_form": PlanForm(),
        }
    else:
        allocated_items = items.filter(Exists(Task.objects.filter(item=OuterRef("pk"))))
        item_speakers = list(allocated_items.values_list("speaker", "native"))
    context |= {
        "item_count": len(item_speakers),
        "speaker_count": len(set(item_speakers)),
        "native_count": sum(native for _speaker, native in set(item_speakers)),
    }
    return render(request, "rating/round.html", context | forms)
