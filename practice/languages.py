"""Form and model field choices for the practice language."""

from django.conf.locale import LANG_INFO
from django.utils.translation import gettext as _

from scoring.language import list_language_codes


def language_choices() -> list[tuple[str, str]]:
    """Return `(code, translated name)` for each language that can be scored."""
    return [(code, _(str(LANG_INFO[code]["name"]))) for code in list_language_codes()]
