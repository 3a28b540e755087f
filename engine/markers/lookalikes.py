"""People's own words that the guard would take for a list, such as `[Suggestion: skip ahead]`.

They are stored with an invisible character before the colon, which is taken out again on reading.
"""

import re

_ESCAPE = "\u034f"
# One square bracket, not the marker's own spelling, and no bar between options.
_OPENING = r"(?<![\[{［｛【])[\[［【] ?(?!SUGGEST\b)(?i:suggest(?:s|ions?)?) ?"
_REST = r"(?=[:：](?![^\]］】]{0,600}[|｜]))"
_LOOKALIKE = re.compile(f"({_OPENING}){_REST}")
_SPEAKER, _ESCAPED_SPEAKER = "{{AS: ", "{{AS" + _ESCAPE + ": "
_ESCAPED = re.compile(f"({_OPENING}){_ESCAPE}{_REST}")


def escaped(text: str) -> str:
    return _LOOKALIKE.sub(rf"\1{_ESCAPE}", text)


def without_speakers(line: str) -> str:
    """Only a reply has parts, so in a player's line `{{AS: …}}` is text."""
    return line.replace(_SPEAKER, _ESCAPED_SPEAKER)


def unescaped(text: str) -> str:
    if _ESCAPE not in text:
        return text
    return _ESCAPED.sub(r"\1", text).replace(_ESCAPED_SPEAKER, _SPEAKER)
