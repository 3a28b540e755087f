import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from celery import Celery
from celery.worker import WorkController

WORKER_THREADS = 32  # most wait: on a provider, or for their turn at the speech engine

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "roleplay.settings")
app = Celery("roleplay")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()


def make_worker() -> WorkController:
    # Threads, so that every task shares the loaded voices.
    return app.WorkController(
        pool_cls="threads",
        concurrency=WORKER_THREADS,
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    )


@contextmanager
def worker_thread() -> Iterator[None]:
    """A real Celery worker inside this process."""
    from conversations.prompting import summaries

    worker = make_worker()
    threading.Thread(target=worker.start, name="celery", daemon=True).start()
    summaries.shutting_down.clear()
    try:
        yield
    finally:
        summaries.shutting_down.set()
        worker.stop()
