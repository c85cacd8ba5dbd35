from typing import Any

import django.core.validators
from django.db import migrations, models

_DEFAULT_DAYS = 90


def wait_for_a_choice(apps: Any, schema_editor: Any) -> None:
    """Disable the expiry of recordings on a site that has users and the default retention period.

    An upgrade must not delete recordings under a period that the administrator did not choose.
    """
    schools = apps.get_model("accounts", "School").objects
    if apps.get_model("accounts", "User").objects.exists():
        schools.get_or_create()
        schools.filter(recording_days=_DEFAULT_DAYS).update(recording_days=None)


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_school_recording_days"),
    ]

    operations = [
        migrations.AlterField(
            model_name="school",
            name="recording_days",
            field=models.PositiveSmallIntegerField(
                default=_DEFAULT_DAYS,
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(3650),
                ],
                verbose_name="Days that a recording is kept",
            ),
        ),
        migrations.RunPython(wait_for_a_choice),
    ]
