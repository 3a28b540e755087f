"""A reply's events as the page and the voice get them, after the character's scripts."""

from collections.abc import Iterable

from engine.markers import STATE, Cue, Event, Text
from engine.regex_scripts import Rewriter, RewrittenStream


class ShownEvents:
    def __init__(self, rewriter: Rewriter) -> None:
        self._stream = RewrittenStream(rewriter)

    def feed(self, events: Iterable[Event], *, is_last: bool = False) -> list[Event]:
        shown = [
            Text(self._stream.feed(event.text)) if isinstance(event, Text) else event
            for event in events
            if not (isinstance(event, Cue) and event.marker == STATE.name)
        ]
        shown += [Text(self._stream.feed("", is_last=True))] if is_last else []
        return [event for event in shown if event != Text("")]
