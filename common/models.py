from django.db import models


class Job(models.Model):
    """Work that is owed. The row goes once it is done. See `jobs`."""

    kind = models.CharField(max_length=40)
    arguments = models.JSONField()
    key = models.CharField(max_length=64, unique=True)  # a digest of those two
    asked = models.PositiveIntegerField(default=0)  # so that a cause during a run gets another
    holder = models.CharField(max_length=32, blank=True)
    lapses = models.DateTimeField(db_index=True)  # it is then queued again
    tries = models.PositiveSmallIntegerField(default=0)  # runs in a row that did not end

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"
