"""`long-chat`'s scene: three characters, of whom two speak in each turn."""

from itertools import cycle, islice
from statistics import mean
from typing import Any

from accounts.models import User
from characters.models import Character
from common.database import in_database
from conversations.stories.opening import open_conversation, open_scene
from engine.markers import Part
from engine.markers.stored import joined
from engine.prompt.layout import Said

from .long_chat import (
    SETTLED_AFTER,
    WORKLOAD,
    Play,
    SlidingWindow,
    make_character,
    measure,
    roleplay,
)

NAMES = ("Alder", "Briar", "Colm")
TURNS = 100
WINDOWS = (16384, 8192, 32768)  # the cast and its lore alone fill two thirds of the smallest


def script() -> list[tuple[str, list[Part]]]:
    """Each line, and its two answers. Every pair of speakers comes round in turn."""
    speakers, replies = cycle(NAMES), cycle(pair["reply"] for pair in WORKLOAD)
    return [
        (pair["user"], [Part(next(speakers), next(replies)) for _ in range(2)])
        for pair in islice(cycle(WORKLOAD), TURNS)
    ]


class Swapping(Play):
    """A request for each speaker, with only that one's card and lore, on a sliding window."""

    def __init__(self, user: User, cast: list[Character]) -> None:
        self.stories = {character.name: open_conversation(user, character) for character in cast}
        super().__init__(self.stories[NAMES[0]], 0)
        self.next_reply = ""

    def _reply_to(self, prompt: str) -> str:
        return self.next_reply


async def swapped_cards(play: Swapping) -> None:
    windows = {name: await in_database(SlidingWindow, s) for name, s in play.stories.items()}
    history = windows[NAMES[0]].history
    for line, parts in script():
        history.append(Said("user", line))
        for name, reply in parts:
            play.next_reply, windows[name].history = reply, history
            await windows[name].ask()
            history.append(Said("assistant", f"{name}: {reply}"))
        play.held.append(len(history) * 2 // 3)  # a turn is two messages in a scene


def compare(user: User, window: int) -> dict[str, Any]:
    cast = [make_character(name) for name in NAMES]
    ours = Play(open_scene(user, cast), 0)
    ours.pairs = [{"user": line, "reply": joined(parts)} for line, parts in script()]
    rows = {}
    for way, play in ((roleplay, ours), (swapped_cards, Swapping(user, cast))):
        meter = measure(way, play, window).meter
        rows[way.__name__] = {
            "window": window,
            "way": way.__name__,
            "requests": len(meter.counted),
            "requests_per_turn": len(meter.cost_by_turn) / TURNS,
            "sent": meter.sent,
            "reuse": round(meter.cached / meter.sent, 4),
            "cost": round(meter.cost),
            "messages_held": round(mean(play.held[SETTLED_AFTER:]), 1),
        }
    saving = rows["swapped_cards"]["cost"] / rows["roleplay"]["cost"]
    return {**rows["roleplay"], "times_cheaper": round(saving, 2), "runs": [*rows.values()]}
