from pathlib import PurePath

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from accounts.models import MAX_NAME

from .character import picture_path

MAX_DESCRIPTION = 4000


class PlayerPersona(models.Model):
    """Someone a player can be in a story."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="personas")
    name = models.CharField(_("name"), max_length=MAX_NAME)
    title = models.CharField(
        _("memo"),
        max_length=MAX_NAME,
        blank=True,
        help_text=_("Only for you, to tell apart personas of one name."),
    )
    description = models.TextField(
        _("description"),
        blank=True,
        max_length=MAX_DESCRIPTION,
        help_text=_("What characters know about you."),
    )
    pronouns = models.CharField(
        _("pronouns"),
        max_length=8,
        blank=True,
        choices=(("she", _("she, her")), ("he", _("he, him")), ("they", _("they, them"))),
        help_text=_("For cards that ask for them. Empty: they, them."),
    )
    image = models.FileField(_("picture"), upload_to=picture_path, blank=True)
    as_uploaded = models.FileField(upload_to=picture_path, blank=True, editable=False)
    is_default = models.BooleanField(_("use in new stories"), default=False)
    origin = models.CharField(
        max_length=255, blank=True, editable=False
    )  # SillyTavern's key for it

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return f"{self.name} · {self.title}" if self.title else self.name

    @property
    def picture_url(self) -> str:
        name = PurePath(self.image.name or "").name
        return reverse("persona_picture", args=[self.pk, name]) if name else ""
