"""Keeps a reply to the character's own part: no name label, no player's lines, no echo of ours."""

import re
from collections.abc import Iterable
from functools import lru_cache

import regex

from engine.markers import AS, SUGGEST, Cast, Cue, Event, Text
from engine.markers.guard import plain
from engine.markers.options import SLOT_HINTS
from engine.markers.output import Output
from engine.markers.speakers import ANY_PLAYER, callings
from engine.prompt import companion, directions, layout, scene, wording

from .rows import RowWatch

_LABELS = ("{}:", "**{}:**", "**{}**:", "*{}:*", "*{}*:", "[{}]:", "###{}:")
_NEW_EXAMPLE = ("<start>", "###instruction:", "###input:")
_INVENTED_CUE = regex.compile(r"\{\{\w{1,40}\}\}")
_CLOSER = regex.compile(r"\}\}")  # of a marker that was never opened
_BLANKS = r"(?:a|\.{3})(?:\|(?:[a-z]|\.{3})){2}"
_PLACEHOLDERS = regex.compile(rf"{_BLANKS}|\[{_BLANKS}\]")
# A small model begins its list in prose, with the reminder's own words as headings.
_LIST_HEADING = regex.compile(rf"(?i)\*\*?(?:{'|'.join(SLOT_HINTS)})(?:\*\*?:|:\*)")
_PIECES = re.compile(r"[^\n\[{}【［`A…*]+|.", re.DOTALL)
MAX_HELD = 600


def _key(text: str) -> str:
    return "".join("".join(map(plain, text)).casefold().split())


# The last is what remains of a reminder that holds a marker, once the marker has been lifted.
_ECHOES = tuple(map(_key, (*wording.REPLY_ASIDES, layout.OPENING, layout.RESUMING, "[End with]")))
_ASIDE_OPENERS = tuple(
    _key(opener)
    for opener in (
        directions.OPENER,
        wording.LIST_LAST,
        wording.STORY_NOW,
        scene.ABSENCE,
        companion.CLOCK,
    )
)
_ASIDES = tuple(regex.compile(regex.escape(opener) + r"[^\]]*\]") for opener in _ASIDE_OPENERS)


@lru_cache(maxsize=1024)
def _labels(*names: str) -> tuple[str, ...]:
    return tuple(form.format(_key(name)) for name in names if _key(name) for form in _LABELS)


def _first_name(name: str, other: str) -> str:
    first = (name.split() or [""])[0]
    return "" if first.casefold() in ("the", "a", *other.casefold().split()) else first


class StoryFilter:
    def __init__(self, cast: Cast, after: str = "", *, mid_line: bool = False) -> None:
        self.ran_on = False  # into the player's lines or options, so the reply is over
        self._output = Output(after, joined=True)
        self._own = _labels(cast.character, _first_name(cast.character, cast.user))
        names = callings(cast.players) or (_first_name(cast.user, cast.character),)
        players = _labels(cast.user, *names, *ANY_PLAYER)
        self._others = (*(label for label in players if label not in self._own), *_NEW_EXAMPLE)
        if cast.actors:  # whose labels `PartsFilter` reads
            self._own, self._others = (), _NEW_EXAMPLE
        reminder = _key(wording.reminder(cast))
        # The marker filter has already taken the marker's name out of an exact copy.
        copies = (reminder, reminder.replace(_key(f"{SUGGEST.name} marker"), ""))
        self._echoes = (*_ECHOES, *copies, *(copy.strip("[]") for copy in copies))
        self._held = ""
        self._held_opens_line = False
        self._rows, self._label = RowWatch(), ""  # one that may yet turn out to be a row's
        self._rows.note(after)
        self._at_line_start = not mid_line
        self._has_text = bool(after)
        self._has_brace = "{" in after
        self._in_action = after.count("*") % 2 == 1
        self._is_skipping = False  # a line written for the player, ahead of the character's own

    @property
    def output_if_idle(self) -> Output | None:
        is_busy = (
            self._held or self._label or self._at_line_start or self._is_skipping or self.ran_on
        )
        return None if is_busy or not self._has_text else self._output

    def feed(self, events: Iterable[Event]) -> list[Event]:
        for event in events:
            if isinstance(event, Text):
                for piece in _PIECES.findall(event.text):
                    self._read(piece)
                continue
            self._settle_label(is_whole=isinstance(event, Cue))
            if isinstance(event, Cue) and event.marker == AS.name and not self.ran_on:
                held, self._held = self._held, ""
                self._write(held)
                self._is_skipping = False
                self._output.cue(event)
            elif isinstance(event, Cue) and not (self.ran_on or self._is_skipping):
                self._output.cue(event)
        return self._output.drain()

    def finish(self) -> list[Event]:
        self._settle_label(is_whole=True)
        held, self._held = self._held, ""
        key = _key(held)
        is_cut_echo = key.startswith(_ASIDE_OPENERS) or (
            key[:1] == "[" and len(key) > 12 and any(e.startswith(key) for e in self._echoes)
        )
        if not is_cut_echo:
            self._write(held)
        return self._output.drain()

    def _read(self, piece: str) -> None:
        for position, char in enumerate(piece):
            if self.ran_on:
                return
            if self._label:
                self._held += char
                self._settle_label(is_whole=char == "\n")
                continue
            openers = "A…" if self._in_action else "A…*"
            may_open = plain(char) in ("[", "{", "}") or (
                char in openers and self._output.at_sentence_start
            )
            if not (self._held or self._at_line_start or may_open):
                return self._write(piece[position:])
            self._take(char)

    def _take(self, char: str) -> None:
        if not self._held:
            if char.isspace():
                return self._write(char)
            self._held_opens_line = self._at_line_start and not self._output.in_code
        self._held += char
        key, opens_line = _key(self._held), self._held_opens_line
        if opens_line and (key in self._others or key in self._own):
            self._label, self._held = self._held, ""
            return self._settle_label(is_whole=key in _NEW_EXAMPLE)
        heading = self._has_text and _LIST_HEADING.fullmatch(self._held, partial=True)
        if heading and not heading.partial:
            self._held, self.ran_on = "", True
            return
        patterns = (_INVENTED_CUE, _PLACEHOLDERS, *_ASIDES, *[_CLOSER] * (not self._has_brace))
        patterns = () if self._output.in_code else patterns
        matches = [m for pattern in patterns if (m := pattern.fullmatch(key, partial=True))]
        if key in self._echoes or any(not match.partial for match in matches):
            self._held = ""
            self._output.close_gap()
            return
        phrases = (*self._echoes, *self._own, *self._others) if opens_line else self._echoes
        may_become = heading or matches or any(phrase.startswith(key) for phrase in phrases)
        if not may_become or char == "\n" or len(self._held) > MAX_HELD:
            held, self._held = self._held, ""
            self._write(held[0])
            for piece in _PIECES.findall(held[1:]):
                self._read(piece)

    def _settle_label(self, *, is_whole: bool) -> None:
        """A row keeps its label. Else the character's goes, and the player's ends the story."""
        if not self._label or (is_row := self._rows.is_row(self._held, is_whole=is_whole)) is None:
            return
        label, value, self._label, self._held = self._label, self._held, "", ""
        if is_row and _key(label) not in _NEW_EXAMPLE:
            self._write(label)
        elif _key(label) in self._own:
            self._output.close_gap()
        else:
            self._at_line_start = False
            self.ran_on, self._is_skipping = self._has_text, not self._has_text
        for piece in _PIECES.findall(value):
            self._read(piece)

    def _write(self, text: str) -> None:
        if words := text.strip():
            self._at_line_start = False
            self._has_brace |= "{" in text
            self._in_action ^= text.count("*") % 2 == 1
            self._has_text |= not self._is_skipping
        elif "\n" in text:
            self._at_line_start, self._is_skipping = True, False
        if self._is_skipping or self.ran_on:
            return
        self._rows.note(text)
        is_plain = words and "`" not in text and text == text.rstrip() and text.isprintable()
        if not (is_plain and self._output.write_words(text)):
            for char in text:
                self._output.write(char)
