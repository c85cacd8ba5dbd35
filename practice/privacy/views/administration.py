"""The administrator's views for the retention period, and to delete or deactivate an account."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.generic import FormView

from practice.accounts.access import AdministratorRequiredMixin
from practice.accounts.forms import SuccessorForm
from practice.accounts.models import School
from practice.accounts.views.administration import AccountFormView
from practice.privacy import retention
from practice.privacy.forms import RetentionForm
from practice.privacy.models import Erasure
from practice.privacy.services import request_erasure
from practice.privacy.tasks import expire_recordings
from practice.rating.services import reallocate_after_activation_change


class RetentionView(AdministratorRequiredMixin, FormView):
    """Sets the retention period. A shorter one needs confirmation, as it deletes recordings."""

    form_class = RetentionForm
    template_name = "privacy/retention.html"
    extra_context = {"grace": retention.ROUND_GRACE_DAYS}

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"instance": School.get_current()}

    def form_valid(self, form: RetentionForm) -> HttpResponse:
        days, previous_days = form.cleaned_data["recording_days"], form.initial["recording_days"]
        if (previous_days is None or days < previous_days) and "confirmed" not in self.request.POST:
            context = {"days": days, "expired_count": retention.count_expired_recordings(days)}
            return render(self.request, "privacy/shorten.html", context)
        form.save()
        expire_recordings.enqueue()
        messages.success(self.request, _("Your choice has been saved."))
        return redirect("privacy:retention")


class DeleteAccountView(AccountFormView):
    """Erases an account, after transferring the classrooms that only this user teaches."""

    form_class = SuccessorForm
    template_name = "privacy/delete_learner.html"
    success_message = _("The account is closed, and everything in it is being deleted.")

    @transaction.atomic
    def form_valid(self, form: SuccessorForm) -> HttpResponse:
        form.transfer_classrooms()
        request_erasure(self.learner, Erasure.What.ACCOUNT)
        return super().form_valid(form)


class ActivationView(AccountFormView):
    """Deactivates or reactivates an account. Deactivation blocks sign-in and deletes nothing."""

    form_class = SuccessorForm
    template_name = "privacy/activation.html"

    @transaction.atomic
    def form_valid(self, form: SuccessorForm) -> HttpResponse:
        form.transfer_classrooms()
        self.learner.is_active = "activate" in self.request.POST
        self.learner.save(update_fields=["is_active"])
        reallocate_after_activation_change(self.learner)
        return super().form_valid(form)
