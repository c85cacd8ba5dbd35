import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("assignments", "0001_initial"),
        ("prompts", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="item",
            name="prompt",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="assignment_items",
                to="prompts.prompt",
            ),
        ),
    ]
