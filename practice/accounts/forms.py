"""Forms for accounts, passwords, roles and site-wide settings."""

from functools import cache
from typing import Any, cast
from zoneinfo import available_timezones

from django import forms
from django.contrib.auth.forms import (
    AuthenticationForm,
    PasswordChangeForm,
    SetPasswordForm,
    UserCreationForm,
    UsernameField,
)
from django.db.models.functions import Lower
from django.http import HttpRequest
from django.utils.html import escape
from django.utils.translation import gettext_lazy as _

from practice.accounts.models import CAN_TEACH, School, User
from practice.accounts.services import get_solely_taught_classrooms
from practice.throttling import failed_attempts


class NewAccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username", "name"]
        field_classes = {"username": UsernameField}
        labels = {"name": _("Name (optional)")}
        help_texts = {"username": _("Letters and digits, without spaces.")}


class SignInForm(AuthenticationForm):
    """Login form that rate-limits failed attempts."""

    request: HttpRequest

    def clean(self) -> dict[str, Any]:
        with failed_attempts.throttle_login(self.request, self.cleaned_data.get("username", "")):
            return super().clean()


class ChangePasswordForm(PasswordChangeForm):
    """Password change form that rate-limits incorrect values of `old_password`."""

    def __init__(self, request: HttpRequest, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._request = request

    def clean_old_password(self) -> str:
        failed_attempts.confirm_password(self._request, self.cleaned_data["old_password"])
        return self.cleaned_data["old_password"]


class PasswordConfirmationForm(forms.Form):
    """Re-authenticates the user, because a session may be left open on a shared computer."""

    password = forms.CharField(
        label=_("Your password"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    def __init__(self, request: HttpRequest, data: Any, **kwargs: Any) -> None:
        super().__init__(data, **kwargs)
        self.request = request
        if not cast(User, request.user).has_usable_password():
            del self.fields["password"]

    def clean_password(self) -> None:
        failed_attempts.confirm_password(self.request, self.cleaned_data["password"])


class SignUpPolicyForm(forms.ModelForm):
    class Meta:
        model = School
        fields = ["open_sign_up"]


@cache
def _get_time_zone_choices() -> list[tuple[str, str]]:
    zone_names = sorted(
        name for name in available_timezones() if "/" in name and "Etc/" not in name
    )
    return [(name, name.replace("_", " ")) for name in ("UTC", *zone_names)]


class TimeZoneForm(forms.ModelForm):
    time_zone = forms.ChoiceField(
        label=_("Time zone"),
        choices=_get_time_zone_choices,
        help_text=_("Due dates end, and days begin, at midnight in this zone."),
    )

    class Meta:
        model = School
        fields = ["time_zone"]


class SuccessorForm(forms.Form):
    """Selects a new teacher for the classrooms in which `user` is the only teacher.

    The `successor` field exists only if there is such a classroom.
    """

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user, self.classes = user, list(get_solely_taught_classrooms(user))
        if self.classes:
            self.fields["successor"] = forms.ModelChoiceField(
                User.objects.filter(CAN_TEACH).exclude(pk=user.pk).order_by(Lower("username")),
                label=_("Who takes over these classes?"),
                help_text=escape(", ".join(classroom.name for classroom in self.classes)),
            )

    def transfer_classrooms(self) -> None:
        if self.classes:
            self.cleaned_data["successor"].classes_taught.add(*self.classes)


class RoleForm(SetPasswordForm, SuccessorForm):
    """Collects what changing the role of `user` between learner and teacher requires.

    That is a new password, and a new teacher for any classroom that only `user` teaches.
    """

    def __init__(self, user: User, **kwargs: Any) -> None:
        # SetPasswordForm consumes the first `user` and forwards the second to SuccessorForm.
        super().__init__(user, user, **kwargs)
