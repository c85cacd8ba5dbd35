import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import practice.prompts.models
import practice.takes.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("prompts", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Take",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("client_id", models.UUIDField()),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "language",
                    models.CharField(
                        choices=practice.prompts.models.language_choices, max_length=8
                    ),
                ),
                ("text", models.TextField()),
                ("recording", models.FileField(upload_to=practice.takes.models.recording_path)),
                ("result", models.JSONField(null=True)),
                ("status", models.CharField(default="waiting", max_length=16)),
                ("op", models.FloatField(null=True)),
                ("checked_against_raters", models.BooleanField(null=True)),
                ("model_version", models.CharField(blank=True, max_length=100)),
                ("regression_version", models.CharField(blank=True, max_length=100)),
                (
                    "learner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="takes",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "prompt",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="takes",
                        to="prompts.prompt",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["learner", "-created"], name="takes_of_learner"),
                    models.Index(
                        condition=models.Q(("status", "waiting")),
                        fields=["id"],
                        name="takes_waiting",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("learner", "client_id"), name="take_stored_once"
                    )
                ],
            },
        ),
    ]
