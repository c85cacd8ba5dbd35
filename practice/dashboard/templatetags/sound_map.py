"""Renders the cells of a classroom's table of accuracy per learner and phone.

The HTML is built in Python, because a template loop is too slow for over a thousand cells.
"""

from collections.abc import Sequence
from functools import cache

from django import template
from django.urls import reverse
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from practice.accounts.models import User
from practice.classes.models import Classroom
from practice.learner.sound_map import SoundStatistics

register = template.Library()
_SCORED_CELL_HTML = (
    '<a class="{}" href="{}?sound={}">{}/{}<span class="visually-hidden"> {}</span></a>'
)
_UNSCORED_CELL_HTML = '<span aria-hidden="true">–</span><span class="visually-hidden">{}</span>'
# Cache HTML escaping, because every row of the table escapes the same phones and status labels.
_escape_cached = cache(escape)


@register.simple_tag
def sound_cells(classroom: Classroom, learner: User, row: Sequence[SoundStatistics]) -> SafeString:
    """Return the `<td>` elements of one learner's row."""
    examples_url = escape(reverse("dashboard:examples", args=[classroom.pk, learner.pk]))
    labels = {"weak": _("practise"), "mixed": _("almost"), "good": _("good"), "few": _("too early")}
    unscored_html = _UNSCORED_CELL_HTML.format(_escape_cached(_("not checked")))

    def render_cell(entry: SoundStatistics) -> str:
        if (status := entry.status) == "unchecked":
            return unscored_html
        phone, label = _escape_cached(entry.sound.phone), _escape_cached(labels[status])
        return _SCORED_CELL_HTML.format(
            status, examples_url, phone, entry.correct, entry.judged, label
        )

    return mark_safe("".join(f"<td>{render_cell(entry)}</td>" for entry in row))
