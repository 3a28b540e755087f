"""A line that a model has written for the player."""

import re

from engine.markers import Cast, Text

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
    reader = ReplyReader(Reading(Cast(character=cast.user, user=cast.character)))
    events = reader.feed(answer) + reader.finish(cut_off=is_cut_off)
    line = "".join(event.text for event in events if isinstance(event, Text)).strip()
    whole = _LAST_SENTENCE_END.match(line) if is_cut_off else None
    return whole[0] if whole else line
