"""Varied turns on the configured model: do three usable bubbles come, and is the story clean?"""

import json
import re
import subprocess
import sys
import time
import uuid
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Mapping
from itertools import cycle, islice
from pathlib import Path
from statistics import mean
from typing import Any

from django.conf import settings

from accounts.models import User
from characters.models import Character
from common.database import in_database
from conversations.models import Conversation, ModelRequest
from conversations.stories.opening import open_conversation
from conversations.turns import claiming, supervisor
from engine.http import run_alone
from engine.markers import display_text
from engine.providers import Model
from llms.builtin import prepare_model
from llms.choice import choose
from tests.support.site import COMMAND

from .report import median, print_figures, print_table

TAP = ""  # the player takes one of the bubbles
STORIES = {
    "mara": (
        "Who could have sent it?",
        "*I break the seal and unfold the letter.*",
        TAP,
        "I'm freezing. Is there any tea?",
        "ok",
        "What is that brass key for?",
        "I don't believe a word of this. You forged it, didn't you?",
        TAP,
        "My grandmother lived in Saltmere, I think. She never talked about it, but she kept a "
        "photograph of a lighthouse by her bed, and on the night she died she asked me whether the "
        "tide was out. *I set the cup down.* Does that mean anything to you?",
        "(OOC: can we skip ahead to dawn?)",
        "List three things we need to take with us.",
    ),
    "tobin": (
        "where r we going lol",
        "*I look under the seat.*",
        TAP,
        "Tell me about yourself.",
        "No.",
        "😱 What was THAT?!",
        "What's 17 times 3?",
        TAP,
        '"Stay behind me," I whisper, and open the door.',
        "Thank you for everything. Goodbye, Tobin.",
    ),
    "qinghe": ("那只罐子里装着什么？", "*我端起茶杯，喝了一口。*", "你的师父去了哪里？"),
}
# The turns that the wording was tuned on, from 1.
TUNED_ON = (1, 2, 4, 5, 12, 13, 15, 16)
# The product's own checks are what is being measured, so these are written apart from them.
SCAFFOLDING = re.compile(
    r"\{\{|\}\}|\||SUGGEST|\b(SHOW|POSE)\b|\bmarkers?\b|</?think|comes first|\[The story"
    r"|\*(a new question|an opinion|a deed)\*|^\W*(Sam|User|Mara|Tobin|青禾)\W*[:：]",
    re.MULTILINE,
)
UNUSABLE = re.compile(r"^\W*\w?\W*$|^option \w\W*$|\b(the|a|and|my)\W*$|[,:;，]$|^Sam\b|\"[*\]]$")
CHINESE = re.compile(r"[\u4e00-\u9fff]")
CONFIGURED = """
import dataclasses, json
from django.conf import settings
from django.db import connection
from llms.choice import configured
from llms.models import LanguageModel
is_set_up = LanguageModel._meta.db_table in connection.introspection.table_names()
print(json.dumps(dataclasses.asdict(configured() if is_set_up else settings.DEFAULT_MODEL)))
"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--turns", type=int, default=sum(map(len, STORIES.values())))
    parser.add_argument("--transcript", type=Path, help="write the turns and bubbles to this file")


def configured_model(environment: Mapping[str, str]) -> Model:
    """The site's own default: the admin's, else the one that the variables name."""
    command = [*COMMAND, "shell", "-v0", "-c", CONFIGURED]
    answer = subprocess.run(command, env=environment, capture_output=True, text=True)
    if answer.returncode:
        sys.exit(answer.stderr.strip())
    return Model(**{**json.loads(answer.stdout), "has_fallback": False})


def is_unusable(option: str, line: str) -> bool:
    is_chinese = bool(CHINESE.search(line))
    is_repeat = re.sub(r"\W", "", option).lower() == re.sub(r"\W", "", line).lower()
    is_foreign = bool(CHINESE.search(option)) != is_chinese
    return bool(is_repeat or is_foreign or UNUSABLE.search(option) or SCAFFOLDING.search(option))


async def take_turn(conversation: Conversation, line: str) -> dict[str, Any]:
    plan = await supervisor.prepare(
        lambda: claiming.claim_line(conversation.pk, uuid.uuid4().hex, line)
    )
    assert plan is not None
    started = time.monotonic()
    result = await supervisor.start(plan)
    seconds = time.monotonic() - started

    def read_back() -> tuple[list[ModelRequest], str]:
        requests = conversation.requests.filter(pk__gte=plan.entry.row.pk).order_by("pk")
        stored = conversation.messages.filter(pk=plan.reply.pk).values_list("text", flat=True)
        return list(requests), display_text(stored.first() or "")

    requests, text = await in_database(read_back)
    unusable = sum(is_unusable(option, line) for option in result.options)
    return {
        "line": line,
        "text": text,
        "options": result.options,
        "ending": result.failure or result.ending,
        "in_stream": bool(requests[0].had_suggestions) and len(result.options) == 3,
        "usable": len(set(result.options)) - unusable,
        "unusable": unusable,
        "scaffolding": len(SCAFFOLDING.findall(text)),
        "requests": len(requests),
        "prompt": sum(row.prompt_tokens or 0 for row in requests),
        "cached": sum(row.cached_tokens or 0 for row in requests),
        "output": sum(row.completion_tokens or 0 for row in requests),
        "uncounted": sum(row.prompt_tokens is None for row in requests),
        "first_text_ms": result.outcome.first_text_ms,
        "seconds": round(seconds, 1),
    }


def play(count: int) -> list[dict[str, Any]]:
    player = User.objects.create_user("Sam")
    script = [(slug, n, line) for slug, lines in STORIES.items() for n, line in enumerate(lines)]
    rows: list[dict[str, Any]] = []
    for slug, position, line in islice(cycle(script), count):
        if position == 0:
            story = open_conversation(player, Character.objects.get(slug=slug))
        offered = rows[-1]["options"] if rows else ()
        said = line or (offered[len(rows) % len(offered)] if offered else "Go on.")
        rows.append({"turn": len(rows) + 1, "story": slug, **run_alone(take_turn(story, said))})
        print(f"Turn {len(rows)} of {count}", end="\r", file=sys.stderr, flush=True)
    return rows


def repeated(rows: list[dict[str, Any]]) -> float:
    """The share of the English replies' runs of three words that their story had used before."""
    used, again, total = defaultdict[str, set[tuple[str, ...]]](set), 0, 0
    for row in rows:
        words = re.findall(r"[a-z']+", row["text"].lower())
        runs = set(zip(words, words[1:], words[2:], strict=False))
        again, total = again + len(runs & used[row["story"]]), total + len(runs)
        used[row["story"]] |= runs
    return round(again / max(1, total), 3)


def run(options: Namespace) -> dict[str, Any]:
    settings.DEFAULT_MODEL = configured_model(options.environment)
    prepare_model(lambda line: print(line, file=sys.stderr))
    rows, choice = play(max(1, options.turns)), choose()
    if options.transcript:
        said = (
            f"{row['turn']}. Sam: {row['line']}\n{row['text']}\n"
            + "".join(f"  > {option}\n" for option in row["options"])
            for row in rows
        )
        options.transcript.write_text("\n".join(said), "utf-8")
    print_table([{k: row[k] for k in row if k not in ("line", "text", "options")} for row in rows])

    def each_turn(name: str) -> float:
        return round(mean(row[name] for row in rows), 3)

    def in_stream(some: list[dict[str, Any]]) -> float | None:
        return round(mean(row["in_stream"] for row in some), 3) if some else None

    english = [row for row in rows if not CHINESE.search(row["line"])]
    figures = {
        "model": choice.label,
        "repair": choice.model.repairs_bubbles,
        "turns": len(rows),
        "lists_in_stream": each_turn("in_stream"),
        "lists_in_stream_english": in_stream(english),
        "lists_in_stream_untuned": in_stream([r for r in english if r["turn"] not in TUNED_ON]),
        "lists_after_repair": round(mean(len(row["options"]) == 3 for row in rows), 3),
        "three_usable": round(mean(row["usable"] == 3 and bool(row["text"]) for row in rows), 3),
        "unusable_options": sum(row["unusable"] for row in rows),
        "scaffolding_stored": sum(row["scaffolding"] for row in rows),
        "repeated": repeated(rows),
        "requests_per_turn": each_turn("requests"),
        "prompt_tokens_per_turn": round(each_turn("prompt")),
        "cached_tokens_per_turn": round(each_turn("cached")),
        "output_tokens_per_turn": round(each_turn("output")),
        "requests_uncounted": sum(row["uncounted"] for row in rows),
        "first_text_ms": median([row["first_text_ms"] or 0 for row in rows]),
        "seconds_per_turn": median([row["seconds"] for row in rows]),
    }
    print_figures(figures)
    return figures
