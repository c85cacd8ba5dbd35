"""Add the raters' agreement (Cronbach's α) to each regression whose rating round still exists."""

import json
from statistics import pvariance
from typing import Any

from django.db import migrations

MIN_ITEMS = 3


def compute_alpha(scores_by_rater: list[dict[int, float]]) -> dict[str, Any]:
    """Return Cronbach's α over the items that all raters scored, or the reason for its absence."""
    overlap = set.intersection(*map(set, scores_by_rater))
    columns = [[scores[item] for item in overlap] for scores in scores_by_rater]
    totals, rater_count = [sum(row) for row in zip(*columns, strict=True)], len(columns)
    value, reason = None, None
    if rater_count < 2:
        reason = "one_rater"
    elif len(overlap) < MIN_ITEMS:
        reason = "too_little_data"
    elif len(set(totals)) == 1:
        reason = "no_variation"
    else:
        variance_ratio = sum(map(pvariance, columns)) / pvariance(totals)
        value = min(rater_count / (rater_count - 1) * (1 - variance_ratio), 1.0)
    return {"n": len(overlap), "value": value, "reason": reason}


def record_interrater_alpha(apps: Any, schema_editor: Any) -> None:
    rated_tasks = apps.get_model("rating", "Task").objects.filter(anchor=False).exclude(rated=None)
    for fit in apps.get_model("rating", "Fit").objects.select_related("regression"):
        tasks = rated_tasks.filter(rater__round=fit.round_id).order_by("position")
        rows = list(tasks.values_list("rater", "item", "scores"))
        alphas = {}
        for scale in fit.comparisons:
            first_scores: dict[int, dict[int, float]] = {}
            for rater_id, item_id, scores in rows:
                if scale in scores:
                    first_scores.setdefault(rater_id, {}).setdefault(item_id, scores[scale])
            # Exclude raters who gave every item the same score, as fitting the regression did.
            informative_scores = [
                scores
                for scores in first_scores.values()
                if len(scores) < MIN_ITEMS or len(set(scores.values())) > 1
            ]
            if informative_scores:
                alphas[scale] = compute_alpha(informative_scores)
        content = json.loads(fit.regression.content)
        content["provenance"].setdefault("interrater_alpha", alphas)
        fit.regression.content = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
        fit.regression.save(update_fields=["content"])


class Migration(migrations.Migration):
    dependencies = [("regressions", "0001_initial"), ("rating", "0002_clip_created")]

    operations = [migrations.RunPython(record_interrater_alpha, migrations.RunPython.noop)]
