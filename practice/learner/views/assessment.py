"""Views of the assessment test: its introduction, its ten sentences and its report.

A sitting is one run of the test, identified by a UUID in the URL.
"""

from typing import Any
from uuid import UUID, uuid4

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import BadRequest
from django.core.signing import BadSignature
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from practice.core.http import parse_ids
from practice.learner import queries
from practice.learner.report import build_report
from practice.learner.services import skip_sentences
from practice.prompts.models import Kind
from practice.prompts.queries import get_library_prompts
from practice.takes.feedback.receipts import read_receipts
from practice.takes.results import get_reviewed_result
from scoring.result import ResultDict


@login_not_required
@never_cache
@require_safe
def show_introduction(request: HttpRequest, language: str) -> HttpResponse:
    """Render the test's introduction, with the user's earlier sittings."""
    user = request.user
    sittings = queries.list_recent_sittings(user, language) if user.is_authenticated else []
    context = {"language": language, "new_sitting": uuid4(), "sittings": sittings}
    return render(request, "learner/assessment/introduction.html", context)


@login_not_required
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def show_sitting(request: HttpRequest, language: str, sitting: UUID) -> HttpResponse:
    """Render the first sentence that is neither scored nor skipped, or else the report.

    A POST with `skip` skips a sentence. `?retry=` shows a skipped sentence again. An anonymous
    user's results are not stored: they arrive as signed `receipt` fields.
    """
    receipts, day = request.POST.getlist("receipt"), timezone.localdate()
    try:
        receipt_results = read_receipts(receipts, sitting)
    except BadSignature as error:
        raise BadRequest from error
    prompts = list(get_library_prompts(language, Kind.TEST))
    posted_skip_ids = set(parse_ids(request.POST, "skip"))
    skipped_ids = set(posted_skip_ids)
    results: dict[int | None, ResultDict | None] = {
        pk: result for pk, result in receipt_results.items() if pk not in skipped_ids
    }
    if request.user.is_authenticated:
        if posted_skip_ids:
            to_skip = [prompt for prompt in prompts if prompt.pk in posted_skip_ids]
            skip_sentences(request.user, sitting, to_skip)
            # Redirect only if there are no `receipts`: these signed results of sentences exist only
            # in the POST body, so a redirect would lose them.
            if not receipts:
                return redirect("assessment:sitting", language, sitting)
        skipped_ids |= queries.get_skipped_prompt_ids(request.user, sitting)
        for take in queries.get_sitting_takes(request.user, sitting).select_related("review"):
            results[take.prompt_id], day = get_reviewed_result(take), take.day

    context: dict[str, Any] = {"language": language, "sitting": sitting, "receipts": receipts}
    context["stateless"] = bool(receipts) or not request.user.is_authenticated
    unscored = [prompt for prompt in prompts if prompt.pk not in results]
    retries = [prompt for prompt in unscored if prompt.pk in parse_ids(request.GET, "retry")]
    if pending := retries or [prompt for prompt in unscored if prompt.pk not in skipped_ids]:
        context |= {"prompt": pending[0], "number": prompts.index(pending[0]) + 1}
        context |= {"total": len(prompts), "skipped_ids": sorted(posted_skip_ids)}
        return render(request, "learner/assessment/sentence.html", context)
    if unscored == prompts:
        messages.warning(request, _("Every sentence was skipped, so there is no report."))
        return redirect("assessment:introduction", language)
    context |= build_report([results.get(prompt.pk) for prompt in prompts], language)
    context |= {"day": day, "skipped_prompts": unscored}
    return render(request, "learner/assessment/report.html", context)
