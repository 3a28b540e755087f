"""An OpenAI-compatible server that says what a test tells it to."""

import json
import re
import threading
import time
from dataclasses import dataclass, field

from .loopback import Loopback
from .waiting import PATIENCE

USUAL_REPLY = "Come in. {{SUGGEST: Thank you. | Who are you? | I should go.}}"
USUAL_SUMMARY = "They met in a storm."
RETOLD = object()  # some words of the story's, without which no summary is believed
HANG_UP = object()
DONE = object()  # with no finish reason
AT_THE_LIMIT = object()


@dataclass
class Status:
    code: int
    body: object = field(default_factory=dict)
    headers: dict = field(default_factory=dict)


@dataclass
class Pause:
    seconds: float


def chunk(delta=None, ending=None, **fields):
    choices = [{"index": 0, "delta": delta or {}, "finish_reason": ending}]
    basics = {"id": "c", "object": "chat.completion.chunk", "created": 0, "model": "m"}
    return {**basics, "choices": choices if delta or ending else [], **fields}


def asks_for_summary(body):
    return "Step out of the story" in json.dumps(body["messages"][-1])


def retold(body):
    contents = [
        *filter(None, [body.get("system")]),
        *(each["content"] for each in body["messages"]),
    ]
    head, *story = (json.dumps(each, ensure_ascii=False) for each in contents)
    name = re.search(r"(?:You are|story between|You play) (\w+)|$", head)[1] or ""
    told = re.sub(
        r"\\n|\[Step out.*|\{\{.*?\}\}",
        " ",
        max(story, key=lambda text: len(set(text.partition("[Step")[0].split()))),
    )
    words = list(dict.fromkeys(re.findall(r"\w+", told)))[-16:]
    return " ".join([name, *words])[:200] + "."


class ScriptedModel(Loopback):
    def __init__(self):
        super().__init__()
        self.reset()

    def reset(self):
        for gate in getattr(self, "_gates", ()):
            gate.set()
        self._scripts, self._gates = [], []
        self.summary = [USUAL_SUMMARY, RETOLD]
        self.requests.clear()
        self.hung_up.clear()

    def will(self, *steps):
        """Script the next reply: text, raw chunks, gates to wait at, a `Status`, or an ending."""
        self._scripts.append(steps)

    def gate(self):
        self._gates.append(threading.Event())
        return self._gates[-1]

    @property
    def prompts(self):
        return [request.body["messages"] for request in self.requests]

    @property
    def reply_prompts(self):
        return [r.body["messages"] for r in self.requests if not asks_for_summary(r.body)]

    def answer(self, exchange):
        if asks_for_summary(exchange.body):
            steps = self.summary
        else:
            steps = self._scripts.pop(0) if self._scripts else [USUAL_REPLY]
        if steps and isinstance(steps[0], Status):
            return exchange.respond(steps[0].code, steps[0].body, steps[0].headers)
        exchange.begin_stream()
        for step in steps:
            if step is HANG_UP:
                return None
            if step is DONE:
                return exchange.event("[DONE]")
            if step is AT_THE_LIMIT:
                break
            if isinstance(step, threading.Event):
                self._wait(exchange, step)
            elif step is RETOLD:
                exchange.event(chunk({"content": f" {retold(exchange.body)}"}))
            elif isinstance(step, Pause):
                time.sleep(step.seconds)
            else:
                exchange.event(chunk({"content": step}) if isinstance(step, str) else step)
        tokens = sum(len(str(message["content"])) for message in exchange.body["messages"]) // 4
        exchange.event(chunk(ending="length" if AT_THE_LIMIT in steps else "stop"))
        exchange.event(chunk(usage={"prompt_tokens": tokens, "completion_tokens": 12}))
        return exchange.event("[DONE]")

    def _wait(self, exchange, gate):
        for _ in range(PATIENCE * 20):
            if gate.wait(0.05):
                return
            exchange.wfile.write(b": keep-alive\n\n")  # which also finds out about a hang-up
