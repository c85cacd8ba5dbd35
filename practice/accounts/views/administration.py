"""Administrator views for accounts and site-wide settings."""

from functools import cached_property
from typing import Any

from django.contrib.auth.forms import SetPasswordForm
from django.contrib.messages.views import SuccessMessageMixin
from django.core.exceptions import BadRequest
from django.db import transaction
from django.db.models.functions import Lower
from django.forms import ModelForm
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse_lazy
from django.utils.decorators import method_decorator
from django.utils.translation import gettext_lazy as _
from django.views.generic import CreateView, FormView, ListView, UpdateView

from practice.accounts.access import AdministratorRequiredMixin
from practice.accounts.forms import NewAccountForm, RoleForm, SignUpPolicyForm, TimeZoneForm
from practice.accounts.idempotency import idempotent
from practice.accounts.models import School, User

# The accounts that an administrator can edit: all except administrators' accounts and those with a
# pending deletion.
MANAGED_ACCOUNTS = (
    User.objects.exclude(erasures__what="account")
    .filter(is_superuser=False)
    .order_by(Lower("username"))
)


class AccountListView(AdministratorRequiredMixin, ListView):
    queryset = MANAGED_ACCOUNTS
    paginate_by = 50
    template_name = "accounts/learners.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        school = School.get_current()
        return super().get_context_data(
            days=school.recording_days,
            policy_form=SignUpPolicyForm(instance=school),
            zone_form=TimeZoneForm(instance=school),
            **kwargs,
        )


@method_decorator(idempotent, name="post")
class AddLearnerView(AdministratorRequiredMixin, SuccessMessageMixin, CreateView):
    form_class = NewAccountForm
    template_name = "accounts/add_learner.html"
    success_url = reverse_lazy("accounts:learners")
    success_message = _("%(username)s can now sign in.")


class AccountFormView(AdministratorRequiredMixin, SuccessMessageMixin, FormView):
    """Base view for a form that edits the account `pk`, which the form receives as `user`."""

    success_url = reverse_lazy("accounts:learners")
    success_message = _("Your choice has been saved.")

    @cached_property
    def learner(self) -> User:
        return get_object_or_404(MANAGED_ACCOUNTS, pk=self.kwargs["pk"])

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"user": self.learner}


class SetLearnerPasswordView(AccountFormView):
    form_class = SetPasswordForm
    template_name = "accounts/set_password.html"
    success_message = _("The new password has been set.")

    def form_valid(self, form: SetPasswordForm) -> HttpResponse:
        form.save()
        return super().form_valid(form)


class AddTeacherView(AddLearnerView):
    template_name = "accounts/add_teacher.html"

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"instance": User(is_teacher=True)}


class ChangeRoleView(AccountFormView):
    """Switches an account between the learner and teacher roles.

    A new password is required, because a learner's teachers may know the current one.
    """

    form_class = RoleForm
    template_name = "accounts/change_role.html"

    @transaction.atomic
    def form_valid(self, form: RoleForm) -> HttpResponse:
        self.learner.is_teacher = self.request.POST.get("role") == "teacher"
        form.save()
        if not self.learner.is_teacher:
            form.transfer_classrooms()
            self.learner.classes_taught.clear()
        return super().form_valid(form)


class SignUpPolicyView(AdministratorRequiredMixin, SuccessMessageMixin, UpdateView):
    http_method_names = ["post"]
    form_class: type[ModelForm] = SignUpPolicyForm
    success_url = reverse_lazy("accounts:learners")
    success_message = _("Your choice has been saved.")

    def get_object(self, queryset: Any = None) -> School:
        return School.get_current()


class TimeZoneView(SignUpPolicyView):
    form_class = TimeZoneForm

    def form_invalid(self, form: ModelForm) -> HttpResponse:
        raise BadRequest
