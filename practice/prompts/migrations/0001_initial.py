from django.db import migrations, models

import practice.prompts.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Prompt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "language",
                    models.CharField(
                        choices=practice.prompts.models.language_choices,
                        max_length=8,
                        verbose_name="language",
                    ),
                ),
                ("topic", models.CharField(max_length=60, verbose_name="topic")),
                ("text", models.TextField(max_length=5000, verbose_name="sentence")),
                ("removed", models.BooleanField(default=False)),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
    ]
