"""Template filter that renders QR codes."""

from functools import lru_cache

import segno
from django import template
from django.utils.safestring import SafeString, mark_safe

register = template.Library()


@register.filter
@lru_cache(maxsize=64)
def qr_code(url: str) -> SafeString:
    """Render `url` as an inline SVG QR code. It contains only paths, so it needs no escaping."""
    code = segno.make_qr(url, mask=0)
    return mark_safe(code.svg_inline(omitsize=True, light="#fff", svgclass="qr"))
