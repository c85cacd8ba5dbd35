"""Template filters for localized content strings, topic names and phone labels."""

from functools import cache

from django import template
from django.conf import settings
from django.utils.html import format_html
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from practice.content import LocalizedText, load_content
from practice.prompts.models import Prompt
from scoring.language import list_language_codes

register = template.Library()
register.simple_tag(list_language_codes, name="practice_languages")


@register.filter
def localized_text(translations: LocalizedText) -> str:
    return translations.get(str(get_language())) or translations[settings.LANGUAGE_CODE]


@register.filter
def topic_name(prompt: Prompt) -> str:
    names = load_content(prompt.language).topics.get(prompt.topic)
    return localized_text(names) if names else prompt.topic


@register.filter
def sound_name(phone: str, language: str) -> str:
    """Return an HTML label for `phone`, such as "ui as in huis", with optionally visible IPA."""
    return _format_sound_name(phone, language, _("{spelling} as in {example}"))


# Cache the phone labels, because the feedback for one passage renders about a thousand of them.
@cache
def _format_sound_name(phone: str, language: str, format_string: str) -> str:
    ipa = format_html('<span class="ipa"> /{}/</span>', phone)
    # Show only the IPA symbol for a phone in an old result that the content no longer describes.
    if not (sound := load_content(language).sounds.get(phone)):
        return format_html("/{}/", phone)
    return format_html(
        format_string,
        spelling=format_html('<b lang="{}">{}</b>{}', language, sound.spelling, ipa),
        example=format_html('<i lang="{}">{}<u>{}</u>{}</i>', language, *sound.example_parts),
    )
