"""Running turns: saving them as they go, and telling whether their server is still there."""

from collections.abc import Mapping
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from common.prepared import prepared
from common.refusal import Refusal
from conversations.models import Conversation, Turn

STALE_AFTER = timedelta(seconds=10)  # a running turn's heartbeat comes every second


# The turns that this process is planning, running or saving, however late their heartbeats are.
alive_here: set[int] = set()

Texts = Mapping[int, tuple[int, str | None]]  # each turn's reply id, and its text if that has grown


class Progress(NamedTuple):
    saved: set[int]
    to_stop: set[int]


@transaction.atomic
def record_progress(texts: Texts) -> Progress:
    """Save every running turn of one process, but for those whose story is locked just now.

    This alone locks several stories, and it waits for none, so it cannot be part of a deadlock.
    """
    stories = Conversation.objects.select_for_update(skip_locked=True, no_key=True, of=("self",))
    free = {turn_id for _pk, turn_id in stories.filter(turns__in=texts).values_list("pk", "turns")}
    wanted = Turn.objects.filter(pk__in=texts, stop_requested=False)
    states = dict(wanted.values_list("pk", "state"))
    running = {turn_id for turn_id, state in states.items() if state == Turn.State.RUNNING}
    saved = running & free
    Turn.objects.filter(pk__in=saved).update(heartbeat=timezone.now())
    grown = [texts[turn_id][::-1] for turn_id in saved if texts[turn_id][1] is not None]
    # The ORM would take ten times as long over these, every second. The constraint still applies.
    with connection.cursor() as cursor:
        cursor.executemany("UPDATE conversations_message SET text = %s WHERE id = %s", grown)
    # One that another server took for dead goes on, until the player starts another.
    if len(running) < len(states):
        mistaken = wanted.filter(state=Turn.State.INTERRUPTED)
        later = Turn.objects.filter(conversation=OuterRef("conversation"), pk__gt=OuterRef("pk"))
        running.update(mistaken.filter(~Exists(later)).values_list("pk", flat=True))
    return Progress(saved, texts.keys() - running)


def request_stop(conversation_id: UUID) -> int | None:
    running = Turn.objects.filter(conversation=conversation_id, state=Turn.State.RUNNING)
    running.update(stop_requested=True)
    return running.values_list("pk", flat=True).first()


def is_stale(turn: Turn) -> bool:
    is_elsewhere = turn.is_running and turn.pk not in alive_here
    return is_elsewhere and timezone.now() - turn.heartbeat > STALE_AFTER


def running_turn(conversation_id: UUID) -> Turn | None:
    return _running.first(conversation_id)


@prepared
def _running(conversation_id: UUID) -> QuerySet[Turn]:
    # Unordered, so that the database uses the index of running turns and not of all of them.
    running = Turn.objects.filter(conversation=conversation_id, state=Turn.State.RUNNING)
    return running.select_related("reply")


def require_no_reply(conversation_id: UUID) -> Turn | None:
    """Gives the turn, if any, that a server which has gone left running."""
    if (running := running_turn(conversation_id)) and not is_stale(running):
        raise Refusal(_("Wait for the reply to finish, or stop it."), until="reply")
    return running
