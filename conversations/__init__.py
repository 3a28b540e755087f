"""Conversations: their messages, turns, socket, speech and cost."""

import engine.moved  # noqa: F401
