"""Stores an imported chat as a new conversation."""

import uuid

from django.db import transaction
from django.db.models import OuterRef, Subquery
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from characters.models import Character
from conversations.models import Conversation, Message
from conversations.models.story import MAX_NOTE
from engine.files.chat import Chat, Version
from engine.files.documents import FileError, Warnings
from engine.markers import annotated, display_text, filter_reply, without_cues, without_ephemeral

from . import signals, tree


def import_chat(
    chat: Chat, title: str, user: User, character: Character, warnings: Warnings
) -> Conversation:
    conversation = Conversation(
        id=uuid.uuid4(),
        owner=user,
        character=character,
        title=title[:120],
        user_name=chat.user_name or user.story_name,
        note=chat.note[:MAX_NOTE],
        source=chat.header,
    )
    if len(chat.note) > MAX_NOTE:
        warnings.add(_("The author's note was shortened to {} characters.").format(MAX_NOTE))
    messages = _messages(chat, conversation, warnings)
    if not messages:
        raise FileError(_("This chat has no messages."))
    conversation.created, conversation.updated = messages[0].created, timezone.now()
    with transaction.atomic():
        conversation.save(force_insert=True)
        Message.objects.bulk_create(messages, batch_size=500)
        before = Message.objects.filter(
            conversation=conversation, is_shown=True, depth=OuterRef("depth") - 1
        )
        conversation.messages.update(parent=Subquery(before.values("pk")))
        signals.imported.send(Conversation, conversation=conversation)
    return conversation


def _messages(chat: Chat, conversation: Conversation, warnings: Warnings) -> list[Message]:
    cast = conversation.cast

    def stored(version: Version, is_user: bool) -> str:
        if is_user:
            return without_ephemeral(without_cues(version.text))
        text = annotated(filter_reply(version.text, cast))
        if "<think" in version.text and "<think" not in text:
            warnings.add(_("Reasoning in <think> blocks was removed."))
        return text

    messages: list[Message] = []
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
            message.parent = None  # linked in one statement, once they all have ids
            messages.append(message)
    return messages
