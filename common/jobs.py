"""Work that must happen, and happen once, whatever is killed meanwhile.

A job is a row, written in the same transaction as its cause. Celery only tells a worker to look at
it. The worker holds it by a short lease, and whatever has lapsed is queued again.
"""

import hashlib
import json
import logging
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from typing import Any, Generic, ParamSpec, TypeVar, TypeVarTuple

from celery import shared_task
from django.db import Error as DatabaseError
from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from .database import is_outage, queued
from .models import Job
from .queueing import enqueue

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=15)
TICK_SECONDS = 3  # between renewals, and between sweeps
GRACE = timedelta(seconds=2 * TICK_SECONDS)
MOST_TRIES = 10  # then it may be what kills its workers, so it rests between tries
REST = timedelta(hours=6)
MOST_SWEPT = 200  # at a time
INSIST_SECONDS = 600
PRIORITY = 9  # behind speech

Arguments = TypeVarTuple("Arguments")
P = ParamSpec("P")
T = TypeVar("T")

stopping = threading.Event()  # a long job then returns at its next step, with more to do
_kinds: dict[str, Callable[..., bool | None]] = {}
_held: dict[str, int] = {}  # the jobs that this process is running, by holder


class job(Generic[*Arguments]):  # noqa: N801 (a decorator)
    """For a function that returns true while it has more to do, and is safe to begin again.

    Its name and its arguments, as JSON, are stored, so changing them takes a migration.
    """

    def __init__(self, run: Callable[[*Arguments], bool | None]) -> None:
        self.kind, self.run = run.__name__, run
        _kinds[self.kind] = run

    def owe(self, *arguments: *Arguments) -> None:
        key, lapses = _key(self.kind, arguments), timezone.now() + LEASE
        with transaction.atomic():
            while not Job.objects.filter(key=key).update(asked=F("asked") + 1, tries=0):
                new = Job(kind=self.kind, arguments=arguments, key=key, lapses=lapses)
                Job.objects.bulk_create([new], ignore_conflicts=True)
            transaction.on_commit(partial(_queue, key))


@shared_task
def work(key: str) -> None:
    holder, row = uuid.uuid4().hex, Job.objects.filter(key=key)
    ours, lapses = row.filter(holder=holder), timezone.now() + LEASE
    try:
        claim = partial(row.filter(holder="").update, holder=holder, lapses=lapses)
        if not (queued(claim, tries=F("tries") + 1) and (owed := ours.first())):
            return
        _held[holder] = owed.pk
        has_more = _kinds[owed.kind](*owed.arguments)
        if has_more or not queued(ours.filter(asked=owed.asked).delete)[0]:
            queued(ours.update, holder="", tries=0)
            _queue(key)
    except Exception as error:  # its lease lapses, and it is tried again
        if not is_outage(error):
            raise
        logger.warning("A job is waiting for the database or the disk: %s", type(error).__name__)
        with suppress(DatabaseError):
            queued(ours.update, tries=0)
    finally:
        _held.pop(holder, None)


def insistently(write: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """`queued`, for what has been paid for: it waits out an outage of some minutes."""
    for _try in range(INSIST_SECONDS):
        try:
            return queued(write, *args, **kwargs)
        except (OperationalError, InterfaceError):
            connection.close()
            if stopping.wait(1):
                break
    return queued(write, *args, **kwargs)


def renew() -> None:
    if holders := list(_held):
        queued(Job.objects.filter(holder__in=holders).update, lapses=timezone.now() + LEASE)


def sweep() -> None:
    """Queue again those whose worker has gone, or whose message was lost."""
    now = timezone.now()
    lapsed = Job.objects.filter(lapses__lt=now).exclude(holder__in=list(_held))
    lapsed = lapsed.exclude(tries__gte=MOST_TRIES, lapses__gt=now - REST)
    if keys := list(lapsed.order_by("lapses").values_list("key", flat=True)[:MOST_SWEPT]):
        queued(lapsed.filter(key__in=keys).update, holder="", lapses=now + LEASE)
        for key in keys:
            _queue(key)


def failing() -> QuerySet[Job]:
    return Job.objects.filter(tries__gte=MOST_TRIES)


@contextmanager
def keeping_leases(*, sweeps: bool) -> Iterator[None]:
    """For as long as a worker runs."""
    ended = threading.Event()

    def keep() -> None:
        was_away = False
        while not ended.wait(TICK_SECONDS):
            try:
                renew()
                if sweeps and was_away:  # no other worker could renew its leases either
                    queued(Job.objects.exclude(holder="").update, lapses=timezone.now() + GRACE)
                elif sweeps:
                    sweep()
                was_away = False
            except DatabaseError:
                was_away = True
            connection.close()

    stopping.clear()
    threading.Thread(target=keep, name="leases", daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _key(kind: str, arguments: Any) -> str:
    return hashlib.sha256(json.dumps([kind, arguments]).encode()).hexdigest()


def _queue(key: str) -> None:
    if not stopping.is_set():
        enqueue(work, key, priority=PRIORITY)
