"""The least a relay can do: daphne and our HTTP client, with no filter, template or database."""

import asyncio
import json
import os
import time
from collections.abc import Callable
from typing import Any

from engine.http import EventStream, client_for

URL = os.environ["ROLEPLAY_BASE_URL"] + "/chat/completions"
BEAT_SECONDS = float(os.environ["BEAT_SECONDS"])  # it batches as a busy Roleplay does


async def application(scope: Any, receive: Callable[..., Any], send: Callable[..., Any]) -> None:
    async def frame(**fields: Any) -> None:
        await send({"type": "websocket.send", "text": json.dumps(fields)})

    await receive()
    await send({"type": "websocket.accept"})
    await frame(type="snapshot", streaming=None)
    while (message := await receive())["type"] == "websocket.receive":
        if not (line := json.loads(message["text"]).get("text")):
            continue
        await frame(type="accepted")
        async with client_for(URL).post(URL, json={"messages": [line]}) as response:
            events = EventStream()
            while chunk := await response.content.readany():
                deltas = (json.loads(data)["choices"][0]["delta"] for data in events.feed(chunk))
                if text := "".join(delta.get("content", "") for delta in deltas):
                    await frame(type="text", html=text)
                    await asyncio.sleep(-time.monotonic() % BEAT_SECONDS)
        await frame(type="snapshot", streaming=None)
