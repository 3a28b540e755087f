"""One open chat page. It turns frames into actions and events into frames: docs/architecture.md."""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import parse_qsl

from channels.exceptions import StopConsumer
from channels.generic.websocket import AsyncWebsocketConsumer
from channels.layers import get_channel_layer
from django.conf import settings
from django.db import Error as DatabaseError
from django.http import Http404
from django.utils import translation
from django.utils.translation import gettext as _
from redis import RedisError

from accounts import quotas
from accounts.sessions import session_user
from common.database import in_database
from common.refusal import Refusal
from conversations import live, metrics, turns
from conversations.access import access_conversation
from conversations.live import Frame
from conversations.models import Conversation
from conversations.speech.speaker import Speaker, Voices
from conversations.stories import checks
from conversations.turns import suggesting, supervisor
from engine.markers import Cue, read_stored
from engine.speech.sentences import Sentence, split_sentences

from .frames import Command, Pace, parse_command
from .page import Page

logger = logging.getLogger(__name__)

# Close codes. After the second, the page reconnects and sends its line again.
NOT_ALLOWED, TRY_LATER = 4403, 4503
# How long without news before a ping makes us ask the database, mid-reply and otherwise.
QUIET_SECONDS = 3
IDLE_SECONDS = 20
HEAD_START_SECONDS = 0.004  # for the provider's request, before rendering takes the interpreter


class ChatConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    speaker: Speaker | None = None
    revision = -1
    streaming_turn: int | None = None
    spoken_turn: int | None = None
    next_frame: int | None = None  # None while waiting for a whole reply
    suggesting: asyncio.Task[None] | None = None
    last_news = 0.0
    lease: asyncio.Task[None] | None = None
    is_closed = False

    async def dispatch(self, message: dict[str, Any]) -> None:
        # Channels' own visits the shared database thread for every message, tokens included.
        if self.is_closed and message["type"] != "websocket.disconnect":
            return
        try:
            await getattr(self, _HANDLERS[message["type"]])(message)
        except (Http404, Conversation.DoesNotExist):
            await self.close(NOT_ALLOWED)
        except Refusal as refusal:
            await self.refuse(refusal)
            await self.close(TRY_LATER)
        except (DatabaseError, RedisError) as error:
            logger.warning("A socket lost a service: %s", type(error).__name__)
            await self.refuse(Refusal(_("The server cannot save just now. Your message is kept.")))
            await self.close(TRY_LATER)

    async def close(self, code: int | None = None, reason: str | None = None) -> None:
        self.is_closed = True
        await super().close(code, reason)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        """Two lasting loops, where Channels' own would make two new tasks for every message."""
        self.scope, self.base_send, self.channel_layer = scope, send, get_channel_layer()
        self.channel_name = await self.channel_layer.new_channel()
        self.pk = scope["url_route"]["kwargs"]["pk"]
        self.query = dict(parse_qsl(scope["query_string"].decode("latin-1")))
        asked = self.query.get("language", "")
        self.language = asked if asked in dict(settings.LANGUAGES) else settings.LANGUAGE_CODE
        translation.activate(self.language)
        one_at_a_time = asyncio.Lock()

        async def follow(source: Callable[[], Awaitable[Frame]]) -> None:
            with suppress(StopConsumer):
                while True:
                    message = await source()
                    async with one_at_a_time:
                        await self.dispatch(message)

        sources = (receive, partial(self.channel_layer.receive, self.channel_name))
        loops = [asyncio.create_task(follow(source)) for source in sources]
        metrics.sockets.inc()
        try:
            with live.watching(self.pk, self.on_reply_frame):
                ended, _running = await asyncio.wait(loops, return_when=asyncio.FIRST_COMPLETED)
            ended.pop().result()
        finally:  # however it ended, and daphne does not always say that it has
            metrics.sockets.dec()
            for task in filter(None, (*loops, self.lease)):
                task.cancel()
            if self.speaker:
                self.speaker.hush()

    async def connect(self) -> None:
        self.groups, self.pace = [], Pace()
        await in_database(self._check_session)
        conversation = await in_database(self._conversation)
        voices = await in_database(Voices.of, conversation.character)
        await self.accept()
        self.lease = asyncio.create_task(
            _hold_lease(await in_database(quotas.lease_socket, self.user.pk))
        )
        self.speaker = Speaker(self.channel_name, conversation.owner_id, voices, self.send_frame)
        # Subscribe first and read second, so that nothing can fall between the two.
        self.groups = [live.conversation_group(self.pk), live.user_group(conversation.owner_id)]
        for group in self.groups:
            await self.channel_layer.group_add(group, self.channel_name)
        if self.query.get("revision", "").isdecimal():
            self.revision = int(self.query["revision"][:12])
        await self.catch_up(always=True)
        if self.query.get("speak"):
            self.speaker.warm_up()

    async def refuse(self, refusal: Refusal, line_id: str = "") -> None:
        await self.send_frame({"type": "refused", "id": line_id, "reason": str(refusal)})

    async def send_frame(self, frame: Frame) -> None:
        if not self.is_closed:
            await self.send(json.dumps(frame))

    # From the page

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        self.pace.count()
        command = Command("")
        try:
            command = parse_command(text_data)
            await self._obey(command)
        except Refusal as refusal:
            await self.refuse(refusal, command.id)

    async def _obey(self, command: Command) -> None:
        assert self.speaker
        match command.type:
            case "send":
                claim = partial(
                    turns.claim_line, self.pk, command.id, command.text, command.message
                )
                await self._start(claim, command)
                await self.send_frame({"type": "accepted", "id": command.id})
            case "regenerate":
                await self._start(
                    partial(turns.claim_alternative, self.pk, command.message), command
                )
            case "continue":
                await self._start(partial(turns.claim_continuation, self.pk), command)
            case "stop" | "interrupt":
                self.speaker.hush()
                if command.type == "interrupt" and command.message:
                    await in_database(turns.flag_interrupted, self.pk, command.message)
                await supervisor.stop(self.pk)
            case "hush":
                self.speaker.hush()
            case "replay":
                await self._replay(command)
            case "suggest":
                if self.suggesting is None or self.suggesting.done():
                    self.suggesting = supervisor.detach(self._suggest())
            case "ping":
                await self.send_frame({"type": "pong"})
                patience = QUIET_SECONDS if self.streaming_turn else IDLE_SECONDS
                if time.monotonic() - self.last_news > patience:
                    await in_database(self._check_session)
                    await self.catch_up()

    async def _start(self, claim: Callable[[], turns.Claim | None], command: Command) -> None:
        def checked_claim() -> turns.Claim | None:
            self._check_session()
            return turns.within_limits(self.user.pk, claim)

        async def claim_and_run() -> turns.Plan | None:
            if plan := await supervisor.prepare(checked_claim):
                supervisor.start(plan, spoken=command.speak)
            return plan

        if supervisor.draining.is_set():
            return await self.close(TRY_LATER)  # another server, or the next, will take the line
        # Shielded, so that a socket closing now cannot leave a turn claimed and never run.
        plan = await asyncio.shield(claim_and_run())
        if plan and self.speaker:
            self.speaker.hush()
            self.spoken_turn = plan.turn.pk
            if command.speak:
                await self.speaker.begin(plan.reply.pk, reads_actions=command.actions)
            await asyncio.sleep(HEAD_START_SECONDS)

    async def _replay(self, command: Command) -> None:
        def read() -> tuple[int, str, Voices]:
            conversation = self._conversation()
            message = checks.shown_message(conversation, command.message)
            text = message.text if message.is_reply and message.is_visible else ""
            return message.pk, text, Voices.of(conversation.character)

        assert self.speaker
        message_id, text, self.speaker.voices = await in_database(read)
        self.spoken_turn = None
        await self.speaker.begin(message_id, reads_actions=command.actions)
        self.speaker.add(split_sentences(read_stored(text)), last=True)

    async def _suggest(self) -> None:
        translation.activate(self.language)
        try:
            await suggesting.suggest(self.pk)
        except Refusal as refusal:
            await self.refuse(refusal)
        except Conversation.DoesNotExist:
            await self.close(NOT_ALLOWED)

    # From turns, workers and other pages

    async def on_changed(self, event: dict[str, Any]) -> None:
        if event["revision"] == self.revision + 1:
            snapshot = await self._snapshot(event["from_depth"], only=event["only"])
            # It may show later changes too, but their events are still to come.
            self.revision = snapshot["revision"] = event["revision"]
            await self._show(snapshot)
        elif event["revision"] > self.revision:
            await self.catch_up()

    async def on_streamed(self, event: dict[str, Any]) -> None:
        if event["from"] != live.PROCESS:
            await self.on_reply_frame(event["frame"])

    async def on_reply_frame(self, frame: Frame) -> None:
        if frame["type"] == "cue" and self.speaker:
            return await self.send_frame(frame)
        if frame["turn"] != self.streaming_turn:
            return  # the page has no place for it yet, and asks for the whole reply once it has
        self.last_news = time.monotonic()
        if frame["type"] == "html" or frame["number"] == self.next_frame:
            self.next_frame = frame["number"] + 1
            await self.send_frame(frame)
        elif self.next_frame is not None:
            self.next_frame = None
            await supervisor.repeat(frame["turn"])

    async def on_sentences(self, event: dict[str, Any]) -> None:
        if self.speaker and event["turn"] == self.spoken_turn:
            sentences = [
                Sentence(text, is_action, tuple(Cue(*cue) for cue in cues))
                for text, is_action, cues in event["sentences"]
            ]
            self.speaker.add(sentences, last=event["last"])

    async def on_retracted(self, event: dict[str, Any]) -> None:
        if self.speaker and event["turn"] == self.spoken_turn:
            await self.speaker.begin_again()

    async def on_clip(self, answer: Frame) -> None:
        if self.speaker:
            self.speaker.rendered(answer)

    async def on_silence(self, event: dict[str, Any]) -> None:
        if self.speaker:
            self.speaker.hush()
            await self.send_frame({"type": "speech_cancelled"})

    async def on_recheck(self, event: dict[str, Any]) -> None:
        await in_database(self._check_session)

    async def catch_up(self, *, always: bool = False) -> None:
        """Find out from the database, rather than from events, whether the page is up to date."""
        snapshot = await self._snapshot(live.NO_MESSAGES)
        if snapshot["revision"] != self.revision:
            snapshot, always = await self._snapshot(0), True
        if always:
            self.revision = snapshot["revision"]
            await self._show(snapshot)
        elif self.streaming_turn:
            await supervisor.repeat(self.streaming_turn)

    async def _snapshot(self, from_depth: int, *, only: bool = False) -> Frame:
        self.last_news = time.monotonic()

        def read() -> tuple[Frame, bool]:
            page = Page(self._conversation())
            snapshot = page.snapshot(from_depth, only=only)
            bare = page.last if page.can_suggest and not page.options else None
            return snapshot, bool(bare and suggesting.claim_greeting(page.conversation, bare))

        snapshot, wants_bubbles = await in_database(read)
        if wants_bubbles:
            supervisor.detach(suggesting.repair(suggesting.Errand(self.pk, is_repair=True)))
        return snapshot

    async def _show(self, snapshot: Frame) -> None:
        await self.send_frame(snapshot)
        if snapshot["turn"] != self.streaming_turn:
            self.streaming_turn, self.next_frame = snapshot["turn"], 1
        if self.streaming_turn:
            await supervisor.repeat(self.streaming_turn)

    def _conversation(self) -> Conversation:
        return access_conversation(self.user, self.pk)

    def _check_session(self) -> None:
        """Before each turn, when told to, and now and then, in case the telling was lost."""
        user = session_user(self.scope["cookies"])
        if user is None:
            raise Http404
        self.user = user


async def _hold_lease(lease_id: int) -> None:
    try:
        while True:
            await asyncio.sleep(quotas.LEASE.seconds / 3)
            with suppress(DatabaseError):
                await in_database(quotas.renew_socket, lease_id)
    finally:
        with suppress(DatabaseError):
            await in_database(quotas.release_socket, lease_id)


_HANDLERS = {
    "websocket.connect": "websocket_connect",
    "websocket.receive": "websocket_receive",
    "websocket.disconnect": "websocket_disconnect",
    "changed": "on_changed",
    "streamed": "on_streamed",
    "sentences": "on_sentences",
    "retracted": "on_retracted",
    "clip": "on_clip",
    "silence": "on_silence",
    "recheck": "on_recheck",
}
