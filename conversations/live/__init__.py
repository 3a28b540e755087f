"""Keeps open pages true: how a story is changed, and how they hear of it."""

from .bus import (
    PROCESS,
    REST_SECONDS,
    RUNNING_TURNS,
    SEND_SECONDS,
    Frame,
    Watcher,
    conversation_group,
    logger,
    publish,
    publish_after_commit,
    send_to_socket,
    stream,
    user_group,
    watching,
)
from .changes import NO_MESSAGES, Change, Overtaken, announce, changing, holding, lock, silence

__all__ = [
    "NO_MESSAGES",
    "PROCESS",
    "REST_SECONDS",
    "RUNNING_TURNS",
    "SEND_SECONDS",
    "Change",
    "Frame",
    "Overtaken",
    "Watcher",
    "announce",
    "changing",
    "conversation_group",
    "holding",
    "lock",
    "logger",
    "publish",
    "publish_after_commit",
    "send_to_socket",
    "silence",
    "stream",
    "user_group",
    "watching",
]
