"""Views for initial setup, sign-up, login, logout and password change."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.decorators import method_decorator
from django.utils.translation import gettext_lazy as _
from django.views.generic import FormView

from practice.accounts import services
from practice.accounts.access import allow_anonymous
from practice.accounts.forms import ChangePasswordForm, NewAccountForm, SignInForm
from practice.accounts.idempotency import idempotent
from practice.accounts.models import School
from practice.throttling.failed_attempts import record_invalid_token


@allow_anonymous
@method_decorator(idempotent, name="dispatch")
class SetUpView(FormView):
    """Creates the first administrator, given a valid setup token."""

    form_class = NewAccountForm
    template_name = "accounts/set_up.html"

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not services.is_valid_setup_token(kwargs["token"]):
            record_invalid_token(request)
            return self._render_expired_link()
        return super().dispatch(request, *args, **kwargs)

    def form_valid(self, form: NewAccountForm) -> HttpResponse:
        user = form.save(commit=False)
        if not services.create_first_administrator(user):
            return self._render_expired_link()
        login(self.request, user)
        messages.success(self.request, _("You are the administrator. Hardop is ready to use."))
        return redirect("accounts:learners")

    def _render_expired_link(self) -> HttpResponse:
        return render(self.request, "accounts/link_expired.html", status=404)


@allow_anonymous
@method_decorator(idempotent, name="post")
class SignUpView(FormView):
    form_class = NewAccountForm
    template_name = "accounts/sign_up.html"

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not School.get_current().open_sign_up:
            return render(request, "accounts/sign_up_closed.html", status=403)
        return super().dispatch(request, *args, **kwargs)

    def form_valid(self, form: NewAccountForm) -> HttpResponse:
        login(self.request, form.save())
        messages.success(self.request, _("Welcome. From now on your attempts are saved."))
        return redirect("progress:home")


class SignInView(auth_views.LoginView):
    form_class = SignInForm
    template_name = "accounts/sign_in.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(school=School.get_current(), **kwargs)


@allow_anonymous
class SignOutView(auth_views.LogoutView):
    """Logout view. It allows anonymous users, so logout of an expired session succeeds."""


class ChangePasswordView(SuccessMessageMixin, auth_views.PasswordChangeView):
    form_class = ChangePasswordForm
    template_name = "accounts/change_password.html"
    success_url = reverse_lazy("progress:home")
    success_message = _("Your password has been changed.")

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"request": self.request}
