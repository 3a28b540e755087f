from .events import Cue, Event, Text
from .guard import Guard
from .stored import PART_GAP

MAX_GAP = 64  # characters kept of one run of white space


class Output:
    """Collects events. White space waits for a visible character, so none trails or doubles."""

    def __init__(self, after: str, *, joined: bool = False) -> None:
        self.in_code = False
        self._events: list[Event] = []
        self._text: list[str] = []
        self._guard = Guard()
        self._started = False
        self._gap = ""
        self._gap_before_marker = ""
        self._backticks = 0
        self._last = ""
        for char in after:
            self.write(char)
        self._text.clear()
        # Models begin a continuation without the space that it needs.
        self._gap_before_marker = " " if after[-1:].isascii() and not joined else ""

    @property
    def between_words(self) -> bool:
        return bool(self._gap or self._gap_before_marker) or not self._started

    @property
    def at_line_start(self) -> bool:
        return "\n" in self._gap or "\n" in self._gap_before_marker or not self._started

    @property
    def at_sentence_start(self) -> bool:
        return self._last in '.!?…。！？"”」*~)'

    @property
    def at_field_start(self) -> bool:
        return self._last in ("|", "｜", ";", "；")

    def write(self, char: str) -> None:
        self._backticks = self._backticks + 1 if char == "`" else 0
        self.in_code ^= self._backticks == 3
        if char.isspace():
            self._gap = (self._gap + char)[-MAX_GAP:]
        elif self._guard.admits(char):
            if self._gap or self._gap_before_marker:
                self.close_gap()
                if self._started:
                    self._text.append(self._gap_before_marker)
                self._gap_before_marker = ""
            self._started, self._last = True, char
            self._text.append(char)

    @property
    def is_mid_line(self) -> bool:
        return not self.between_words and self._guard.is_idle

    def note_words(self, words: str) -> None:
        """Plain ones, which went straight on while it was mid-line."""
        self._backticks, self._last = 0, words[-1]

    def write_words(self, words: str) -> bool:
        """A short cut for `write` in the middle of a line. False if it does not apply."""
        if self.between_words or not self._guard.is_idle:
            return False
        self._backticks, self._last = 0, words[-1]
        self._text.append(words)
        return True

    def close_gap(self) -> None:
        """Of the white space on the two sides of a marker, keep the wider."""
        self._gap_before_marker = max(
            self._gap_before_marker, self._gap, key=lambda gap: (gap.count("\n"), bool(gap))
        )
        self._gap = ""

    def cue(self, cue: Cue) -> None:
        self._events = [*self.drain(), cue]

    def begin_part(self, speaker: Cue) -> None:
        self._text += [PART_GAP] * self._started
        self.cue(speaker)
        self._started, self.in_code, self._gap, self._gap_before_marker = False, False, "", ""

    def drain(self) -> list[Event]:
        events, self._events = self._events, []
        if self._text:
            events.append(Text("".join(self._text)))
            self._text.clear()
        return events
