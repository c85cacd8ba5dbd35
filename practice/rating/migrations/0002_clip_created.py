import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("rating", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="clip",
            name="created",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
    ]
