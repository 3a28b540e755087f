"""Joins a continuation to the reply that it continues.

A model that was asked to go on, rather than handed its own words, may repeat the last of them,
finish the word that was cut, or begin a new word without its space.
"""

import re
from collections.abc import Set

import regex

OVERLAP_WINDOW = 300  # characters of the reply that it may repeat
_WORD_START = regex.compile(r"(?<!\S)\S|(?<!\w)\w|[\p{Han}\p{Hiragana}\p{Katakana}]")
_WORD = re.compile(r"[^\W\d_]+")
_LAST_WORD = re.compile(r"[^\W\d_]{1,60}$")
_TRAILING_OFF = " \n.…"
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\u3000-\u303f\uff00-\uffef]")


def words_in(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.casefold()))


class Seam:
    def __init__(
        self, before: str, known_words: Set[str], *, unfinished: bool, opener: str = ""
    ) -> None:
        """`opener` is the marker of the part that it continues, which a model may write again."""
        self._opener = opener
        self._before, self._known, self._unfinished = before, known_words, unfinished
        end = before[-OVERLAP_WINDOW:]
        least = 3 if unfinished else 20  # bytes; a finished reply may be echoed on purpose
        endings = (end[start.start() :] for start in _WORD_START.finditer(end))
        self._endings = [e for e in endings if len(e) > 1 and len(e.encode()) >= least]
        self._last_word = (_LAST_WORD.search(end) or [""])[0].casefold()
        self._held: str | None = ""

    def feed(self, chunk: str) -> str:
        if self._held is None:
            return chunk
        self._held += chunk
        if self._opener and self._held.lstrip().startswith(self._opener):
            self._held, self._opener = self._held.lstrip().removeprefix(self._opener), ""
        new = self._held.lstrip(_TRAILING_OFF)
        undecided = any(start.startswith(new) for start in (*self._endings, self._opener))
        in_first_word = self._unfinished and new.isalpha() and not _UNSPACED.search(new)
        waits = (undecided or in_first_word) and len(self._held) <= 2 * OVERLAP_WINDOW
        return "" if waits else self.finish()

    def finish(self) -> str:
        held, self._held = self._held, None
        if not held:
            return ""
        new = held.lstrip(_TRAILING_OFF)
        for ending in self._endings:
            rest = new.removeprefix(ending)
            # "the" and "theory" share letters, not a word.
            by_chance = ending.casefold() in self._known and rest[:1].isalpha()
            if rest != new and (not by_chance or _UNSPACED.match(rest)):
                return rest
        if self._unfinished and held.startswith(("…", "...")):
            held = new
        return " " * self._needs_space(held) + held

    def _needs_space(self, new: str) -> bool:
        last, first = self._before[-1:], new[:1]
        if not first or first.isspace() or first in ",.;:!?)]”’" or _UNSPACED.match(last):
            return False
        if not self._unfinished:
            return True
        if last in "-—([“‘" or re.search(r"(^|\s)[\"*_]+$|\w['’]$", self._before[-4:]):
            return False
        if first in "\"*'-":
            return first in '"*' and self._before.rpartition("\n")[2].count(first) % 2 == 0
        if not (self._last_word and first.islower()):
            return not (last.isdigit() and first.isdigit())
        # With no dictionary, the words that the story has used tell half a word from a whole one.
        word = (_WORD.match(new) or [""])[0].casefold()
        is_whole = self._last_word in self._known or word in self._known
        return is_whole and self._last_word + word not in self._known
