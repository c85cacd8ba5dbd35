"""Deduplication of form submissions, across threads and servers.

Django masks the CSRF token with a new random value on every page load, so the masked token serves
as the idempotency key. Two POST requests are duplicates if their user, URL, fields and files match.
"""

import json
import time
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from hashlib import sha256
from typing import Any

from django.contrib.auth import login
from django.db import transaction
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.views import csrf

from practice.accounts.models import FormSubmission
from practice.storage.database import release_connection

LEASE_DURATION = timedelta(minutes=2)
"""How long a pending submission blocks its duplicates, in case its server has crashed."""
REPLAY_DURATION = timedelta(days=1)
_POLL_INTERVAL_SECONDS = 0.1

type View = Callable[..., HttpResponseBase]


def idempotent(view: View) -> View:
    """Run `view` once per submission, and answer each duplicate with the same redirect.

    A duplicate waits while the original request is pending. Only redirects are recorded: after any
    other response or an exception, the duplicate runs `view` itself. No transaction spans `view`,
    which may hash a password or score audio.
    """

    @wraps(view)
    def run_once(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not (fingerprint := compute_fingerprint(request, request.user.pk)):
            return view(request, *args, **kwargs)
        while original := _acquire_lease(fingerprint):
            if original.location:
                return _replay_submission(request, original)
            release_connection()
            time.sleep(_POLL_INTERVAL_SECONDS)
        pending = FormSubmission.objects.filter(fingerprint=fingerprint, location="")
        try:
            response = view(request, *args, **kwargs)
            if isinstance(response, HttpResponseRedirect) and request.user.is_authenticated:
                pending.update(
                    location=response.url,
                    user=request.user.pk,
                    password_stamp=request.user.password_stamp,
                    expires=timezone.now() + REPLAY_DURATION,
                )
            return response
        finally:
            pending.delete()

    return run_once


def handle_csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponseBase:
    """Respond to a failed CSRF check, and redirect instead if the request is a repeated sign-up.

    The first sign-up request logs the user in, which rotates the CSRF token, so its duplicate fails
    the check. The duplicate gets the same redirect as the first request.
    """
    if request.user.is_authenticated:
        submissions = FormSubmission.objects.filter(user=request.user.pk)
        if original := submissions.filter(fingerprint=compute_fingerprint(request, None)).first():
            return HttpResponseRedirect(original.location)
    return csrf.csrf_failure(request, reason)


def compute_fingerprint(request: HttpRequest, user_id: int | None) -> str | None:
    """Return an HMAC of the submission, or None if `request.POST` has no CSRF token.

    The token's random mask is stored nowhere, so the HMAC cannot be used to guess a field's value.
    """
    if not request.POST.get("csrfmiddlewaretoken"):
        return None
    files_digest = sha256()
    for _field_name, uploads in request.FILES.lists():
        for upload in uploads:
            for chunk in upload.chunks():
                files_digest.update(chunk)
            upload.seek(0)
    fields = sorted(request.POST.lists())
    content = json.dumps([user_id, request.get_full_path(), fields, files_digest.hexdigest()])
    return salted_hmac("hardop.form-submission", content, algorithm="sha256").hexdigest()


def _acquire_lease(fingerprint: str) -> FormSubmission | None:
    """Record a form submission as pending and return None, unless it is a duplicate.

    For a duplicate, return the unexpired `FormSubmission` that has the same fingerprint.
    """
    now = timezone.now()
    if original := FormSubmission.objects.filter(fingerprint=fingerprint, expires__gt=now).first():
        return original
    with transaction.atomic():
        expired = FormSubmission.objects.filter(expires__lte=now)
        unlocked = expired.select_for_update(skip_locked=True)
        FormSubmission.objects.filter(pk__in=unlocked.values("pk")).delete()
        submission, created = FormSubmission.objects.get_or_create(
            fingerprint=fingerprint, defaults={"expires": now + LEASE_DURATION}
        )
    return None if created else submission


def _replay_submission(request: HttpRequest, original: FormSubmission) -> HttpResponseRedirect:
    """Answer a duplicate POST with the redirect that was recorded for the `original` submission.

    The user is also logged in again, because a browser discards the cookies of an aborted request.
    """
    user = original.user
    is_valid_login = user and user.is_active and user.password_stamp == original.password_stamp
    if is_valid_login and user != request.user:
        login(request, user)
    return HttpResponseRedirect(original.location)
