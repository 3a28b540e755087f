"""Servers and players for benchmarks, on the benchmark's own database."""

import json
import os
import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable
from typing import Any

from django.conf import settings

from accounts.models import User
from characters.models import Character
from conversations.models import Conversation
from conversations.stories.opening import open_conversation
from tests.support import services
from tests.support.site import environment_for
from tests.support.tab import session_cookie

from .load import Seat
from .report import print_table

Figures = dict[str, Any]


def environment(model_url: str, **variables: str) -> dict[str, str]:
    variables |= {
        name: os.environ[name] for name in ("DATABASE_URL", "REDIS_URL") if name in os.environ
    }
    return environment_for(settings.HOME, ROLEPLAY_BASE_URL=model_url, **variables)


def new_story() -> Conversation:
    player = User.objects.create_user(f"player{User.objects.count()}")
    return open_conversation(player, Character.objects.get(slug="mara"))


def new_seat() -> Seat:
    story = new_story()
    return Seat(story.get_absolute_url(), session_cookie(story.owner))


def on_both_set_ups(options: Namespace, measure: Callable[[], Figures]) -> Figures:
    """Measure here, and unless told `--one`, run the same command on PostgreSQL and Redis."""
    print("PostgreSQL and Redis" if os.environ.get("REDIS_URL") else "Default set-up", flush=True)
    figures = measure()
    if options.one:
        return figures
    if missing := services.missing():
        print(f"The Redis set-up was not measured: install {missing}.")
        return figures
    with services.Postgres() as postgres, services.Redis() as redis:
        urls = {"TEST_DATABASE_URL": postgres.url, "TEST_REDIS_URL": redis.url}
        command = [sys.executable, "-m", "benchmarks", *sys.argv[1:], "--one"]
        output = subprocess.check_output(command, env=os.environ | urls, text=True)
    *table, scaled_out = output.splitlines()
    print("\n".join(table))
    print_table([{"set-up": "default", **figures}, {"set-up": "redis", **json.loads(scaled_out)}])
    return {**figures, "redis": json.loads(scaled_out)}
