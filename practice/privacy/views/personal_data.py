"""Views of the privacy notice, and for a user to download or delete their own data."""

from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from practice.accounts.access import get_authenticated_user
from practice.accounts.forms import PasswordConfirmationForm
from practice.accounts.models import School
from practice.accounts.services import get_solely_taught_classrooms, is_last_administrator
from practice.background.exports import create_export_response
from practice.core.http import get_post_data
from practice.privacy import archive
from practice.privacy.models import Erasure
from practice.privacy.retention import ROUND_GRACE_DAYS
from practice.privacy.services import delete_recording, request_erasure
from practice.storage.locks import acquire_advisory_lock


@login_not_required
@require_safe
def show_privacy_notice(request: HttpRequest) -> HttpResponse:
    context = {"days": School.get_current().recording_days, "grace": ROUND_GRACE_DAYS}
    return render(request, "privacy/page.html", context)


@require_safe
def show_personal_data(request: HttpRequest) -> HttpResponse:
    user = get_authenticated_user(request)
    context = {
        "days": School.get_current().recording_days,
        "take_count": user.takes.count(),
        "recording_count": user.takes.exclude(recording="").count(),
        "is_erasing": user.erasures.exists(),
        "export": user.exports.visible_to(user).filter(classroom=None).first(),
    }
    return render(request, "privacy/data.html", context)


@require_safe
def download_archive(request: HttpRequest) -> HttpResponse:
    user = get_authenticated_user(request)
    is_small = archive.is_small(user)
    return create_export_response(
        request, "hardop.zip", archive.write_archive, user.pk, is_small=is_small
    )


@require_POST
def delete_take_recording(request: HttpRequest, pk: int) -> HttpResponse:
    take = get_object_or_404(get_authenticated_user(request).takes, pk=pk)
    delete_recording(take)
    messages.success(request, _("The recording has been deleted. Its scores are still there."))
    return redirect(take)


@require_http_methods(["GET", "HEAD", "POST"])
def delete_personal_data(request: HttpRequest, what: str) -> HttpResponse:
    """Erase all the user's "recordings" or "attempts" (`what`), after a password confirmation."""
    if what not in (Erasure.What.RECORDINGS, Erasure.What.ATTEMPTS):
        raise Http404
    user = get_authenticated_user(request)
    form = PasswordConfirmationForm(request, get_post_data(request))
    if not form.is_valid():
        return render(request, f"privacy/delete_{what}.html", {"form": form})
    request_erasure(user, what)
    if not user.erasures.exists():
        messages.success(request, _("They have been deleted."))
    return redirect("privacy:data")


@require_http_methods(["GET", "HEAD", "POST"])
def delete_account(request: HttpRequest) -> HttpResponse:
    """Erase the user's account, unless it is the last administrator or a class's only teacher."""
    user = get_authenticated_user(request)
    form = PasswordConfirmationForm(request, get_post_data(request))
    is_confirmed = form.is_valid()
    with transaction.atomic():
        # Serialize account deletions with a lock. Otherwise a class's last two teachers could
        # delete their accounts concurrently, each seeing that the other remains.
        acquire_advisory_lock("leaving")
        is_only_administrator = is_last_administrator(user)
        sole_classrooms = get_solely_taught_classrooms(user).filter(archived=False)
        if is_only_administrator or sole_classrooms:
            context = {"is_only_administrator": is_only_administrator, "classes": sole_classrooms}
            return render(request, "privacy/still_needed.html", context)
        if not is_confirmed:
            return render(request, "privacy/delete_account.html", {"form": form})
        request_erasure(user, Erasure.What.ACCOUNT)
    logout(request)
    messages.success(request, _("The account is closed, and everything in it is being deleted."))
    return redirect("progress:home")
