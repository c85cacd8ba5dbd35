"""Signed links that sign in to a demo account. They return 404 unless `settings.DEMO` is set."""

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_safe

from practice.accounts.models import User

_SALT = "hardop.demo"


def build_sign_in_path(user: User) -> str:
    return reverse("demo:sign-in", args=[signing.Signer(salt=_SALT, sep=".").sign(str(user.pk))])


@login_not_required
@require_safe
def sign_in_demo_user(request: HttpRequest, token: str) -> HttpResponse:
    if not settings.DEMO:
        raise Http404
    try:
        user = get_object_or_404(User, pk=signing.Signer(salt=_SALT, sep=".").unsign(token))
    except signing.BadSignature as error:
        raise Http404 from error
    login(request, user)
    return redirect(user.classes_taught.order_by("pk").first() or "homework:list")
