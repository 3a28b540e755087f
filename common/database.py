"""Database work from the event loop."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

from asgiref.sync import sync_to_async
from django.db import Error as DatabaseError
from django.db import connection

P = ParamSpec("P")
T = TypeVar("T")

# SQLite has one writer, and a queue is quicker than its lock's sleeps.
_IS_SQLITE = connection.vendor == "sqlite"
_threads = ThreadPoolExecutor(1 if _IS_SQLITE else 6, "database")


async def in_database(action: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run a synchronous action. No pooled connection is held once it returns."""

    def run() -> T:
        keep_connection = _IS_SQLITE
        try:
            return action(*args, **kwargs)
        except DatabaseError:
            keep_connection = False
            raise
        finally:
            if not keep_connection:
                connection.close()

    return await sync_to_async(run, thread_sensitive=False, executor=_threads)()


async def uninterrupted(step: Coroutine[Any, Any, T]) -> T:
    """Cancelling does not stop a database thread, so a step that must note its work ends first."""
    task = asyncio.create_task(step)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await task
        raise
