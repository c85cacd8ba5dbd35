from django import forms
from django.utils.translation import gettext_lazy as _

MAX_COMMENT_CHARACTERS = 2000


class ReviewForm(forms.Form):
    """A teacher's score and comment for one take."""

    op = forms.FloatField(
        label=_("Your mark (optional)"),
        min_value=1,
        max_value=10,
        required=False,
        widget=forms.NumberInput({"step": 0.1}),
    )
    comment = forms.CharField(
        label=_("Comment for the learner"),
        max_length=MAX_COMMENT_CHARACTERS,
        required=False,
        widget=forms.Textarea({"rows": 2, "dir": "auto"}),
    )
    # The hash (`get_review_version`) of the stored review when the page was rendered. It detects
    # that another teacher has saved a review since.
    version = forms.CharField(required=False, widget=forms.HiddenInput)
