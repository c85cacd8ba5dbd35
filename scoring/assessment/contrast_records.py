"""Loads the measured accuracy of minimal-pair decisions, which determines a drill's feedback."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from scoring.models.registry import DEFAULT_MODEL, get_model_directory

MIN_CASE_COUNT = 20
MIN_ACCURACY = 0.9


@dataclass(frozen=True)
class ContrastRecord:
    """Decision counts on real speech for one phone pair. The field names are keys in the file."""

    cases: int = 0
    """The number of test utterances on which the model made a decision."""
    right: int = 0
    """The number of those decisions that were correct."""

    @property
    def feedback_mode(self) -> Literal["verdicts", "unchecked", "listening"]:
        """How a drill presents the model's decision.

        "verdicts" shows it. "unchecked" shows it with a caveat, as there are too few cases.
        "listening" hides it, as its accuracy is too low, and offers only playback.
        """
        if self.cases < MIN_CASE_COUNT:
            return "unchecked"
        return "verdicts" if self.right >= MIN_ACCURACY * self.cases else "listening"


def format_contrast_name(phones: Iterable[str]) -> str:
    """Return the key of a phone pair in the records file, such as "aː/ɑ"."""
    return "/".join(sorted(phones))


def get_records_path(model_directory: Path, language: str, model_type: str) -> Path:
    return model_directory / language / f"{model_type}.contrasts.json"


def load_contrast_record(language: str, phones: Iterable[str]) -> ContrastRecord:
    """Return the default model's record for `phones`. An unmeasured pair has zero cases."""
    records = _load_records(get_records_path(get_model_directory(), language, DEFAULT_MODEL))
    return ContrastRecord(**records.get(format_contrast_name(phones), {}))


@cache
def _load_records(path: Path) -> dict[str, dict[str, int]]:
    return json.loads(path.read_text("utf-8")) if path.exists() else {}
