"""Servers and players for benchmarks, on the benchmark's own database."""

import os

from django.conf import settings

from accounts.models import User
from characters.models import Character
from conversations.models import Conversation
from conversations.stories.opening import open_conversation
from tests.support.site import environment_for
from tests.support.tab import session_cookie

from .load import Seat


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
