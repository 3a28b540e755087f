from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from .character import Character


class Offer(models.Model):
    """A player's leave for editors to read a private character, and to publish a copy."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        ACCEPTED = "accepted", _("Accepted")
        DECLINED = "declined", _("Declined")

    character = models.OneToOneField(Character, models.CASCADE, related_name="offer")
    state = models.CharField(max_length=12, choices=State, default=State.WAITING)
    answer = models.CharField(_("a word to its author"), max_length=300, blank=True)
    copy = models.ForeignKey(Character, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(_("time"), default=timezone.now)

    class Meta:
        verbose_name = _("offered character")
        verbose_name_plural = _("offered characters")
        default_permissions = ("view", "change")
        ordering = ("created",)

    def __str__(self) -> str:
        return self.character.name
