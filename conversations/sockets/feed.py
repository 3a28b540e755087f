"""Passes a streaming reply to one page, whole and in order."""

import time
from collections import deque
from collections.abc import Awaitable, Callable

from conversations.live import Frame
from conversations.turns import supervisor

Send = Callable[[Frame], Awaitable[None]]


class ReplyFeed:
    """Text can outrun the snapshot that makes its place on the page, and then waits here."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self.turn: int | None = None  # the one that the page has a place for
        self.next_frame: int | None = None  # None while the page needs the whole reply
        self.last_heard = 0.0
        self._has_asked = False
        self._waiting: deque[Frame] = deque()

    async def take(self, frame: Frame) -> None:
        if self._waiting and self._waiting[0]["turn"] != frame["turn"]:
            self._waiting.clear()  # that turn ended before the page had heard of it
        self._waiting.append(frame)
        if len(self._waiting) == 1:
            await self._pass_on()

    async def follow(self, turn: int | None, *, has_text: bool = False) -> None:
        """The page has been given a place for this turn's reply, perhaps with part of it."""
        self.turn, self.next_frame, self._has_asked = turn, None if has_text else 1, False
        if self._waiting and self._waiting[0]["turn"] == turn:
            await self._pass_on()
        else:  # it has no text yet, or began before this socket did, or is on another server
            await self.ask_for_whole()

    async def ask_for_whole(self) -> None:
        if self.turn:
            await supervisor.repeat(self.turn)

    async def _pass_on(self) -> None:
        has_gap = False
        while self._waiting and (frame := self._waiting[0])["turn"] == self.turn:
            self.last_heard = time.monotonic()
            has_gap = not (frame["type"] == "html" or frame["number"] == self.next_frame)
            try:
                if not has_gap:
                    await self._send(frame)
                    self.next_frame, self._has_asked = frame["number"] + 1, False
            finally:
                self._waiting.popleft()
        if has_gap and not self._has_asked:
            self._has_asked = True
            await self.ask_for_whole()
