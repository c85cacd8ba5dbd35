"""HTML views with which a user creates and revokes API tokens."""

from datetime import timedelta

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_http_methods

from practice.accounts.access import get_authenticated_user
from practice.accounts.forms import PasswordConfirmationForm
from practice.accounts.idempotency import compute_fingerprint, idempotent
from practice.api.models import Token, hash_secret
from practice.core.http import get_post_data, render_confirmation

MAX_TOKENS = 20
# Within this interval, resubmitting the token form shows the same secret again.
SECRET_REPLAY_DURATION = timedelta(minutes=1)


class TokenForm(PasswordConfirmationForm, forms.ModelForm):
    """Asks for a token's name and the user's password."""

    class Meta:
        model = Token
        fields = ["name"]
        help_texts = {"name": gettext_lazy("For instance, the program that will use it.")}

    def clean_name(self) -> str:
        names = Token.objects.valid_for(self.instance.user).values_list("name", flat=True)
        # Token names are unique per user, so that reloading the page creates no second token.
        if self.cleaned_data["name"] in names:
            raise forms.ValidationError(_("You already have a token with this name."))
        if len(names) >= MAX_TOKENS:
            message = _("You have %(limit)s tokens, and more do not fit. Revoke one first.")
            raise forms.ValidationError(message, params={"limit": MAX_TOKENS})
        return self.cleaned_data["name"]


@require_http_methods(["GET", "HEAD", "POST"])
@idempotent
def manage_tokens(request: HttpRequest) -> HttpResponse:
    """List the user's tokens. A POST issues one, and shows its secret once."""
    user = get_authenticated_user(request)
    # `seed` determines the token's secret, so it must not be stored. It is the request's
    # fingerprint without the user ID, and so differs from the one that `idempotent` stores.
    seed = compute_fingerprint(request, None)
    secret = _find_recent_secret(request, seed) if seed else None
    form = TokenForm(request, None if secret else get_post_data(request), instance=Token(user=user))
    if form.is_valid():
        # Show the new secret in this response: a redirect would require storing it in the session
        # or a cookie.
        form, secret = TokenForm(request, None), form.instance.issue_secret(seed)
    tokens = Token.objects.valid_for(user).order_by("-pk")
    return render(request, "api/tokens.html", {"form": form, "secret": secret, "tokens": tokens})


@require_http_methods(["GET", "HEAD", "POST"])
@idempotent
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(get_authenticated_user(request).api_tokens, pk=pk)
    if request.method != "POST":
        return render_confirmation(
            request,
            question=_("Revoke this token?"),
            subject=token.name,
            consequence=_(
                "Every program that uses it loses access at once. This cannot be undone."
            ),
            button_label=_("Revoke"),
            cancel_url=reverse("api:tokens"),
        )
    token.delete()
    messages.success(request, _("The token no longer works."))
    return redirect("api:tokens")


def _find_recent_secret(request: HttpRequest, seed: str) -> str | None:
    """Return the secret of the token that was just issued with `seed`, if there is one."""
    valid_tokens = Token.objects.valid_for(get_authenticated_user(request))
    for token in valid_tokens.filter(created__gt=timezone.now() - SECRET_REPLAY_DURATION):
        if hash_secret(secret := token.derive_secret(seed)) == token.digest:
            return secret
    return None
