from django.conf import settings
from django.db import models

from .character import Character, picture_path


class Revision(models.Model):
    character = models.ForeignKey(Character, models.CASCADE, related_name="revisions")
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    state = models.JSONField()
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ("-pk",)

    def __str__(self) -> str:
        return f"revision {self.pk}"


class Attachment(models.Model):
    """A file that came with a card and has no use here. It is never served, only exported."""

    character = models.ForeignKey(Character, models.CASCADE, related_name="attachments")
    name = models.CharField(max_length=255, blank=True)
    file = models.FileField(upload_to=picture_path)
    source = models.JSONField(default=dict, blank=True)

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return self.name


class LooseFile(models.Model):
    """A file that an import is storing. If the row outlives the import, the file is swept away."""

    name = models.CharField(max_length=100)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name


class OwedStarter(models.Model):
    """A part of the starters that a migration has found this site to lack. See `starters`."""

    name = models.CharField(max_length=20, unique=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name


class Arrival(models.Model):
    """Something that a library has brought, so that no later run undoes what became of it."""

    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+", db_index=False
    )
    digest = models.CharField(max_length=32)  # of its kind, its origin and what identifies it

    class Meta:
        default_permissions = ()
        indexes = (models.Index(fields=("owner", "digest")),)

    def __str__(self) -> str:
        return f"arrival {self.pk}"
