"""Stores an imported chat as a new story, in short steps. Nobody sees it until it is whole."""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import chain

from django.db import Error as DatabaseError
from django.db import transaction
from django.db.models import OuterRef, Subquery
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import Memory, SiteSettings, User
from characters.lorebooks import find_book
from characters.models import Character
from common.batches import BATCH, Insert
from common.database import give_way, queued
from conversations.models import Conversation, Message
from conversations.models.memory import MAX_SUMMARY
from conversations.models.story import MAX_NOTE
from engine.files.chat import Chat, Version
from engine.files.documents import FileError, Warnings
from engine.files.fields import Fields
from engine.files.story_extras import StoryExtras
from engine.markers import (
    STATE,
    Cue,
    annotated,
    display_text,
    filter_reply,
    without_cues,
    without_ephemeral,
)
from engine.markers.editing import with_cues
from engine.markers.lookalikes import escaped, unescaped
from engine.markers.state import read_changes, spelt

from . import filed_memory, signals, tree
from .deleting import purge

STEP_CHARACTERS = 100_000


def import_chat(
    chat: Chat,
    title: str,
    user: User,
    character: Character,
    warnings: Warnings,
    *,
    origin: str = "",
) -> Conversation:
    extras = chat.extras or StoryExtras(
        title, chat.scenario, chat.user_name, summary=chat.summary, summarised=chat.summarised
    )
    if chat.scenario and not chat.extras:
        warnings.add(_("This chat's own scenario is now a pinned fact, beside the character's."))
    namesakes = user.personas.filter(name=extras.persona)
    conversation = Conversation(
        id=uuid.uuid4(),
        owner=user,
        character=character,
        title=extras.title[:120],
        user_name=chat.user_name or user.story_name,
        persona=namesakes.filter(origin=chat.persona_key.replace("\0", "")).first()
        or namesakes.first(),
        note=chat.note[:MAX_NOTE],
        facts=extras.facts[:MAX_NOTE],
        offers_bubbles=extras.offers_bubbles,
        memory=extras.memory if extras.memory in Memory.values else SiteSettings.load().memory,
        tracks_state=extras.tracks_state,
        first_state=spelt(read_changes(extras.first_state)),
        source=chat.header,
        origin=origin,
    )
    for text, limit, warning in (
        (chat.note, MAX_NOTE, _("The author's note was shortened to {} characters.")),
        (extras.facts, MAX_NOTE, _("The pinned facts were shortened to {} characters.")),
        (extras.summary, MAX_SUMMARY, _("The summary was shortened to {} characters.")),
    ):
        if len(text) > limit:
            warnings.add(warning.format(limit))
    messages = _messages(chat, conversation, warnings)
    if (first := next(messages, None)) is None:
        raise FileError(_("This chat has no messages."))
    conversation.created, conversation.unlisted_since = first.created, timezone.now()
    queued(conversation.save, force_insert=True)
    try:
        for step in _steps(chain([first], messages)):
            rows = Insert(step)
            give_way()
            queued(_store, conversation, rows, (step[0].depth, step[-1].depth))
            give_way()
        filed_memory.restore(conversation, extras, is_ours=chat.extras is not None)
        _attach_its_book(conversation, warnings)
        queued(_list, conversation)
    except BaseException:
        with suppress(DatabaseError):  # a sweep will, then
            purge(conversation.pk)
        raise
    return conversation


def _steps(messages: Iterable[Message]) -> Iterator[list[Message]]:
    step, size = [], 0
    for message in messages:
        step.append(message)
        size += len(message.text)
        if len(step) == BATCH or size > STEP_CHARACTERS:
            yield step
            step, size = [], 0
    if step:
        yield step


@transaction.atomic
def _store(conversation: Conversation, messages: Insert, depths: tuple[int, int]) -> None:
    _carry_on(conversation, timezone.now())
    messages.run()
    before = conversation.messages.filter(is_shown=True, depth=OuterRef("depth") - 1)
    conversation.messages.filter(depth__range=depths).update(parent=Subquery(before.values("pk")))


def _attach_its_book(conversation: Conversation, warnings: Warnings) -> None:
    name = Fields(conversation.source, Warnings()).within("chat_metadata").text("world_info")
    if not name:
        return
    owner, of_site = conversation.owner, find_book(name, None)
    may_read = owner.has_perm("characters.view_lorebook")
    if book := find_book(name, owner) or (of_site if may_read else None):
        queued(conversation.lorebooks.add, book)
    elif not (of_site and of_site.characters.contains(conversation.character)):
        missing = _("It uses the lorebook “{}”. Import that, and choose it under This story.")
        warnings.add(missing.format(name[:60]))


@transaction.atomic
def _list(conversation: Conversation) -> None:
    _carry_on(conversation, None)
    signals.imported.send(Conversation, conversation=conversation)


def _carry_on(conversation: Conversation, now: datetime | None) -> None:
    """Show that the import is alive, unless a sweep has already taken it for dead."""
    ours = Conversation.with_unlisted.filter(
        pk=conversation.pk, unlisted_since=conversation.unlisted_since
    )
    if not ours.update(unlisted_since=now, updated=timezone.now()):
        raise FileError(_("The import was interrupted, and nothing was kept. Try it again."))
    conversation.unlisted_since = now


def _messages(chat: Chat, conversation: Conversation, warnings: Warnings) -> Iterator[Message]:
    cast = replace(conversation.cast, tracks_state=False)

    def stored(version: Version, is_user: bool) -> str:
        if is_user:
            return without_ephemeral(escaped(without_cues(version.text)))
        changes = (
            read_changes(cue.name) for _place, cue in version.cues if cue.marker == STATE.name
        )
        state = [Cue(STATE.name, spelt(each)) for each in changes if each]
        cues = [(place, cue) for place, cue in version.cues if cue.marker != STATE.name]
        text = annotated([*filter_reply(with_cues(unescaped(version.text), cues), cast), *state])
        if "<think" in version.text and "<think" not in text:
            warnings.add(_("Reasoning in <think> blocks was removed."))
        return text

    parent = None
    dates = (version.sent for exchange in chat.exchanges for version in exchange.versions)
    moment = next(filter(None, dates), timezone.now())
    for exchange in chat.exchanges:
        texts = [(version, stored(version, exchange.is_user)) for version in exchange.versions]
        siblings = [
            (
                version,
                tree.child_of(
                    conversation,
                    parent,
                    role=Message.Role.USER if exchange.is_user else Message.Role.ASSISTANT,
                    text=text,
                    is_shown=False,
                    is_aside=exchange.is_aside,
                    created=version.sent or moment,
                    source=version.source,
                ),
            )
            for version, text in texts
            if display_text(text)
        ]
        if not siblings:
            warnings.add(_("Lines with no text were left out."))
            continue
        chosen = exchange.versions[exchange.shown]
        parent = next(
            (message for version, message in siblings if version is chosen), siblings[0][1]
        )
        parent.is_shown, moment = True, parent.created
        for _version, message in siblings:
            message.parent = None  # linked once they have ids
            yield message
