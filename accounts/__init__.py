"""Who people are, and how they sign in."""

import engine.moved  # noqa: F401
