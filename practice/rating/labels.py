"""Translated labels for the codes in an agreement report."""

from django.utils.translation import gettext_lazy as _

from scoring.agreement import Estimate, Finding

SCALE_LABELS = {
    "op": _("Overall pronunciation"),
    "sq": _("Sounds"),
    "fl": _("Fluency"),
    "sr": _("Tempo"),
}
REASON_LABELS = {
    "too_little_data": _("too little data"),
    "constant_rater": _("a rater gave one score throughout"),
    "no_variation": _("no variation"),
    "one_rater": _("only one rater"),
    "no_natives": _("no natives"),
    "no_reliability": _("no α to correct with"),
}
FINDING_TEMPLATES = {
    "constant_rater": _(
        "Rater {first} gave one {scale} throughout and is left out of the correlations."
    ),
    "small_overlap": _(
        "Too few recordings were rated on {scale} by everyone. Rater {first} rated fewest."
    ),
    "raters_consistent": _(
        "Where it can be measured, raters give much the same score a second time."
    ),
    "rater_inconsistent": _("Rater {first} often gives another {scale} a second time."),
    "raters_agree": _("The raters’ agreement on {scale} is {level}."),
    "raters_disagree": _("The raters agree too little on {scale} to rely on their mean."),
    "natives_raise_alpha": _(
        "Natives make {scale} easier to agree on; without them the agreement is {level}."
    ),
    "groups_agree": _("Groups {first} and {second} rank the speakers alike on {scale}."),
    "groups_differ": _("Groups {first} and {second} rank the speakers differently on {scale}."),
    "standardising_helps": _(
        "On {scale}, groups {first} and {second} differ partly in how raters use the scale."
    ),
    "closest_to_op": _("Of the other scales, {first} follows OP most closely."),
    "best_measure": _(
        "Of TD, ROS and LR, {first} follows {scale} best: the correlation is {level}."
    ),
    "prediction": _("The correlation between Hardop’s {scale} and the raters’ is {level}."),
    "adds_to_ros": _("{first} tells something about OP that ROS does not."),
    "nothing_adds_to_ros": _("No other measure was shown to add to ROS."),
}
_LEVEL_LABELS = {
    "low": _("low"),
    "moderate": _("moderate"),
    "high": _("high"),
    "very_high": _("very high"),
}
_MEASURE_LABELS = {"predicted": _("Hardop’s score"), "sounds": _("Sound score")}


def get_measure_label(code: str) -> str:
    """Return the translated label of a measure or scale, or else `code` in uppercase.

    A rater or group name, such as "R1" or "A", is therefore returned unchanged.
    """
    return str(_MEASURE_LABELS.get(code, code.upper()))


def format_finding(finding: Finding, *, include_group: bool) -> str:
    """Return one finding of an agreement report as a translated sentence.

    With `include_group`, the sentence is prefixed with the name of the rater group.
    """
    estimate = finding.estimate or Estimate(0)
    is_negative = finding.code == "prediction" and (estimate.value or 0) < 0
    text = FINDING_TEMPLATES[finding.code].format(
        **dict(zip(("first", "second"), map(get_measure_label, finding.subjects), strict=False)),
        scale=get_measure_label(finding.scale or ""),
        level=_("negative") if is_negative else _LEVEL_LABELS.get(estimate.level or ""),
    )
    if include_group and finding.group:
        text = f"{_('Group')} {finding.group}: {text}"
    caveat = _("This is uncertain.")
    return f"{text} {caveat}" if estimate.uncertain else text
