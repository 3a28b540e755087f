"""Tells open pages what happened. Delivery may fail: sockets notice gaps and catch up."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace
from typing import Any
from uuid import UUID, uuid4

from channels.layers import get_channel_layer
from django.db import transaction

logger = logging.getLogger(__name__)

SEND_SECONDS = 3
REST_SECONDS = 0.5
# Every process that is running turns listens here, for Stop and for requests to repeat a reply.
RUNNING_TURNS = "turns"

PROCESS = uuid4().hex

Frame = dict[str, Any]
Watcher = Callable[[Frame], Awaitable[None]]
_watchers: dict[UUID, list[Watcher]] = {}
_sender = ThreadPoolExecutor(1, "sender")  # one, so that events keep their order
_outage = SimpleNamespace(until=0.0)


def conversation_group(conversation_id: UUID) -> str:
    return f"conversation.{conversation_id.hex}"


def user_group(user_id: int) -> str:
    return f"user.{user_id}"


async def publish(group: str, event: dict[str, Any]) -> None:
    if time.monotonic() < _outage.until:
        return
    try:
        async with asyncio.timeout(SEND_SECONDS):
            await get_channel_layer().group_send(group, event)
    except Exception as error:
        # Without a rest, every token would wait for its own failure.
        _outage.until = time.monotonic() + REST_SECONDS
        logger.warning("An update was not delivered: %s", type(error).__name__)


async def stream(conversation_id: UUID, frame: Frame, *, also_elsewhere: bool) -> None:
    """A reply's text goes straight to this process's sockets, and to Redis only when wanted."""
    for watcher in tuple(_watchers.get(conversation_id, ())):
        try:
            await watcher(frame)
        except Exception as error:  # one socket's trouble must not end the reply
            logger.warning("A socket missed part of a reply: %s", type(error).__name__)
    if also_elsewhere:
        event = {"type": "streamed", "from": PROCESS, "frame": frame}
        await publish(conversation_group(conversation_id), event)


@contextmanager
def watching(conversation_id: UUID, watcher: Watcher) -> Iterator[None]:
    _watchers.setdefault(conversation_id, []).append(watcher)
    try:
        yield
    finally:
        _watchers[conversation_id].remove(watcher)
        if not _watchers[conversation_id]:
            del _watchers[conversation_id]


def publish_after_commit(group: str, event: dict[str, Any]) -> None:
    """It does not wait, so a slow Redis never holds the database thread."""
    transaction.on_commit(lambda: _sender.submit(_run, publish(group, event)), robust=True)


def send_to_socket(channel: str, event: dict[str, Any]) -> None:
    sending = asyncio.wait_for(get_channel_layer().send(channel, event), SEND_SECONDS)
    _sender.submit(_run, sending).result()


def _run(sending: Coroutine[Any, Any, None]) -> None:
    _senders_loop().run_until_complete(sending)


@cache
def _senders_loop() -> asyncio.AbstractEventLoop:
    """One lasting loop, where `async_to_sync` would open a connection to Redis for each message."""
    return asyncio.new_event_loop()
