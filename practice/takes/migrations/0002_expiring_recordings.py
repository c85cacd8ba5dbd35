from django.conf import settings
from django.db import migrations, models

import practice.takes.models


class Migration(migrations.Migration):
    dependencies = [
        ("assignments", "0001_initial"),
        ("classes", "0001_initial"),
        ("prompts", "0001_initial"),
        ("takes", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AlterField(
            model_name="take",
            name="recording",
            field=models.FileField(blank=True, upload_to=practice.takes.models.recording_path),
        ),
        migrations.AddIndex(
            model_name="take",
            index=models.Index(
                condition=models.Q(("recording", ""), _negated=True),
                fields=["created"],
                name="takes_heard",
            ),
        ),
    ]
