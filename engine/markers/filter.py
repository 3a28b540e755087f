"""The streaming filter: a model's chunks in, events out, with no I/O.

It decides one character at a time, so no split of a reply can change the result. Text that could
begin a marker waits on a stack. When a marker is removed, whatever waited before it carries on,
so a marker spliced together by the removal is caught like any other.
"""

import re
from dataclasses import dataclass

import regex

from engine.dice import read_check

from . import openers
from .bodies import (
    BareListBody,
    Body,
    CheckBody,
    CueBody,
    InventedBody,
    ListBody,
    NamingBody,
    NoteBody,
    ReasoningBody,
    SpeakerBody,
    StateBody,
    VariableBody,
)
from .events import Cue, Event, Suggestions
from .guard import contains_ephemeral, plain
from .notes import tidy_fact
from .openers import EMPTY_LIST, LINE_START, REMOVED, SENTENCE_START, SHORT_LIST
from .options import MAX_OPTIONS, read_options
from .output import Output
from .player_lists import merged, read_player_lists
from .registry import (
    AS,
    CHECK,
    MARKERS,
    MAX_CUE_NAME,
    NOTE,
    POSE,
    SHOW,
    STATE,
    Cast,
    Marker,
    cue_name,
)
from .speakers import known_names, name_key, speaker_named
from .state import read_changes, spelt
from .stored import annotated, display_text

MAX_HELD = 256  # characters that wait to become a marker, at most

_UNSTORABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
# Most of a reply is these, and mid-line they can begin no marker.
_PLAIN = r"[a-z0-9,.!?'\"\u4e00-\u9fff，。]"
PLAIN_WORDS = re.compile(rf" ?{_PLAIN}++(?: {_PLAIN}++)*+")
_PIECES = re.compile(rf"({PLAIN_WORDS.pattern})|(.)", re.DOTALL)
_BRACKETS = frozenset("{}[]<>")


@dataclass(slots=True)
class _Held:
    written: str
    seen: str  # the same in plain form, as the patterns see it


class ReplyFilter:
    def __init__(
        self, cast: Cast, after: str = "", *, joined: bool = False, by_model: bool = False
    ) -> None:
        """`after` is the stored text that this reply continues; `joined`, with no space added."""
        self._cast, self._by_model = cast, by_model
        self._opener = openers.SCENE_OPENER if cast.actors else openers.OPENER
        self._macros = {"{{user}}": cast.user, "{{char}}": cast.first or cast.character}
        self._held: list[_Held] = []
        self._body: Body | None = None
        self._spare_closers = 0
        self._options: tuple[str, ...] = ()
        self._earlier_options: tuple[str, ...] = ()  # of the list that the open one goes on from
        self._output = Output(display_text(after), joined=joined)

    @property
    def options(self) -> tuple[str, ...]:
        """Of the last list so far."""
        return self._options

    @property
    def output_if_idle(self) -> Output | None:
        """Nothing is held or open, so plain words would come out as they went in."""
        return None if self._held or self._body or self._spare_closers else self._output

    def feed(self, chunk: str) -> list[Event]:
        for words, other in _PIECES.findall(_UNSTORABLE.sub("", chunk)):
            is_waiting = self._held or self._body or self._spare_closers
            if is_waiting or not (words and self._output.write_words(words)):
                self._read(words or other)
        return self._output.drain()

    def finish(self, *, cut_off: bool = False) -> list[Event]:
        """End the reply. `cut_off` says that the model did not end it itself."""
        while body := self._body:
            if isinstance(body, CueBody) and not body.closed:
                body.abandon()
            if isinstance(body, NamingBody) and not (body.closed or cut_off):
                body.abandon()
            body.closed |= isinstance(body, BareListBody) and not cut_off
            self._end_body(body)
        while self._held and openers.CUT_SHORT.fullmatch(self._held[-1].seen):
            self._held.pop()
            self._mark_removal()
        if len(self._held) == 1 and REMOVED in self._held[0].seen and self._output.between_words:
            self._held.clear()  # it opened around a marker and never closed
        self._release()
        return self._output.drain() + ([Suggestions(self._options)] if self._options else [])

    def _read(self, text: str) -> None:
        for char in text:
            if self._body:
                if self._body.take(char):
                    self._end_body(self._body)
            elif self._spare_closers and plain(char) in ("}", "]"):
                self._spare_closers -= 1
            else:
                if char != " ":
                    self._spare_closers = 0
                self._scan(char)

    def _scan(self, char: str) -> None:
        seen = plain(char)
        if self._held and sum(len(held.written) for held in self._held) >= MAX_HELD:
            self._release()
        if self._held and self._extend(self._held[-1], char, seen):
            return
        may_open = seen in openers.FIRST_CHARACTERS or (self._cast.actors and seen == AS.name[0])
        if may_open and self._begin(char, seen):
            return
        self._release()
        self._output.write(char)

    def _begin(self, char: str, seen: str) -> bool:
        held = _Held("", "")
        if seen.isalpha() or seen in "#>":
            only_wrappers = all(openers.WRAPPER.fullmatch(other.seen) for other in self._held)
            if only_wrappers and self._output.at_line_start:
                held.seen = LINE_START
            elif not seen.isupper():
                return False
            elif only_wrappers and (self._output.at_sentence_start or self._output.at_field_start):
                held.seen = SENTENCE_START
        elif seen == "`" and self._output.in_code:
            return False  # it closes a fence, so it wraps nothing
        self._held.append(held)
        if self._extend(held, char, seen):
            return True
        self._held.pop()
        return False

    def _extend(self, held: _Held, char: str, seen: str) -> bool:
        match = self._opener.fullmatch(held.seen + seen, partial=True)
        if match is None:
            return False
        held.written += char
        held.seen += seen
        if not match.partial:
            self._open(match)
        return True

    def _open(self, match: regex.Match[str]) -> None:
        held = self._held.pop()
        brackets = match["brackets"] or ""
        first = match["first"] or ""
        if self._cast.actors and self._opens_part(match):
            return
        if match["bare_list"] and (self._output.in_code or not self._by_model):
            self._held.append(held)
            self._release()
        elif match["bare_list"] and brackets:
            self._body, self._earlier_options = ListBody(brackets), ()
            self._read(held.written[len(brackets) :])
        elif match["list"] or match["bare_list"]:
            self._body = ListBody(brackets) if brackets else BareListBody()
            # Options keep the punctuation they were written with, which `seen` has lost.
            if not brackets and first:
                has_title = held.seen[0] not in (EMPTY_LIST, SHORT_LIST)
                first = _after_colon(held.written) if has_title else held.written
            self._earlier_options = self._options if held.seen[0] == SHORT_LIST else ()
            self._read(first)
        elif match["cue"]:
            self._body = CueBody(MARKERS[match["marker"].upper()], brackets)
            self._read(first)
        elif self._cast.keeps_state and (match["state"] or match["possible_state"]):
            self._body = StateBody(brackets, self._macros)
            self._read(_after_colon(held.written) if first else "")
        elif self._cast.keeps_state and match["variable"]:
            self._body = VariableBody(brackets, self._macros, match["name"] or "")
            self._read(first)
        elif self._cast.has_checks and (match["check"] or match["possible_check"]):
            self._body = CheckBody(brackets, self._macros)
        elif self._cast.is_companion and (match["note"] or match["possible_note"]):
            self._body = NoteBody(brackets, self._macros)
        elif match["possible_state"] or match["possible_check"] or match["possible_note"]:
            self._held.append(held)
            self._release()
        elif match["possible_cue"] or match["bare_cue"]:
            usual = SHOW if cue_name(match["name"]) in self._cast.pictures else POSE
            if self._cue(MARKERS.get((match["marker"] or "").upper(), usual), match["name"]):
                self._mark_removal()
            else:
                self._held.append(held)
                self._release()
        elif match["unbracketed_cue"]:
            if self._cue(MARKERS[match["marker"]], match["name"]):
                self._mark_removal()
            else:
                self._held.append(_Held(held.written[:-1], held.seen[:-1]))
                self._release()
            self._read(held.written[-1])
        elif match["macro"]:
            name = self._macros["{{user}}" if match["name"].lower() == "user" else "{{char}}"]
            self._read("".join(c for c in _UNSTORABLE.sub("", name) if plain(c) not in _BRACKETS))
            self._spare_closers = brackets.count("{") - 1
        elif any(match[kind] for kind in ("invented", "state", "check", "note", "variable")):
            self._body = InventedBody(brackets)
        elif match["reasoning"]:
            self._body = ReasoningBody(match["name"])
        else:
            self._mark_removal()

    def _opens_part(self, match: regex.Match[str]) -> bool:
        known = known_names(self._cast)
        if match["speaker"]:
            self._body = SpeakerBody(match["brackets"] or "", self._macros, known)
            return True
        # `{{Mara}}` and `{{Mara: "Hello."}}`
        name = known.get(name_key(match[0].strip("{}*: ")))
        if not (name and (match["invented"] or match["bare_cue"])):
            return False
        if match["invented"] or self._output.at_line_start or self._output.at_sentence_start:
            self._begin_part(name)
            self._mark_removal()
        else:
            self._read(name)
        return True

    def _begin_part(self, speaker: str) -> None:
        self._macros["{{char}}"] = speaker
        self._output.cue(Cue(AS.name, speaker))

    def _end_body(self, body: Body) -> None:
        self._body = None
        if isinstance(body, CueBody):
            self._cue(body.marker, body.text)
        elif isinstance(body, SpeakerBody) and body.closed:
            if name := speaker_named(body.text, self._cast):
                self._begin_part(name)
        elif isinstance(body, NoteBody):
            if body.closed and (fact := tidy_fact(body.text)):
                self._output.cue(Cue(NOTE.name, fact))
        elif type(body) is CheckBody:
            if body.closed and (throw := read_check(body.text)):
                self._output.cue(Cue(CHECK.name, str(throw)))
        elif isinstance(body, StateBody) and (changes := read_changes(body.whole_pairs)):
            self._output.cue(Cue(STATE.name, spelt(changes)))
        self._mark_removal()
        if isinstance(body, ListBody) and self._cast.players:
            options = read_player_lists(body.options_text, self._cast, complete=body.closed)
            self._options = merged(self._options, options, self._cast)
        elif isinstance(body, ListBody):
            options = read_options(body.options_text, self._cast, complete=body.closed)
            joined = tuple(dict.fromkeys(self._earlier_options + options))[:MAX_OPTIONS]
            self._options = joined or self._options
            if len(joined) < MAX_OPTIONS and not self._held:
                self._held.append(
                    _Held("", SHORT_LIST if body.options_text.strip() else EMPTY_LIST)
                )
        self._spare_closers = body.spare_closers
        self._read(body.unread)

    def _cue(self, marker: Marker, written: str) -> bool:
        name = cue_name(written)
        choices = marker.choices(self._cast) if marker.choices else ()
        known = name in choices or name in self._cast.pictures  # models mix up SHOW and POSE
        if marker.takes_any:
            name = name[: MAX_CUE_NAME + 1].rpartition("_")[0] if name[MAX_CUE_NAME:] else name
            known = bool(name)
        if known:
            self._output.cue(Cue(marker.name, name))
        return known

    def _mark_removal(self) -> None:
        if not self._held:
            self._output.close_gap()
        elif openers.WRAPPER.fullmatch(self._held[-1].seen):
            self._held[-1].seen += REMOVED

    def _release(self) -> None:
        for held in self._held:
            written = held.written
            if held.seen.endswith(REMOVED + " ") and self._output.between_words:
                written = written.rstrip()  # `*{{POSE: nod}} She nods.*` must stay emphasis
            for char in written:
                self._output.write(char)
        self._held.clear()


def _after_colon(written: str) -> str:
    return re.split("[:：]", written, maxsplit=1)[-1]


def filter_reply(reply: str, cast: Cast) -> list[Event]:
    """Filter text that is already whole, such as a greeting or a summary."""
    reply_filter = ReplyFilter(cast)
    return reply_filter.feed(reply) + reply_filter.finish()


class _EphemeralFilter(ReplyFilter):
    """Leaves macros, cues and everything else as written."""

    def _open(self, match: regex.Match[str]) -> None:
        if match["list"] or (match["nothing"] and REMOVED in match[0]):
            super()._open(match)
        else:
            self._release()


def without_ephemeral(text: str) -> str:
    """For text that is not a reply, such as a card's. Text with no such marker is untouched."""
    if not (contains_ephemeral(text) or openers.BARE_LINE.search(text)):
        return text
    remover = _EphemeralFilter(Cast("", ""))
    return annotated(remover.feed(text) + remover.finish())
