"""Database work from the event loop, and from long jobs, so that none of it holds up the rest."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

from django.db import Error as DatabaseError
from django.db import connection
from django.utils import translation

P = ParamSpec("P")
T = TypeVar("T")

# SQLite has one writer, and a queue is quicker and fairer than its lock's sleeps.
_IS_SQLITE = connection.vendor == "sqlite"
_writers = ThreadPoolExecutor(1 if _IS_SQLITE else 6, "database")
_readers = ThreadPoolExecutor(8, "reader")


async def in_database(action: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run a short write on the database thread. No pooled connection is held once it returns."""
    return await asyncio.wrap_future(_submit(_writers, lambda: action(*args, **kwargs)))


async def in_reader(action: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run what reads, plans or renders. It may take its time, and writes only by `queued`."""
    return await asyncio.wrap_future(_submit(_readers, lambda: action(*args, **kwargs)))


def queued(write: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Make a short write from any thread, in its turn among the players' own."""
    is_writing = threading.current_thread().name.startswith("database") or (
        connection.in_atomic_block
    )
    if is_writing or not _IS_SQLITE:
        return write(*args, **kwargs)
    return _submit(_writers, lambda: write(*args, **kwargs)).result()


async def uninterrupted(step: Coroutine[Any, Any, T]) -> T:
    """Cancelling does not stop a database thread, so a step that must note its work ends first."""
    task = asyncio.create_task(step)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await task
        raise


def _submit(threads: ThreadPoolExecutor, action: Callable[[], T]) -> Future[T]:
    language = translation.get_language()

    def run() -> T:
        keep_connection = _IS_SQLITE
        try:
            with translation.override(language):
                return action()
        except DatabaseError:
            keep_connection = False
            raise
        finally:
            if not keep_connection:
                connection.close()

    return threads.submit(run)
