from typing import Any

from django.db import migrations, models
from django.db.models import Case, F, OuterRef, Q, Subquery, Value, When
from django.db.models.functions import Coalesce, Round


def recount(apps: Any, schema_editor: Any) -> None:
    efforts = apps.get_model("takes", "Effort").objects.exclude(best=None)
    same = {name: OuterRef(name) for name in ("assignment", "learner", "prompt")}
    tries = apps.get_model("takes", "Take").objects.filter(**same)
    latest = tries.exclude(op=None).order_by("-pk").values("regression_version")[:1]
    efforts.update(highest=F("best"), regression=Coalesce(Subquery(latest), Value("")))
    marked = Q(review__op__isnull=False)
    best = (
        tries.filter(marked | Q(op__isnull=False, regression_version=OuterRef("regression")))
        .annotate(
            mark=Coalesce("review__op", Round("op", 1), output_field=models.FloatField()),
            unchecked=Case(When(marked | Q(checked_against_raters=True), then=False), default=True),
            source=Case(When(marked, then=Value("")), default="regression_version"),
        )
        .order_by("-mark", "unchecked")[:1]
    )
    efforts.update(
        best=best.values("mark"),
        estimate=best.values("unchecked"),
        regression=best.values("source"),
    )


class Migration(migrations.Migration):
    dependencies = [("takes", "0002_expiring_recordings")]

    operations = [
        migrations.AddField("effort", "highest", models.FloatField(null=True)),
        migrations.AddField("effort", "regression", models.CharField(blank=True, max_length=100)),
        migrations.RunPython(recount, migrations.RunPython.noop),
    ]
