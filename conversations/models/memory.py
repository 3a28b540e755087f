from django.db import models
from django.utils import timezone

from characters.fields import StoryTextField, no_ephemeral_markers

from .story import Conversation, Message

MAX_SUMMARY = 8000


class Summary(models.Model):
    """The story from its start through one message, and so true of any branch that holds it."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="summaries")
    through = models.ForeignKey(Message, models.CASCADE, related_name="+")
    text = StoryTextField(blank=True)
    unread = models.PositiveIntegerField(default=0)  # of those messages, how many it passed over
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = (no_ephemeral_markers("text"),)

    def __str__(self) -> str:
        return f"summary through message {self.through_id}"


class FiredLore(models.Model):
    """A lore entry's text as it entered the prompt, beside the line that called it up."""

    message = models.ForeignKey(Message, models.CASCADE, related_name="fired_lore")
    entry_id = models.BigIntegerField()  # no foreign key: deleting the entry must change no prompt
    text = StoryTextField()
    in_tail = models.BooleanField(default=False)  # for that line's turn only, and not in history
    is_repeat = models.BooleanField(default=False)  # it was sticky, and had fired earlier

    class Meta:
        ordering = ("pk",)
        constraints = (no_ephemeral_markers("text"),)

    def __str__(self) -> str:
        return f"lore entry {self.entry_id}"


class Cut(models.Model):
    """The record of a change to the prompt's memory. It holds on every branch through `at`."""

    class Reason(models.TextChoices):
        FULL = "full", "the window filled"
        OVERFLOW = "overflow", "the provider said that the prompt was too long"
        SUMMARY = "summary", "a late summary arrived"
        CORRECTED = "corrected", "the player corrected the summary"

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="cuts")
    at = models.ForeignKey(Message, models.CASCADE, related_name="+")
    keep_from = models.PositiveIntegerField()  # the depth of the first message sent word for word
    skip = models.PositiveIntegerField(default=0)  # characters of that message, if it is too long
    summary = models.ForeignKey(Summary, models.SET_NULL, null=True, related_name="+")
    carried_lore = models.ManyToManyField(FiredLore, related_name="+")
    reason = models.CharField(max_length=12, choices=Reason)
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"cut at message {self.at_id}"

    @property
    def summarised_depth(self) -> int:
        return self.summary.through.depth if self.summary else -1

    @property
    def has_gap(self) -> bool:
        """Whether some messages are in neither the summary nor the history."""
        return self.summarised_depth < self.keep_from - 1
