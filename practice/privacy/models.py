from django.conf import settings
from django.db import models


class Erasure(models.Model):
    """A pending deletion request. It is stored so that it resumes after a crash or a restore."""

    class What(models.TextChoices):
        RECORDINGS = "recordings"
        ATTEMPTS = "attempts"
        ACCOUNT = "account"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="erasures")
    what = models.CharField(max_length=16, choices=What)
    # The user's highest take ID when the deletion was requested. Later takes are kept, unless the
    # whole account is deleted.
    last_take = models.BigIntegerField()

    def __str__(self) -> str:
        return f"{self.what} of {self.user_id}"
