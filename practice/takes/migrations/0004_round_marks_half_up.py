from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from django.db import migrations


def round_half_up(value: float) -> float:
    """Round to one decimal, ties away from zero, ignoring floating-point error below 1e-9."""
    return float(Decimal(str(round(value, 9))).quantize(Decimal("0.1"), ROUND_HALF_UP))


def round_marks(apps: Any, schema_editor: Any) -> None:
    """Correct the `Effort` scores whose tie the built-in `round` rounded down (7.25 to 7.2)."""
    efforts = apps.get_model("takes", "Effort").objects
    takes = apps.get_model("takes", "Take").objects.exclude(assignment=None).exclude(op=None)
    columns = ("assignment", "learner", "prompt", "regression_version", "op")
    rows = takes.filter(review__op=None).values_list(*columns)
    for assignment, learner, prompt, regression, op in rows:
        if (mark := round_half_up(op)) != round(op, 1):
            effort = efforts.filter(assignment=assignment, learner=learner, prompt=prompt)
            effort.filter(highest__lt=mark).update(highest=mark)
            effort.filter(best__lt=mark, regression=regression).update(best=mark)


class Migration(migrations.Migration):
    dependencies = [("takes", "0003_marks_on_one_scale")]

    operations = [migrations.RunPython(round_marks, migrations.RunPython.noop)]
