"""Hands work to Celery without ever blocking the event loop on the broker."""

import logging
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from celery import Task

logger = logging.getLogger(__name__)

_publisher = ThreadPoolExecutor(1, "celery-publisher")


def enqueue(task: Task, *args: Any, **options: Any) -> Future[bool]:
    """The future says whether the broker took it."""

    def publish() -> bool:
        try:
            # The blank repr keeps what was said out of Celery's logs.
            task.apply_async(args, argsrepr="()", retry_policy={"max_retries": 1}, **options)
        except Exception as error:
            logger.warning("%s was not queued: %s", task.name, type(error).__name__)
            return False
        return True

    return _publisher.submit(publish)
