"""Running turns: saving them as they go, and telling whether their server is still there."""

from collections.abc import Mapping
from datetime import timedelta
from uuid import UUID

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from common.prepared import prepared
from conversations.models import Turn

STALE_AFTER = timedelta(seconds=10)  # a running turn's heartbeat comes every second


@transaction.atomic
def save_progress(texts: Mapping[int, tuple[int, str | None]]) -> set[int]:
    """Save every running turn of one process, and return those that should stop.

    `texts` has each turn's reply id, and its text if that has grown.
    """
    running = Turn.objects.filter(pk__in=texts, state=Turn.State.RUNNING)
    running.update(heartbeat=timezone.now())
    stop_requested = dict(running.values_list("pk", "stop_requested"))
    grown = [texts[turn_id][::-1] for turn_id in stop_requested if texts[turn_id][1] is not None]
    # The ORM would take ten times as long over these, every second. The constraint still applies.
    with connection.cursor() as cursor:
        cursor.executemany("UPDATE conversations_message SET text = %s WHERE id = %s", grown)
    return {turn_id for turn_id in texts if stop_requested.get(turn_id, True)}


def request_stop(conversation_id: UUID) -> int | None:
    running = Turn.objects.filter(conversation=conversation_id, state=Turn.State.RUNNING)
    running.update(stop_requested=True)
    return running.values_list("pk", flat=True).first()


def is_stale(turn: Turn) -> bool:
    return turn.is_running and timezone.now() - turn.heartbeat > STALE_AFTER


def running_turn(conversation_id: UUID) -> Turn | None:
    return _running.first(conversation_id)


@prepared
def _running(conversation_id: UUID) -> QuerySet[Turn]:
    # Unordered, so that the database uses the index of running turns and not of all of them.
    running = Turn.objects.filter(conversation=conversation_id, state=Turn.State.RUNNING)
    return running.select_related("reply")
