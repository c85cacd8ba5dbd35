"""The prompts that a teacher can select for an assignment."""

from dataclasses import dataclass

from django.db.models import Q
from django.utils.translation import gettext as _

from practice.classes.models import Classroom
from practice.content import LEVELS
from practice.prompts.models import Kind, Prompt


@dataclass(frozen=True)
class PromptChoice:
    """One selectable option: a single prompt, or all prompts of a drill or of the test."""

    key: str
    label: str
    prompts: list[Prompt]


def get_prompt_choices(classroom: Classroom) -> dict[str, list[PromptChoice]]:
    """Return the choices for `classroom` by translated group heading, in display order."""
    prompts = Prompt.objects.filter(
        Q(classroom=None) | Q(classroom=classroom),
        language=classroom.language,
        owner=None,
        removed=False,
    )
    kind_headings = {Kind.CLASS: _("Texts of this class"), Kind.PASSAGE: _("Stories")}
    kind_headings |= {Kind.DRILL: _("Word pairs"), Kind.TEST: _("Test")}
    level_headings: dict[str, str] = {level: f"{_('Sentences')} {level}" for level in LEVELS}
    class_heading, *other_headings = kind_headings.values()
    groups: dict[str, dict[str, PromptChoice]] = {
        name: {} for name in (class_heading, *level_headings.values(), *other_headings)
    }
    for prompt in prompts:
        key, label = str(prompt.pk), prompt.title or prompt.text
        if prompt.kind == Kind.DRILL:
            key, label = f"drill-{prompt.drill}", f"{prompt.text} – {prompt.other_word}"
        elif prompt.kind == Kind.TEST:
            key, label = "test", _("The test of ten sentences")
        group = groups[kind_headings.get(Kind(prompt.kind)) or level_headings[prompt.level]]
        group.setdefault(key, PromptChoice(key, label, [])).prompts.append(prompt)
    return {name: list(group.values()) for name, group in groups.items() if group}
