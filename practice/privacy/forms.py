from django import forms
from django.utils.translation import gettext_lazy as _

from practice.accounts.models import School


class RetentionForm(forms.ModelForm):
    """The number of days after which the school's recordings are deleted."""

    class Meta:
        model = School
        fields = ["recording_days"]
        help_texts = {"recording_days": _("From 1 to 3650. The scores stay.")}
