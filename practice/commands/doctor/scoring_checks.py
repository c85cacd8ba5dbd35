"""Checks of the speech models and the active calibrations."""

from practice.commands.demo.clips import LANGUAGE, load_clips
from practice.commands.doctor.findings import (
    Check,
    Findings,
    report_ok,
    report_problem,
    report_warning,
)
from practice.regressions.models import StoredRegression
from scoring.language import list_language_codes
from scoring.models.registry import get_model_directory


def _check_scoring() -> Findings:
    # Deferred import, so that an ImportError is reported as a finding.
    from scoring.scorer import score_file, warm_up_models
    from scoring.text import pronounce

    warm_up_models()
    clip = next(clip for clip in load_clips() if clip.is_fluent and not clip.mispronounced_sound)
    result = score_file(clip.path, pronounce(clip.text, LANGUAGE), LANGUAGE, "doctor")
    if result.status == "scored":
        yield report_ok(
            f"The models in {get_model_directory()} load, and gave a sample reading {result.op}."
        )
    else:
        yield report_problem(f"A sample reading was refused as {result.status}.", SCORING.remedy)


def _check_calibration() -> Findings:
    for language in list_language_codes():
        stored = StoredRegression.get_last_activated(language)
        if stored and stored.compatible_regression:
            yield report_ok(f"{stored.version} is in use.")
        elif stored:
            text = f"{stored.version} does not fit the present model, and is not used."
            yield report_warning(text, CALIBRATION.remedy)
        else:
            yield report_ok(f"The model's own regression is in use for {language}.")


SCORING = Check(
    "Scoring", _check_scoring, "Correct or unset HARDOP_MODEL_DIR, or install Hardop again."
)
CALIBRATION = Check(
    "Calibration", _check_calibration, "Fit a new one, or roll it back under Manage, Calibration."
)
