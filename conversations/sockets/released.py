"""Released names that Roleplay itself no longer uses."""

from operator import attrgetter

from conversations.live import Frame
from conversations.speech.narration import Narration

from .mirror import IDLE_SECONDS, QUIET_SECONDS, Mirror

__all__ = ["HEAD_START_SECONDS", "IDLE_SECONDS", "QUIET_SECONDS", "ReleasedConsumer"]

HEAD_START_SECONDS = 0


class ReleasedConsumer:
    mirror: Mirror
    narration: Narration

    revision = property(attrgetter("mirror.revision"))
    last_news = property(attrgetter("mirror.last_news"))
    streaming_turn = property(attrgetter("mirror.feed.turn"))
    next_frame = property(attrgetter("mirror.feed.next_frame"))
    spoken_turn = property(attrgetter("narration.turn"))

    async def catch_up(self, *, always: bool = False) -> None:
        await self.mirror.catch_up(always=always)

    async def on_sentences(self, event: Frame) -> None:
        await self.narration.take(event)
