"""Writes command results to standard output."""

import json
import sys
from typing import Any


def print_json(value: Any) -> None:
    """Print `value` as one line of JSON, and flush it so that a pipe receives it immediately."""
    print(json.dumps(value, allow_nan=False), flush=True)


def print_text(text: str) -> None:
    """Print `text`, with "?" for each character, such as IPA, that stdout's encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding))
