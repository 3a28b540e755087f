from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext_lazy as _

from characters.fields import StoryTextField, no_ephemeral_markers
from engine.matching import is_valid_key, split_keys
from engine.prompt.lore import Logic, Lore

from .character import LIMITED, Character

_LOGIC = (
    (Logic.ANY.value, _("any must appear")),
    (Logic.ALL.value, _("all must appear")),
    (Logic.NONE.value, _("none may appear")),
    (Logic.NOT_ALL.value, _("not all may appear")),
)


def _lines(text: str) -> tuple[str, ...]:
    return tuple(line.strip() for line in text.split("\n") if line.strip())


def validate_keys(text: str) -> None:
    if invalid := [key for key in _lines(text) if not is_valid_key(key)]:
        raise ValidationError(_("%s is not a usable regular expression.") % invalid[0])


class LoreEntry(models.Model):
    character = models.ForeignKey(Character, models.CASCADE, related_name="lore")
    title = models.CharField(_("title"), max_length=200, blank=True)
    content = StoryTextField(_("content"), blank=True, validators=LIMITED)
    keys = models.TextField(
        _("keys"),
        blank=True,
        help_text=_(
            "One on each line, or separated by commas. /pattern/i is a regular expression."
        ),
    )
    secondary_keys = models.TextField(_("secondary keys"), blank=True)
    logic = models.CharField(_("of those"), max_length=10, choices=_LOGIC, default=Logic.ANY.value)
    enabled = models.BooleanField(_("enabled"), default=True)
    constant = models.BooleanField(_("always known"), default=False)
    case_sensitive = models.BooleanField(_("match case"), default=False)
    whole_words = models.BooleanField(_("whole words"), default=True)
    triggers_others = models.BooleanField(_("can call up others"), default=True)
    triggered_by_others = models.BooleanField(_("can be called up by others"), default=True)
    order = models.IntegerField(_("order"), default=100, help_text=_("Lower comes first."))
    priority = models.IntegerField(
        _("priority"), default=100, help_text=_("Lower is dropped first.")
    )
    source = models.JSONField(default=dict, blank=True, editable=False)  # as imported, for export

    class Meta:
        verbose_name = _("lore entry")
        verbose_name_plural = _("lore")
        ordering = ("pk",)
        constraints = (no_ephemeral_markers("content"),)

    def __str__(self) -> str:
        return self.title or ", ".join(_lines(self.keys)[:3])

    def as_lore(self) -> Lore:
        return Lore(
            id=self.pk,
            content=self.content,
            keys=split_keys(self.keys),
            secondary_keys=split_keys(self.secondary_keys),
            logic=Logic(self.logic),
            case_sensitive=self.case_sensitive,
            whole_words=self.whole_words,
            order=self.order,
            priority=self.priority,
            triggers_others=self.triggers_others,
            triggered_by_others=self.triggered_by_others,
        )
