"""An account that is deleted takes its name and its words out of other people's stories."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from django.db.models import Q, QuerySet
from django.dispatch import receiver

from accounts.models import User
from common.batches import about_to_delete, batches_of
from common.database import queued
from conversations import live
from conversations.memory.recall import index
from conversations.models import Conversation, Message, MessageEdit, Seat
from conversations.stories import deleting, signals, state

from . import names, seating

Rename = Callable[[str], str]


@receiver(about_to_delete, sender=User)
def _erase_seats_of(instance: User, **kwargs: Any) -> None:
    for seat in instance.seats.filter(number__gt=0):
        with suppress(Conversation.DoesNotExist):
            erase(seat)


def erase(seat: Seat) -> None:
    """In short writes. The seat keeps its name until the last, so it can be begun again."""
    seating.unseat(seat)
    story, nameless = seat.conversation, f"Someone {seat.number}"
    rename = partial(names.spellings_of(seat).sub, nameless)
    lines = seat.lines.exclude(text="")
    for line_id in list(lines.values_list("pk", flat=True)):
        queued(_empty, story, line_id)
    named = Q()
    for word in seat.name.split():
        named |= Q(text__contains=word) | Q(updates__contains=word) | Q(prompt_text__contains=word)
    for batch in batches_of(story.messages.filter(named, pk__gt=seat.since).only("pk")):
        queued(_rename_in_messages, story, [message.pk for message in batch], rename)
    queued(_forget, story, seat, nameless, rename)
    deleting.forget_clips(story.owner_id)


def _empty(story: Conversation, line_id: int) -> None:
    with live.changing(story.pk):
        line = Message.objects.get(pk=line_id)
        signals.about_to_change.send(Message, message=line)
        line.text = line.former_name = line.updates = ""
        line.prompt_text, line.whisper, line.is_deleted = None, None, True
        line.save()
        line.edits.all().delete()
        signals.changed.send(Message, message=line, is_reworded=True)


def _rename_in_messages(story: Conversation, ids: list[int], rename: Rename) -> None:
    with live.changing(story.pk):
        messages = Message.objects.filter(pk__in=ids)
        _rename_in(messages, rename, "text", "prompt_text", "whisper", "updates")
        for message in messages:
            index.renew(message)


def _forget(story: Conversation, seat: Seat, nameless: str, rename: Rename) -> None:
    with live.changing(story.pk) as change:
        # Those that told of their lines have been set aside, and are written again without them.
        retold = {"is_set_aside": True, "premises__message__seat": seat}
        story.summaries.filter(**retold).update(text="…")
        story.chapters.filter(**retold).update(text="…", title="")
        _rename_in(story.summaries.filter(through__gt=seat.since), rename, "text")
        _rename_in(
            chapters := story.chapters.filter(through__gt=seat.since), rename, "text", "title"
        )
        for chapter in chapters:
            index.renew_chapter(chapter)
        edits = MessageEdit.objects.filter(message__conversation=story, message__gt=seat.since)
        _rename_in(edits, rename, "text")
        seat.remarks.all().delete()
        _rename_in(story.remarks.all(), rename, "text")
        own = Conversation.objects.filter(pk=story.pk)
        _rename_in(own, rename, "first_values")
        state.forget(story)
        blank = {"about": "", "persona": None, "user": None, "face": seating.any_face()}
        Seat.objects.filter(pk=seat.pk).update(name=nameless, **blank)
        change.redraw_from(0)
        change.silence()


def _rename_in(rows: QuerySet[Any], rename: Rename, *fields: str) -> None:
    for pk, *texts in rows.values_list("pk", *fields):
        if (renamed := [text and rename(text) for text in texts]) != texts:
            rows.model.objects.filter(pk=pk).update(**dict(zip(fields, renamed, strict=True)))
