"""Administrator views for listing, adding and removing library prompts."""

from django.contrib import messages
from django.db.models import F, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse, reverse_lazy
from django.utils.decorators import method_decorator
from django.utils.translation import gettext as _
from django.views import View
from django.views.generic import FormView, ListView

from practice.accounts.access import AdministratorRequiredMixin
from practice.accounts.idempotency import idempotent
from practice.core.http import render_confirmation
from practice.prompts.forms import SentenceForm
from practice.prompts.models import Prompt
from practice.prompts.services import remove_prompt


class PromptListView(AdministratorRequiredMixin, ListView):
    paginate_by = 25
    template_name = "prompts/manage.html"

    def get_queryset(self) -> QuerySet[Prompt]:
        search_text = self.request.GET.get("search", "").replace("\0", "").strip()[:200]
        prompts = Prompt.objects.listed().filter(text__icontains=search_text)
        return prompts.order_by(F("position").asc(nulls_first=True), "-pk")


@method_decorator(idempotent, name="post")
class AddPromptView(AdministratorRequiredMixin, FormView):
    form_class = SentenceForm
    template_name = "prompts/add.html"
    success_url = reverse_lazy("prompts:manage")

    def form_valid(self, form: SentenceForm) -> HttpResponse:
        form.save()
        messages.success(self.request, _("The sentence has been added."))
        if form.guessed_words:
            warning = _("Hardop had to guess how to say: %(words)s")
            messages.warning(self.request, warning % {"words": ", ".join(form.guessed_words)})
        return super().form_valid(form)


@method_decorator(idempotent, name="post")
class RemovePromptView(AdministratorRequiredMixin, View):
    def get(self, request: HttpRequest, pk: int) -> HttpResponse:
        prompt = _get_removable_prompt(pk)
        return render_confirmation(
            request,
            question=_("Remove this text?"),
            subject=prompt.title or prompt.text,
            consequence=_(
                "It leaves the library of the whole school for good. Assignments that "
                "already have it keep it, and learners keep their attempts."
            ),
            button_label=_("Remove"),
            cancel_url=reverse("prompts:manage"),
        )

    def post(self, request: HttpRequest, pk: int) -> HttpResponse:
        prompt = _get_removable_prompt(pk)
        remove_prompt(prompt)
        messages.success(request, _("Removed: %(text)s") % {"text": prompt.title or prompt.text})
        return redirect("prompts:manage")


def _get_removable_prompt(pk: int) -> Prompt:
    prompt = get_object_or_404(Prompt.objects.listed(), pk=pk)
    if not prompt.removable:
        raise Http404
    return prompt
