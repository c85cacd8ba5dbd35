"""The administrator's views for managing regressions."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.decorators import method_decorator
from django.utils.translation import gettext as _
from django.views import View
from django.views.generic import FormView

from practice.accounts.access import AdministratorRequiredMixin
from practice.accounts.idempotency import idempotent
from practice.core.http import build_download_response, render_confirmation
from practice.languages import language_choices
from practice.regressions import services
from practice.regressions.forms import ImportForm
from practice.regressions.models import StoredRegression, load_shipped_regression


@method_decorator(idempotent, name="post")
class RegressionsView(AdministratorRequiredMixin, FormView):
    """Lists the regressions by language, and imports a file."""

    template_name = "regressions/list.html"
    form_class = ImportForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        stored = StoredRegression.objects.select_related("fit__round__classroom").order_by("-pk")
        languages = [
            {
                "name": name,
                "shipped": load_shipped_regression(code),
                "active": StoredRegression.get_last_activated(code),
                "stored": stored.filter(language=code),
            }
            for code, name in language_choices()
        ]
        return super().get_context_data(languages=languages, **kwargs)

    def form_valid(self, form: ImportForm) -> HttpResponse:
        services.store_regression(form.cleaned_data["file"], form.language)
        messages.success(self.request, _("The regression has been imported. It is not active yet."))
        return redirect("regressions:list")


@method_decorator(idempotent, name="post")
class ChangeView(AdministratorRequiredMixin, View):
    """POST activates, rolls back or deletes a regression. GET confirms a deletion."""

    def get(self, request: HttpRequest, pk: int) -> HttpResponse:
        stored = get_object_or_404(StoredRegression, pk=pk, used=False)
        return render_confirmation(
            request,
            question=_("Remove this regression?"),
            subject=stored.version,
            consequence=_("It is deleted for good. It has never been active, so no marks change."),
            button_label=_("Remove"),
            cancel_url=reverse("regressions:list"),
            button_name="remove",
        )

    def post(self, request: HttpRequest, pk: int) -> HttpResponse:
        stored = get_object_or_404(StoredRegression, pk=pk)
        if "remove" in request.POST:
            succeeded = StoredRegression.objects.filter(pk=pk, used=False).delete()[0] > 0
        elif "roll-back" in request.POST:
            succeeded = services.roll_back_regression(stored)
        else:
            succeeded = "activate" in request.POST and services.activate_regression(stored)
        if succeeded:
            messages.success(request, _("Your choice has been saved."))
        else:
            messages.warning(request, _("That is no longer possible. Nothing has been changed."))
        return redirect("regressions:list")


class ExportView(AdministratorRequiredMixin, View):
    def get(self, request: HttpRequest, pk: int) -> HttpResponse:
        stored = get_object_or_404(StoredRegression, pk=pk)
        return build_download_response(
            stored.content.encode(), f"{stored.version}.json", "application/json"
        )
