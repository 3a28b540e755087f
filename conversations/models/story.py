import uuid
from dataclasses import replace
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.models import Memory
from characters.access import is_veiled, why_unplayable
from characters.fields import StoryTextField, no_ephemeral_markers
from characters.models import Character, Greeting, Lorebook, PlayerPersona, Voice
from common.prepared import prepared
from engine.markers import Cast, display_text
from engine.prompt.macros import Macros
from engine.regex_scripts import Place, Rewriter
from llms.models import LanguageModel, PlayerKey

from .style import HouseStyle, Length, Style

MAX_NOTE = 4000


class Listed(models.Manager["Conversation"]):
    def get_queryset(self) -> models.QuerySet["Conversation"]:
        return super().get_queryset().filter(unlisted_since=None)


class Conversation(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="conversations"
    )
    character = models.ForeignKey(Character, models.RESTRICT, related_name="conversations")
    title = models.CharField(_("title"), max_length=120, blank=True)
    user_name = models.CharField(_("your name in this story"), max_length=100)
    persona = models.ForeignKey(
        PlayerPersona, models.SET_NULL, null=True, blank=True, verbose_name=_("you play")
    )
    note = StoryTextField(
        _("author's note"),
        blank=True,
        max_length=MAX_NOTE,
        help_text=_("Direction for the next replies, such as a mood or a pace."),
    )
    facts = StoryTextField(
        _("pinned facts"),
        blank=True,
        max_length=MAX_NOTE,
        help_text=_("Remembered however long the story grows."),
    )
    lorebooks = models.ManyToManyField(
        Lorebook, blank=True, related_name="conversations", verbose_name=_("lorebooks")
    )
    offers_bubbles = models.BooleanField(_("suggest what to say next"), default=True)
    # Stories are opened with the site's choice. This default is that of those from before it.
    memory = models.CharField(
        _("what is sent word for word"), max_length=8, choices=Memory, default=Memory.FULL
    )
    tracks_state = models.BooleanField(
        _("keep track of place, time, possessions and feelings"),
        default=False,
        help_text=_("The model notes what changes as it replies. Small models seldom do."),
    )
    first_state = StoryTextField(blank=True, default="")  # which the replies' markers change
    length = models.CharField(max_length=8, choices=Length, blank=True)
    house_style = models.CharField(max_length=12, choices=HouseStyle, blank=True)
    own_style = models.ForeignKey(Style, models.SET_NULL, null=True, blank=True)
    # Either counts only while the site allows it. See `directing.model_choice`.
    model = models.ForeignKey(LanguageModel, models.SET_NULL, null=True, blank=True)
    own_key = models.ForeignKey(PlayerKey, models.SET_NULL, null=True, blank=True)
    voice = models.ForeignKey(Voice, models.SET_NULL, null=True, blank=True)  # the player's choice
    is_pinned = models.BooleanField(default=False)
    is_locked = models.BooleanField(default=False)
    # Counts changes to what the page shows, so that a socket can tell when it has missed one.
    revision = models.PositiveIntegerField(default=0)
    held_prefix = models.JSONField(null=True, blank=True)  # see engine.providers.gemini_cache
    source = models.JSONField(default=dict, blank=True)  # an imported chat's header, for export
    origin = models.CharField(max_length=300, blank=True, editable=False)  # in a library
    created = models.DateTimeField(default=timezone.now)
    updated = models.DateTimeField(default=timezone.now)
    # Set while it is imported or deleted, which takes many transactions. Nobody sees it meanwhile.
    unlisted_since = models.DateTimeField(null=True, blank=True, editable=False)

    objects = Listed()
    with_unlisted = models.Manager["Conversation"]()

    class Meta:
        indexes = (models.Index(fields=("owner", "-is_pinned", "-updated")),)
        constraints = (
            no_ephemeral_markers("note"),
            no_ephemeral_markers("facts"),
            no_ephemeral_markers("first_state"),
        )

    def __str__(self) -> str:
        return str(self.pk)  # admin prints this, to people who may not read the title

    def get_absolute_url(self) -> str:
        return reverse("chat", args=[self.pk])

    @property
    def name(self) -> str:
        return self.title or self.character.name

    def speaker_of(self, message: "Message") -> str:
        return self.character.name if message.is_reply else self.user_name

    @property
    def cast(self) -> Cast:
        cast = self.character.cast(self.user_name)
        return replace(cast, tracks_state=True) if self.tracks_state else cast

    @property
    def is_open(self) -> bool:
        return not (self.is_locked or self.why_closed)

    @property
    def why_closed(self) -> str:
        """What about its character keeps it from going on, if anything does."""
        character = self.character
        is_usual = character.status == Character.Status.PUBLISHED and not character.is_mature
        return "" if is_usual else why_unplayable(character, self.owner)

    @property
    def is_veiled(self) -> bool:
        """It can then be exported or deleted, but not opened."""
        return self.character.is_mature and is_veiled(self.character, self.owner)

    def macros(self, seed: str = "", moment: datetime | None = None) -> Macros:
        """By default they give the same values for the conversation's whole life."""
        character, persona = self.character, self.persona
        return Macros(
            character.story_name,
            self.user_name,
            f"{self.pk}{seed}",
            moment or self.created,
            persona.description if persona else "",
            (persona and persona.pronouns) or "they",
            character.card_fields,
        )

    def rewriter(self, place: Place, *, for_page: bool = False) -> Rewriter:
        """The character's regex scripts for the page, or else those for the model."""
        scripts = self.character.scripts_for(place, for_page=for_page)
        expand = self.macros().expand_card if scripts else str
        return Rewriter(scripts, expand, marks_status=for_page and place is Place.REPLY)

    def path(self) -> "models.QuerySet[Message]":
        """The branch of the tree that the player is on, oldest first."""
        return self.messages.filter(is_shown=True).order_by("depth")

    def last_message(self) -> "Message | None":
        return _end_of_path.first(self.pk)

    def last_visible(self) -> "Message | None":
        """Where the story stands, once any deleted or hidden messages at its end are left out."""
        return _visible_end.first(self.pk)


@prepared
def conversation_by_id(pk: uuid.UUID) -> models.QuerySet[Conversation]:
    found = Conversation.objects.filter(pk=pk).select_related("character")
    return found.defer("character__card")


def get_conversation(pk: uuid.UUID) -> Conversation:
    if conversation := conversation_by_id.first(pk):
        return conversation
    raise Conversation.DoesNotExist


class Message(models.Model):
    """A node in a conversation's tree. Siblings are alternatives to each other."""

    class Role(models.TextChoices):
        USER = "user"
        ASSISTANT = "assistant"

    class Ending(models.TextChoices):
        WHOLE = "", ""
        STOPPED = "stopped", _("Stopped")
        INTERRUPTED = "interrupted", _("Interrupted")
        CUT_OFF = "cut_off", _("Cut off")

    # With no index of its own, which PostgreSQL would prefer for a story that it thinks is short.
    conversation = models.ForeignKey(
        Conversation, models.CASCADE, related_name="messages", db_index=False
    )
    # Messages go with their conversation; a cascade here would recurse once for each of them.
    parent = models.ForeignKey(
        "self", models.DO_NOTHING, null=True, blank=True, related_name="children"
    )
    depth = models.PositiveIntegerField()
    # The shown path is marked, so reading it needs no walk up the tree.
    is_shown = models.BooleanField(default=True)
    last_shown = models.DateTimeField(null=True, blank=True)  # to return to the branch one left

    role = models.CharField(max_length=10, choices=Role)
    text = StoryTextField(blank=True)  # with cues in place; see `display_text`
    # What the model is told instead, where a regex script made that differ. It is settled once.
    prompt_text: Any = StoryTextField(null=True, blank=True)  # type: ignore[misc]
    ending = models.CharField(max_length=12, choices=Ending, blank=True)
    greeting = models.ForeignKey(Greeting, models.SET_NULL, null=True, blank=True)
    client_id = models.CharField(max_length=64, blank=True)
    # The stage once this message has played.
    expression = models.CharField(max_length=40, blank=True)
    scene = models.CharField(max_length=40, blank=True)

    is_edited = models.BooleanField(default=False)
    is_deleted = models.BooleanField(default=False)  # by the player, who can undo it
    is_hidden = models.BooleanField(default=False)  # by a moderator
    is_aside = models.BooleanField(default=False)  # shown, but never sent to the model
    source = models.JSONField(default=dict, blank=True)  # its other fields as imported, for export
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = (models.Index(fields=("conversation", "depth")),)
        constraints = (
            no_ephemeral_markers("text"),
            no_ephemeral_markers("prompt_text", nullable=True),
            models.UniqueConstraint(
                fields=("conversation", "depth"), condition=Q(is_shown=True), name="one_shown_path"
            ),
            models.UniqueConstraint(
                fields=("conversation", "client_id"), condition=~Q(client_id=""), name="line_once"
            ),
        )

    def __str__(self) -> str:
        return f"{self.role} message {self.pk}"

    @property
    def is_reply(self) -> bool:
        return self.role == self.Role.ASSISTANT

    @property
    def is_visible(self) -> bool:
        return not (self.is_deleted or self.is_hidden)

    @property
    def is_cut_off(self) -> bool:
        return self.ending == self.Ending.CUT_OFF

    @property
    def is_unfinished(self) -> bool:
        """A reply that the player spoke over may well be whole."""
        return self.is_cut_off or bool(self.ending and self.display_text[-1:].isalnum())

    @property
    def display_text(self) -> str:
        return display_text(self.text)


VISIBLE = Q(is_deleted=False, is_hidden=False)


def path_of(conversation_id: uuid.UUID) -> models.QuerySet[Message]:
    """`Conversation.path`, for prepared queries, which have only an id."""
    return Message.objects.filter(conversation=conversation_id, is_shown=True).order_by("depth")


@prepared
def _end_of_path(conversation_id: uuid.UUID) -> models.QuerySet[Message]:
    return path_of(conversation_id).reverse()[:1]


@prepared
def _visible_end(conversation_id: uuid.UUID) -> models.QuerySet[Message]:
    return path_of(conversation_id).filter(VISIBLE).reverse()[:1]


class MessageEdit(models.Model):
    """What a message said before an edit."""

    message = models.ForeignKey(Message, models.CASCADE, related_name="edits")
    text = StoryTextField()
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ("pk",)
        constraints = (no_ephemeral_markers("text"),)

    def __str__(self) -> str:
        return f"edit of message {self.message_id}"

    @property
    def display_text(self) -> str:
        return display_text(self.text)


class Turn(models.Model):
    """One attempt to get a reply."""

    class State(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        STOPPED = "stopped"
        FAILED = "failed"
        INTERRUPTED = "interrupted"  # its server went away

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="turns")
    reply = models.ForeignKey(Message, models.SET_NULL, null=True, related_name="+")
    # The end of the path when it finished; its error is shown for as long as that still is.
    left_at = models.ForeignKey(Message, models.SET_NULL, null=True, related_name="+")
    # What it was asked to do, so that Retry asks for the same.
    instead_of = models.ForeignKey(Message, models.SET_NULL, null=True, related_name="+")
    is_continuation = models.BooleanField(default=False)
    goes_on = models.BooleanField(default=False)  # after a reply, with no line between
    state = models.CharField(max_length=12, choices=State, default=State.RUNNING)
    failure = models.CharField(max_length=20, blank=True)
    detail = models.CharField(max_length=400, blank=True)
    stop_requested = models.BooleanField(default=False)
    heartbeat = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = (models.Index(fields=("conversation", "-id")),)
        constraints = (
            models.UniqueConstraint(
                fields=("conversation",), condition=Q(state="running"), name="one_running_turn"
            ),
        )

    def __str__(self) -> str:
        return f"turn {self.pk}"

    @property
    def is_running(self) -> bool:
        return self.state == self.State.RUNNING
