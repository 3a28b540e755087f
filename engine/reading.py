"""A message as a reader takes it in, for search, previews and word rules."""

import html
import unicodedata

import regex

from . import markup

_ALIKE = str.maketrans(
    dict.fromkeys("‘’‚‛ʼ′´", "'") | dict.fromkeys("“”„‟″", '"') | dict.fromkeys("‐‑‒–", "-")
)
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector}\u034f]+")
_SPACES = regex.compile(r"\s{2,}|[^\S ]")
_ACCENTS = regex.compile(r"(?<=\p{Latin})\p{Mn}+")
_TAG = regex.compile("<[^<>]*>")
_MARKS = str.maketrans("", "", "*_~`\\")


def plain(text: str) -> str:
    """Case, width, the shape of a quotation mark, asterisks and spacing make no difference."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text).translate(_ALIKE))
    return _SPACES.sub(" ", text.casefold().replace("*", ""))


def folded(text: str) -> str:
    """For search, where Latin letters' accents make none either."""
    text = plain(text)
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text)))


def as_read(message: str, *, tags: bool = False) -> str:
    """What the page shows of a message's display text, on one line."""
    return " ".join("".join(markup.runs(message, tags=tags)).split())


def roughly(message: str) -> str:
    """Holds every word of `folded(as_read(message))`, and is far quicker to make."""
    spelt_out = html.unescape(message) if "&" in message else ""
    untagged = _TAG.sub("", spelt_out or message) if "<" in message else ""
    return folded(f"{message} {spelt_out} {untagged}").translate(_MARKS)


def plain_with_edges(message: str, *, tags: bool = False) -> tuple[str, set[int]]:
    """With the places where its style changes: in `bomb*she runs*`, a word ends at one."""
    text, edges = "", set()
    for run in map(plain, markup.runs(message, tags=tags)):
        text += run.lstrip() if text.endswith(" ") else run
        edges.add(len(text))
    return text, edges
