"""Liveness says whether to restart this process; readiness, whether to send it players."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.cache import cache
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse
from redis import RedisError

from characters.models import Character
from conversations.turns import supervisor


@login_not_required
def alive(request: HttpRequest) -> HttpResponse:
    return _answer("ok")


@login_not_required
def ready(request: HttpRequest) -> HttpResponse:
    """The server listens only once its model has loaded, so the services are what is left."""
    if supervisor.draining.is_set():
        return _answer("shutting down", 503)
    try:
        Character.objects.exists()
        if settings.REDIS_URL:
            cache.get("ready")
    except DatabaseError:
        return _answer("database unavailable", 503)
    except RedisError:
        return _answer("redis unavailable", 503)
    return _answer("ok")


def _answer(text: str, status: int = 200) -> HttpResponse:
    return HttpResponse(text + "\n", "text/plain", status=status)
