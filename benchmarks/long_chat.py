"""What 150 turns cost, counted by the server that receives them. See docs/cost.md."""

import json
import uuid
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import Any

from django.conf import settings

from accounts.models import SiteSettings, User
from characters.models import Character
from common.database import in_database
from conversations import turns
from conversations.models import Conversation
from conversations.prompting import read_context
from conversations.stories.opening import open_conversation
from conversations.turns import suggesting, supervisor
from engine.http import run_alone
from engine.local import catalogue
from engine.prompt.layout import Prompt, Said
from engine.providers import Model, Outcome, Request, complete_text
from llms.choice import Choice
from roleplay.celery import worker_thread
from tests.support.loopback import Exchange, Loopback
from tests.support.providers import blocks_of, shared_length
from tests.support.scripted_model import asks_for_summary, chunk

from .chart import line_chart
from .report import median, print_table

WORKLOAD = json.loads(Path(__file__).with_name("long-chat.json").read_text("utf-8"))
SILLYTAVERN_COST = 2_880_351  # version 1.19.0 on this workload, at the 8k window
CACHED_PRICE = 0.1
CHARACTERS_PER_TOKEN = 4
REPLY_TOKENS = 300
SETTLED_AFTER = 60  # turns
SUGGESTIONS = " {{SUGGEST: Tell me more. | Who left it here? | I should rest.}}"
# Every entry fires early and stays in play, which is the dearest case.
LORE_KEYS = ("compass", "letter", "lantern", "kettle")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--real", type=int, nargs="?", const=30, metavar="TURNS",
                        help="also measure this many turns on the built-in model")  # fmt: skip
    parser.add_argument("--chart", type=Path, help="write the 8k run's chart to this SVG file")


def filler(subject: str, length: int) -> str:
    sentence = "Note {} on the {}: it is kept by the mill, and every traveller asks about it. "
    return "".join(sentence.format(n, subject) for n in range(length // 50))[:length]


def make_character() -> Character:
    character = Character.objects.create(
        name="Wren", slug="wren", description=filler("keeper", 2900)
    )
    character.greetings.create(text=filler("welcome", 785))
    for key in LORE_KEYS:
        character.lore.create(keys=key, content=filler(key, 4100 // len(LORE_KEYS)))
    return character


class Meter(Loopback):
    """Replays the workload, and counts as cached the longest prefix that it has seen before."""

    def __init__(self) -> None:
        super().__init__()
        self.seen: list[str] = []
        self.cached = 0
        self.held: list[int] = []
        self.cost_by_turn: list[float] = []

    @property
    def sent(self) -> int:
        return sum(map(len, self.seen))

    @property
    def cost(self) -> float:
        return self.sent - self.cached * (1 - CACHED_PRICE)

    def answer(self, exchange: Exchange) -> None:
        blocks = blocks_of(exchange.body)
        text = "".join(block.text for block in blocks)
        cached = max((shared_length(text, earlier) for earlier in self.seen), default=0)
        self.cached += cached
        self.seen.append(text)
        if asks_for_summary(exchange.body):  # as long as it is allowed to be
            reply = filler(
                f"tale {len(self.seen)}", exchange.body["max_tokens"] * CHARACTERS_PER_TOKEN
            )
        elif "Do not continue the story" in blocks[-1].text:
            reply = SUGGESTIONS
        else:
            turn = len(self.held)
            said = [
                words for pair in WORKLOAD[: turn + 1] for words in (pair["user"], pair["reply"])
            ][:-1]
            self.held.append(held_word_for_word(said, text))
            self.cost_by_turn.append(self.cost)
            reply = WORKLOAD[turn]["reply"] + SUGGESTIONS * ("SUGGEST" in blocks[-1].text)
        usage = {
            "prompt_tokens": len(text) // CHARACTERS_PER_TOKEN,
            "prompt_tokens_details": {"cached_tokens": cached // CHARACTERS_PER_TOKEN},
            "completion_tokens": len(reply) // CHARACTERS_PER_TOKEN,
        }
        exchange.begin_stream()
        for event in (
            chunk({"content": reply}),
            chunk(ending="stop"),
            chunk(usage=usage),
            "[DONE]",
        ):
            exchange.event(event)


def held_word_for_word(said: list[str], prompt: str) -> int:
    end = len(prompt)
    for count, words in enumerate(reversed(said)):
        if (end := prompt.rfind(words, 0, end)) < 0:
            return count
    return len(said)


async def take_turn(conversation: Conversation, line: str) -> turns.Result:
    plan = await in_database(turns.send_line, conversation.pk, uuid.uuid4().hex, line)
    result = await supervisor.start(plan)
    assert not result.failure, result.failure
    return result


async def roleplay(conversation: Conversation) -> None:
    for pair in WORKLOAD:
        await take_turn(conversation, pair["user"])


async def second_call(conversation: Conversation) -> None:
    """Our cuts, but with suggestions asked for apart, at their cheapest: on the cached prefix."""
    await in_database(Conversation.objects.filter(pk=conversation.pk).update, offers_bubbles=False)
    for pair in WORKLOAD:
        await take_turn(conversation, pair["user"])
        await suggesting.suggest(conversation.pk)


async def sliding_window(conversation: Conversation) -> None:
    """Persona and lore fixed at the top, then as many of the newest messages as fit."""

    def opening() -> Prompt:
        context = read_context(conversation, Choice(model))
        lore = "\n".join(entry.content for entry in conversation.character.lore.all())
        return replace(context.prompt(context.reply_tail("", conversation.created)), memory=lore)

    model = settings.DEFAULT_MODEL
    prompt = await in_database(opening)
    room = (model.context_tokens - REPLY_TOKENS) * CHARACTERS_PER_TOKEN
    room -= len(prompt.head + prompt.memory + prompt.tail)
    history = list(prompt.history)
    for pair in WORKLOAD:
        history.append(Said("user", pair["user"]))
        while sum(len(said.text) for said in history) > room:
            del history[0]
        request = Request(replace(prompt, history=tuple(history)), "sliding", REPLY_TOKENS)
        await complete_text(model, request, Outcome())
        history.append(Said("assistant", pair["reply"]))


def measure(way: Callable[..., Any], conversation: Conversation, window: int) -> Meter:
    with Meter() as meter:
        settings.DEFAULT_MODEL = Model("compatible", "meter", meter.url, "", window, REPLY_TOKENS)
        run_alone(way(conversation))
    return meter


def on_the_built_in_model(conversation: Conversation, count: int) -> dict[str, Any]:
    local = catalogue.install()
    settings.DEFAULT_MODEL = Model("local", "", context_tokens=8192, reply_tokens=REPLY_TOKENS)

    async def talk() -> list[Outcome]:
        return [(await take_turn(conversation, pair["user"])).outcome for pair in WORKLOAD[:count]]

    first, *later = run_alone(talk())
    cached = sum(outcome.usage.cached_tokens or 0 for outcome in later)
    return {
        "model": local.name,
        "turns": count,
        "cached": round(cached / sum(outcome.usage.prompt_tokens or 0 for outcome in later), 3),
        "cold_first_text_ms": first.first_text_ms,
        "warm_first_text_ms": median([outcome.first_text_ms or 0 for outcome in later]),
    }


def run(options: Namespace) -> dict[str, Any]:
    SiteSettings(pk=1, messages=10_000).save()
    user, character = User.objects.create_user("Sam"), make_character()
    rows, curves = [], {}
    with worker_thread():
        for window in (8192, 32768):
            for way in (roleplay, second_call, sliding_window):
                meter = measure(way, open_conversation(user, character), window)
                curves.setdefault(way.__name__.replace("_", " "), meter.cost_by_turn)
                rows.append(
                    {
                        "window": window,
                        "way": way.__name__,
                        "requests": len(meter.seen),
                        "sent": meter.sent,
                        "reuse": round(meter.cached / meter.sent, 4),
                        "cost": round(meter.cost),
                        "messages_held": round(mean(meter.held[SETTLED_AFTER:]), 1),
                        "fewest_held": min(meter.held[SETTLED_AFTER:]),
                    }
                )
        print_table(rows)
        figures = {
            **rows[0],
            "times_cheaper": round(SILLYTAVERN_COST / rows[0]["cost"], 2),
            "runs": rows,
        }
        if options.real:
            figures["real"] = on_the_built_in_model(
                open_conversation(user, character), max(2, options.real)
            )
            print_table([figures["real"]])
    if options.chart:
        options.chart.write_text(line_chart(curves), "utf-8")
    return figures
