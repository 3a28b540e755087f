"""Chats, reconnects and stops for ten minutes, watching for failures and the server's memory."""

import asyncio
import random
import time
from argparse import ArgumentParser, Namespace
from collections import Counter
from typing import Any

import psutil

from conversations.models import Turn
from tests.support.services import deadlocks
from tests.support.site import Site

from .load import PacedModel, Seat, say, take_turn, until_idle
from .report import median, print_table
from .sites import environment, new_seat, on_both_set_ups

PLAYERS = 30
SAMPLES = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--minutes", type=float, default=10, help="on each set-up")
    parser.add_argument("--one", action="store_true", help="measure only the set-up that is in use")


async def play(seat: Seat, port: int, model: PacedModel, until: float, done: Counter[str]) -> None:
    chance, socket = random.Random(seat.path), await seat.open(port)
    while time.monotonic() < until:
        (step,) = chance.choices(["turns", "stops", "reconnects"], [3, 1, 1])
        if step == "turns":
            await take_turn(socket, model)
        else:
            name = await say(socket, model)
            await asyncio.sleep(chance.uniform(1, 1.5))
            if step == "reconnects":
                socket.transport.abort()
                socket = await seat.open(port)
            else:
                await socket.send('{"type": "stop"}')
                await until_idle(socket)
            del model.traces[name]
        done[step] += 1
    await socket.close()


async def soak(seconds: float) -> dict[str, Any]:
    done: Counter[str] = Counter()
    async with PacedModel(120) as model:
        with Site(environment(model.url)) as site:
            server = psutil.Process(site.process.pid)
            idle, until = server.memory_info().rss, time.monotonic() + seconds
            players = asyncio.gather(
                *(play(new_seat(), site.port, model, until, done) for _ in range(PLAYERS))
            )
            rows = []
            for sample in range(1, SAMPLES + 1):
                await asyncio.sleep(seconds / SAMPLES)
                if players.done():
                    players.result()  # a failure is raised now, and not after ten minutes
                memory = round(server.memory_info().rss / 1e6, 1)
                rows.append(
                    {
                        "second": round(sample * seconds / SAMPLES),
                        "mb": memory,
                        "files": server.num_fds(),
                    }
                )
            await players
            errors = site.output.count("Traceback")
    print_table(rows)
    memory_mb = [row["mb"] for row in rows]
    return {
        **done,
        "idle_mb": round(idle / 1e6),
        "final_mb": memory_mb[-1],
        "second_half_growth_mb": round(median(memory_mb[-3:]) - median(memory_mb[3:6]), 1),
        "stuck": Turn.objects.filter(state="running").count(),
        "failed": Turn.objects.filter(state__in=("failed", "interrupted")).count(),
        "deadlocks": deadlocks(),
        "errors": errors,
    }


def run(options: Namespace) -> dict[str, Any]:
    return on_both_set_ups(options, lambda: asyncio.run(soak(options.minutes * 60)))
