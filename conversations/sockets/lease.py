"""Counts a socket against its player's limit for as long as it is open."""

import asyncio
from contextlib import suppress

from django.db import Error as DatabaseError

from accounts import quotas
from common.database import in_database


async def take_lease(user_id: int) -> asyncio.Task[None]:
    """Cancel the task to give it up."""
    return asyncio.create_task(_hold(await in_database(quotas.lease_socket, user_id)))


async def _hold(lease_id: int) -> None:
    try:
        while True:
            await asyncio.sleep(quotas.LEASE.seconds / 3)
            with suppress(DatabaseError):
                await in_database(quotas.renew_socket, lease_id)
    finally:
        with suppress(DatabaseError):
            await in_database(quotas.release_socket, lease_id)
