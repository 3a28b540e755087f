"""The microphone of a call. Sound comes in and words go out; none of it is kept."""

import asyncio
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from django.utils.translation import gettext as _

from accounts import quotas
from common.database import in_database, in_reader
from common.refusal import Refusal
from conversations import live
from conversations.speech import hearing
from conversations.speech.listening import ask_worker, expected_in
from engine.hearing.heard import Expected, Heard
from engine.hearing.turn_taking import (
    FRAME_BYTES,
    FRAME_SECONDS,
    Began,
    Ended,
    Event,
    GoesOn,
    Guessed,
    Paused,
    TurnTaker,
)

from .lease import take_lease
from .story_socket import StorySocket

if TYPE_CHECKING:
    from engine.hearing.detector import Detector

MAX_FRAMES = 32  # in one message
BURST_SECONDS, PACE = 15, 1.25  # of sound, after a stalled connection; and against the clock
RECHECK_SECONDS = 30
IDLE_SECONDS = 30 * 60


class CallConsumer(StorySocket):
    events = (*StorySocket.events, "answered", "dialled")
    asking: asyncio.Task[None] | None = None
    detector: "Detector | None" = None

    @contextmanager
    def while_open(self) -> Iterator[None]:
        try:
            yield
        finally:
            if self.asking:
                self.asking.cancel()

    async def connect(self) -> None:
        await in_reader(self._check_session)
        await in_reader(self._conversation)
        await self.accept()
        self.lease = await take_lease(self.user.pk)
        self.groups = [live.user_group(self.user.pk)]
        await self.channel_layer.group_add(self.groups[0], self.channel_name)
        self.turn_taker = TurnTaker(may_guess=hearing.is_free())
        self.credit = float(BURST_SECONDS)
        self.credited = self.last_spoke = time.monotonic()
        await self._look_at_story()
        if not self.is_closed:
            await live.publish(self.groups[0], {"type": "dialled", "channel": self.channel_name})
            self.asking = asyncio.create_task(self._ask(b""))

    async def on_dialled(self, event: dict[str, Any]) -> None:
        """Two calls would hear one microphone, and each send what was said."""
        if event["channel"] != self.channel_name:
            await self._hang_up(_("This call has ended, because you began another."))

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        frames, odd_bytes = divmod(len(bytes_data or b""), FRAME_BYTES)
        if odd_bytes or frames > MAX_FRAMES:
            raise Refusal(_("The server could not read that request. Reload the page."))
        now = time.monotonic()
        self.credit = min(BURST_SECONDS, self.credit + (now - self.credited) * PACE)
        self.credit, self.credited = self.credit - max(1, frames) * FRAME_SECONDS, now
        if self.credit < 0:
            reason = _("This page is sending too quickly. It will reconnect in a moment.")
            raise Refusal(reason, until="offline")
        if now - self.last_spoke > IDLE_SECONDS:
            return await self._hang_up(_("The call has ended, after half an hour of silence."))
        if now - self.checked > RECHECK_SECONDS:
            await self._look_at_story()
        if text_data is not None:
            await self._obey(text_data)
        elif bytes_data and self.detector:
            sounds = await asyncio.to_thread(self.detector.sounds_in, bytes_data)
            await self._tell(self.turn_taker.take(sounds))

    async def _obey(self, data: str) -> None:
        command = None
        with suppress(ValueError, RecursionError):
            command = json.loads(data)
        match command:
            case {"type": "ping"}:
                await self.send_frame({"type": "pong"})
            case {"type": "echo", "level": float(level) | int(level)} if 0 <= level <= 1:
                self.turn_taker.echo = level
            case _:
                raise Refusal(_("The server could not read that request. Reload the page."))

    async def _tell(self, events: list[Event]) -> None:
        for event in events:
            match event:
                case Began():
                    await self.send_frame({"type": "began"})
                    await self._look_at_story()  # for its newest names, while there is time
                case GoesOn():
                    await self.send_frame({"type": "goes_on"})
                case Paused(pcm):
                    self.asking = asyncio.create_task(self._ask(pcm))
                case Guessed(words):
                    await self.send_frame({"type": "guess", "text": words})
                case Ended(Heard(text, is_doubtful), level):
                    self.last_spoke = time.monotonic() if text else self.last_spoke
                    frame = {"text": text, "doubtful": is_doubtful, "level": level}
                    await self.send_frame({"type": "ended", **frame})

    async def _ask(self, pcm: bytes) -> None:
        """With no sound, it gets ready. The answer waits its turn among the socket's messages."""
        answer: dict[str, Any] = {"error": _("Speech recognition failed.")}
        try:
            await in_database(quotas.take, "recordings", self.user.pk)
            audio = await asyncio.to_thread(_as_recording, pcm)
            while "preparing" in (answer := await ask_worker(audio, self.expected)):
                await self.send_frame({"type": "preparing", "percent": answer["preparing"]})
                await asyncio.sleep(1)
        except Refusal as refusal:
            answer = {"error": str(refusal)}
        finally:
            if not self.is_closed:
                event = {"type": "answered", "answer": answer}
                await self.channel_layer.send(self.channel_name, event)

    async def on_answered(self, event: dict[str, Any]) -> None:
        answer = event["answer"]
        if self.detector is None:
            if "error" in answer:
                return await self._hang_up(answer["error"])
            self.detector = await asyncio.to_thread(_new_detector)
            return await self.send_frame({"type": "ready"})
        if "error" in answer:
            await self.refuse(Refusal(answer["error"]))
        heard = Heard(answer.get("text", ""), answer.get("doubtful", False))
        await self._tell(self.turn_taker.transcribed(heard))

    async def _look_at_story(self) -> None:
        def read() -> Expected | None:
            self._check_session()
            conversation = self._conversation()
            return expected_in(conversation) if conversation.is_open else None

        expected, self.checked = await in_reader(read), time.monotonic()
        self.expected = expected or Expected(())
        if expected is None:
            await self._hang_up(_("This story is closed, so the call has ended."))

    async def _hang_up(self, reason: str) -> None:
        await self.send_frame({"type": "hung_up", "reason": reason})
        await self.close()


# Their libraries are large, so a server loads them at its first call, and off the event loop.
def _new_detector() -> "Detector":
    from engine.hearing.detector import Detector

    return Detector()


def _as_recording(pcm: bytes) -> bytes:
    from engine.hearing.recording import pcm_to_wav

    return pcm_to_wav(pcm) if pcm else b""
