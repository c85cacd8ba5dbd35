"""Template filters and tags for the recorder pages."""

from django import template
from django.conf import settings

from practice.core.wav import AUDIO_ACCEPT
from practice.prompts.models import Prompt
from practice.takes.feedback.words import Token, tokenize_text
from practice.takes.senders import derive_account_id, derive_encryption_key
from scoring.limits import MAX_AUDIO_SECONDS
from scoring.text import pronounce

register = template.Library()
register.filter(derive_account_id)
register.filter(derive_encryption_key)


@register.filter("tokens")
def tokenize_prompt(prompt: Prompt) -> list[Token]:
    spoken_words = [word.text for word in pronounce(prompt.text, prompt.language)]
    return tokenize_text(prompt.text, spoken_words)


@register.simple_tag(name="audio_accept")
def get_audio_accept() -> str:
    return AUDIO_ACCEPT


@register.simple_tag(name="recording_limits")
def get_recording_limits() -> dict[str, int]:
    max_bytes = settings.UPLOAD_MAX_BYTES
    return {"seconds": MAX_AUDIO_SECONDS, "bytes": max_bytes, "megabytes": max_bytes // 1_000_000}
