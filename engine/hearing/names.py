"""The names in a story, which a recogniser would otherwise spell by ear."""

from collections.abc import Iterable

import regex

MOST, LONGEST, READ = 10, 30, 4000
# A capital in mid-sentence.
_NAME = regex.compile(r"(?<=[\p{Ll},] )\p{Lu}\p{Ll}{2,}\b")


def names_in(texts: Iterable[str], first: Iterable[str]) -> list[str]:
    found = [*first, *(name for text in texts for name in _NAME.findall(text[:READ]))]
    return [name for name in dict.fromkeys(found) if 0 < len(name) <= LONGEST][:MOST]
