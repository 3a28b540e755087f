"""From the inside of a SUGGEST marker to the options that a player is offered."""

import re

from .guard import contains_ephemeral
from .registry import SUGGEST, Cast

MAX_OPTIONS = 3
MAX_OPTION_LENGTH = 200
SLOT_HINTS = ("a new question", "an opinion", "a deed")  # in the reminder, where options would be

_PIPE = re.compile(r"[|｜¦│]")
_NUMBER = re.compile(r"(?:^|\s)\d[.)]\s")
_LABEL = re.compile(
    r"^(?:[-–•]\s+|\*\s+|\(?\d[.)）、](?!\d)\s*|\(?[a-cA-C][.)]\s+|option\s*\w\s*[:：]\s*)", re.I
)
_PLACEHOLDER = re.compile(
    r"[<\[(]?(?:(?:option|suggestion|choice|reply|选项|建议)\s*[\da-c一二三]|[a-c])[>\])]?"
    rf"|\*?(?:{'|'.join(SLOT_HINTS)})[.?*]*|[-.…*_:\s]*",
    re.I,
)
_MACRO = re.compile(r"\{\{\s*(char|user)\s*\}\}", re.I)
_NESTED_MARKER = re.compile(r"[{｛]{2}[^{}｛｝:：]{1,30}[:：][^{}｛｝]*[}｝]*")
_CLOSING_TAG = re.compile(rf"[{{\[<]+\s*/\s*{SUGGEST.name}\w*\s*[}}\]>]*|[}}｝]{{2,}}\s*$", re.I)
_ENDS_A_SENTENCE = re.compile(r"[.!?。！？…][\"”」*]*\s*$")
_WRAPPED_SPEECH = re.compile(r'[*\[]*["“]([^"“”*]*)["”][*\]]*')
_WRAPPERS = (('"', '"'), ("“", "”"), ("「", "」"), ("'", "'"), ("`", "`"))


def read_options(
    body: str, cast: Cast, *, complete: bool, most: int = MAX_OPTIONS
) -> tuple[str, ...]:
    """Distinct options. The last one of an incomplete body may have been cut short."""
    body = _MACRO.sub(lambda m: cast.user if m[1].lower() == "user" else cast.character, body)
    pieces = _split(_CLOSING_TAG.sub("", _NESTED_MARKER.sub("", body)))
    if not complete and pieces and not _ENDS_A_SENTENCE.search(pieces[-1]):
        pieces.pop()
    options: dict[str, str] = {}
    for option in (_tidy(piece, cast.user) for piece in pieces):
        # A bubble becomes the player's message, so it has to be storable.
        usable = len(option) <= MAX_OPTION_LENGTH and not contains_ephemeral(option)
        if usable and not _PLACEHOLDER.fullmatch(option):
            options.setdefault(option.casefold(), option)
    return tuple(options.values())[:most]


def slot_labels(cast: Cast) -> tuple[str, str, str]:
    """Before each option, one keeps a model in the player's voice, and the options unlike."""
    whom = "" if cast.actors or cast.is_narrator else f" {_in_a_label(cast.character)}"
    user = _in_a_label(cast.user)
    return f"{user} asks{whom}: ", f"{user} says: ", f"{user} does: "


def _in_a_label(name: str) -> str:
    return re.sub(r"[^\w ]", "", name)[:30].strip()


def _split(body: str) -> list[str]:
    if _PIPE.search(body):
        return _PIPE.split(body)
    if "\n" in body.strip():
        return body.split("\n")
    return _NUMBER.split(body)


def _tidy(piece: str, user: str) -> str:
    option = _LABEL.sub("", " ".join(piece.split()))
    option = re.sub(rf"^{_in_a_label(user)} ?(?:asks[\w ]{{0,40}}|says|feels|does): ", "", option)
    for label in (f"{user}:", f"{user}：", f"**{user}:**"):
        option = option.removeprefix(label)
    option = option.strip().removeprefix("**").removesuffix("**").strip()
    if quoted := _WRAPPED_SPEECH.fullmatch(option):
        return quoted[1].strip()
    for opener, closer in _WRAPPERS:
        inside = option[1:-1]
        if option[:1] == opener and option[-1:] == closer and opener not in inside:
            return inside.strip()
    return option
