"""Forms for classroom settings, roster upload and class codes."""

from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from practice.accounts.models import User
from practice.classes.models import Classroom
from practice.classes.roster_parser import MAX_ROSTER_BYTES, RosterEntry, parse_roster
from practice.classes.services import find_classroom_by_code
from practice.throttling.failed_attempts import throttle_class_code
from scoring.errors import InputError


class NewClassForm(forms.ModelForm):
    class Meta:
        model = Classroom
        fields = ["name", "language"]


class RenameClassForm(forms.ModelForm):
    class Meta:
        model = Classroom
        fields = ["name"]


class CoTeacherForm(forms.Form):
    """Resolves `username` to a User who can teach."""

    username = forms.CharField(label=_("A colleague’s username"), max_length=150)

    def clean_username(self) -> User:
        user = User.objects.filter(username__iexact=self.cleaned_data["username"]).first()
        if not (user and user.can_teach):
            raise forms.ValidationError(
                _("No teacher has this username. The administrator can make somebody a teacher.")
            )
        return user


class RosterForm(forms.Form):
    """Parses the uploaded `roster` file into a list of RosterEntry."""

    roster = forms.FileField(
        label=_("CSV or Excel file"), widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.xlsx"})
    )

    def clean_roster(self) -> list[RosterEntry]:
        try:
            return parse_roster(self.cleaned_data["roster"].read(MAX_ROSTER_BYTES + 1))
        except InputError as error:
            raise forms.ValidationError(str(error)) from error


class ClassCodeForm(forms.Form):
    """Resolves `code` to a Classroom, and rate-limits incorrect codes."""

    code = forms.CharField(
        label=_("Class code"),
        max_length=20,
        widget=forms.TextInput({"autocapitalize": "characters", "autocomplete": "off"}),
    )

    def __init__(self, request: HttpRequest, *args: Any) -> None:
        super().__init__(*args)
        self._request = request

    def clean_code(self) -> Classroom:
        with throttle_class_code(self._request):
            if classroom := find_classroom_by_code(self.cleaned_data["code"]):
                return classroom
            message = _("No class has this code. Ask your teacher for the new one.")
            raise forms.ValidationError(message)
