"""A line that a model has written for the player."""

import re

from engine.markers import Actor, Cast, Cue, Text, annotated, display_text, parts_of

from .reader import Reading, ReplyReader

MAX_TOKENS = 200
_LAST_SENTENCE_END = re.compile(r""".*[.!?。！？…]["”」*]*""", re.DOTALL)
# A small model goes on as the character, unless it is made to begin as the player.
_OPENINGS = {
    "en": r"""root ::= "*I " [a-z] [^{}*"\n.!?]{1,200} ".* \"" [A-Z] [^{}*"\n]{1,300} [.!?] ["]""",
    "zh": r"""root ::= "*我" [^{}*“”\n。]{1,40} "。*“" [^{}*“”\n]{1,60} [。！？] "”" """,
}


def line_grammar(language: str) -> str:
    return _OPENINGS.get(language[:2], "")


def read_line(answer: str, cast: Cast, *, is_cut_off: bool) -> str:
    """As a reply is read, with the two parts changed over: no label, marker or other speaker."""
    others = tuple(Actor(actor.name, is_present=False) for actor in cast.actors)
    actors = (Actor(cast.user), *others) if others else ()
    reader = ReplyReader(Reading(Cast(character=cast.user, user=cast.character, actors=actors)))
    events = reader.feed(answer) + reader.finish(cut_off=is_cut_off)
    written = annotated(event for event in events if isinstance(event, Text | Cue))
    own = (text for name, text in parts_of(written, cast.user) if name == cast.user)
    line = display_text(next(own, ""))
    whole = _LAST_SENTENCE_END.match(line) if is_cut_off else None
    return whole[0] if whole else line
