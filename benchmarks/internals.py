"""What each use of a library's internals buys: the figure that it serves, with it and without."""

import asyncio
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Awaitable, Callable
from statistics import fmean
from typing import Any

from accounts.models import SiteSettings
from tests.support.site import COMMAND, ROOT, Site

from .load import PacedModel, say, until_idle
from .relay import CPU_STREAMS, stream, time_to_request
from .report import print_table
from .sites import environment, new_seat

TOKENS = 300
Measure = Callable[[Site, PacedModel], Awaitable[float]]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--rounds", type=int, default=3, help="of with, then without")
    parser.add_argument("--only", nargs="+", choices=SHORTCUTS, default=SHORTCUTS)


async def ms_to_request(site: Site, model: PacedModel) -> float:
    model.tokens = 3
    return await time_to_request(site.port, model, 100)


async def cpu_us_per_token(site: Site, model: PacedModel) -> float:
    seats = [new_seat() for _ in range(CPU_STREAMS)]
    return (await stream(site.port, site.process.pid, model, seats))["cpu_us_per_token"]


async def replies_short_of_what_was_sent(site: Site, model: PacedModel) -> float:
    """Of 100 at once, whose provider hangs up just after its last token."""
    model.hangs_up, model.tokens = True, 60
    seats = [new_seat() for _ in range(CPU_STREAMS)]
    sockets = [await seat.open(site.port) for seat in seats]

    async def is_short(socket: Any) -> bool:
        await say(socket, model)
        return f"q{model.tokens - 1}" not in (await until_idle(socket))["messages"]

    return sum(await asyncio.gather(*map(is_short, sockets)))


SHORTCUTS: dict[str, Measure] = {
    "compiled_queries": ms_to_request,
    "direct_write": cpu_us_per_token,
    "unread_buffer": replies_short_of_what_was_sent,
}


async def once(measure: Measure, command: tuple[Any, ...]) -> float:
    async with PacedModel(TOKENS) as model:
        with Site(environment(model.url, PYTHONPATH=str(ROOT)), command=command) as site:
            return await measure(site, model)


def run(options: Namespace) -> dict[str, Any]:
    SiteSettings(pk=1, messages=1000, allowance=None).save()
    figures = {}
    for name in options.only:
        measure = SHORTCUTS[name]
        commands = (COMMAND, (sys.executable, "-m", "benchmarks.without", name))
        rounds = [[asyncio.run(once(measure, c)) for c in commands] for _ in range(options.rounds)]
        kept, removed = (round(fmean(values), 1) for values in zip(*rounds, strict=True))
        saved = f"{1 - kept / removed:.0%}" if removed else "0%"
        figures[name] = {
            "figure": measure.__name__,
            "with": kept,
            "without": removed,
            "saves": saved,
        }
    print_table([{"shortcut": name, **row} for name, row in figures.items()])
    return figures
