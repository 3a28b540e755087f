"""Ollama drops the oldest messages of a prompt that passes its own window, and says nothing."""

from contextlib import suppress

import aiohttp

from engine.http import client_for

from .contract import Failure, Model, ModelError, Outcome, Request
from .quirks import WINDOW
from .wire import count, dig


async def require_room(model: Model, request: Request, outcome: Outcome) -> None:
    """Raise the overflow that other servers would, so that the story is cut where we choose."""
    surely_held = model.profile.truncates_past
    needed = request.prompt.tokens + request.max_tokens + model.thinking_tokens
    if surely_held is None or min(needed, model.context_tokens) <= surely_held:
        return
    window = await served_window(model)
    if window is None and model.context_tokens == Model.context_tokens:
        window = surely_held  # neither it nor an admin has said that it holds more
    if window and window < model.context_tokens:
        outcome.learnt[WINDOW] = str(window)
        if needed > window:
            raise ModelError(Failure.OVERFLOW, f"Ollama's window is {window} tokens")


async def served_window(model: Model) -> int | None:
    """Only a loaded model has one, so this loads it. None if the server does not say."""
    root, names = model.url.removesuffix("/v1"), (model.name, f"{model.name}:latest")
    client = client_for(root)
    options = {
        "headers": {"Authorization": f"Bearer {model.api_key}"} if model.api_key else {},
        "allow_redirects": False,
        "raise_for_status": True,
    }
    with suppress(aiohttp.ClientError, OSError, ValueError, TypeError):
        for may_load in (True, False):
            async with client.get(f"{root}/api/ps", **options) as response:  # type: ignore[arg-type]
                for loaded in dig(await response.json(), "models"):
                    if dig(loaded, "name") in names:
                        return count(loaded, "context_length")
            if may_load:
                nothing = {"model": model.name, "stream": False}
                async with client.post(f"{root}/api/generate", json=nothing, **options):  # type: ignore[arg-type]
                    pass
    return None
