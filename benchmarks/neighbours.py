"""How long one player's line takes to reach the provider, beside another's heaviest input."""

import asyncio
import time
from argparse import ArgumentParser, Namespace
from typing import Any

import psutil
from websockets.asyncio.client import ClientConnection

from accounts.models import SiteSettings
from tests.support.site import Site

from .heavy_inputs import INPUTS, Ask
from .load import PacedModel, take_turn
from .report import median, percentile, print_table
from .sites import environment, new_seat, on_both_set_ups

TARGET_MS = 100
QUIET_SECONDS = 3


def add_arguments(parser: ArgumentParser) -> None:
    names = [each.__name__ for each in INPUTS]
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="INPUT")
    parser.add_argument("--one", action="store_true", help="measure only the set-up that is in use")


async def beside(ask: Ask, site: Site, model: PacedModel) -> dict[str, Any]:
    """A player sends line after line, each as soon as the last one's short reply has ended."""
    socket: ClientConnection = await new_seat().open(site.port)
    await take_turn(socket, model)
    server = psutil.Process(site.process.pid)
    memory = [server.memory_info().rss]

    def timed() -> float:
        began = time.perf_counter()
        ask()
        return time.perf_counter() - began

    asking, waits = asyncio.create_task(asyncio.to_thread(timed)), []
    while not asking.done():
        trace = await take_turn(socket, model)
        waits.append((trace.asked - trace.sent) * 1000)
        memory.append(server.memory_info().rss)
    await socket.close()
    return {
        "seconds": round(asking.result(), 1),
        "more_mb": round((max(memory) - memory[0]) / 1e6),
        "lines": len(waits),
        "median_ms": median(waits),
        "p95_ms": percentile(waits, 0.95),
        "worst_ms": round(max(waits), 1),
    }


async def measure(options: Namespace) -> dict[str, Any]:
    SiteSettings(pk=1, messages=30_000, allowance=None).save()
    async with PacedModel(1) as model:
        # A window that the longest line fits in.
        with Site(environment(model.url, ROLEPLAY_CONTEXT_TOKENS="16000")) as site:
            rows = {"nothing": await beside(lambda: time.sleep(QUIET_SECONDS), site, model)}
            for prepare in (each for each in INPUTS if each.__name__ in options.only):
                ask = await asyncio.to_thread(prepare, site)
                rows[prepare.__name__] = await beside(ask, site, model)
            assert "Traceback" not in site.output, site.output
    print_table([{"input": name, **row} for name, row in rows.items()])
    return {
        "quiet_ms": rows["nothing"]["median_ms"],
        "worst_ms": max(row["worst_ms"] for row in rows.values()),
        "over_target": [name for name, row in rows.items() if row["worst_ms"] > TARGET_MS],
    }


def run(options: Namespace) -> dict[str, Any]:
    return on_both_set_ups(options, lambda: asyncio.run(measure(options)))
