"""The form for importing a regression file."""

from django import forms
from django.utils.translation import gettext_lazy as _

from practice.core.input_errors import translate_input_error
from practice.regressions.models import StoredRegression, load_shipped_regression
from scoring.assessment.fit_validation import get_recorded_correlation, validate_fit
from scoring.assessment.regression import Regression
from scoring.assessment.regression_file import MAX_FILE_BYTES, parse_regression
from scoring.errors import InputError
from scoring.language import list_language_codes


class ImportForm(forms.Form):
    """Parses and validates the uploaded file. After validation, `language` is its language."""

    file = forms.FileField(
        label=_("A regression exported from Hardop"), widget=forms.FileInput({"accept": ".json"})
    )
    language: str

    def clean_file(self) -> Regression:
        shipped = {code: load_shipped_regression(code) for code in list_language_codes()}
        try:
            regression = parse_regression(self.cleaned_data["file"].read(MAX_FILE_BYTES + 1))
            # Select the language whose acoustic model the regression was fitted to. If none
            # matches, this picks any language, and `validate_fit` then rejects the file.
            self.language = max(shipped, key=lambda code: shipped[code].model == regression.model)
            regression = validate_fit(regression, shipped[self.language])
        except InputError as error:
            raise forms.ValidationError(translate_input_error(error)) from error
        # Reject a regression whose version already exists: trend charts and score labels assume
        # that all scores with one version come from the same regression.
        is_stored = StoredRegression.objects.filter(version=regression.version).exists()
        if is_stored or regression.version in {default.version for default in shipped.values()}:
            message = _("This site already has a regression named %(version)s.")
            raise forms.ValidationError(message % {"version": regression.version})
        if not get_recorded_correlation(regression):
            raise forms.ValidationError(_("This regression holds no measured agreement."))
        return regression
