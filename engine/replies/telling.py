"""Whether an answer tells of a story. A refusal does not, nor does one more line of it.

No phrase is looked for, so it holds in any language. docs/memory.md has how often it is right.
"""

from collections.abc import Iterable

import regex

from engine.recall.terms import terms_of

from .chapters import read_chapter

MOST_PLAYED = 0.3  # of its characters, that are speech or a staged action
LEAST_KNOWN = 3  # words of the story's
# Each word from outside the story must be outweighed. A long account has many, from paraphrase.
FIRST_STRANGERS, LATER_WEIGHT = 8, 0.35
UNNAMED_KNOWN = 6  # more, if it never names whom the story is with, as their own lines do not
FEW_STRANGERS, LEAST_PAIRS = 2, 0.09

_ENDS = r"[.!?,…~—。！？，～]"
_PLAYED = regex.compile(
    rf"[\"“„«「『][^\"“”„«»「」『』\n]{{0,600}}{_ENDS}[\"”“»」』]"  # a sentence in quotation marks
    r"|[「『][^「」『』\n]{6,600}[」』]"  # where one needs no stop
    r"|(?<![*\w])\*[^*\s][^*\n]{4,600}(?<![\s:：])\*(?!\*)"  # *an action*, and not **bold**
    r"|^[—–] ?\p{Lu}.*"  # speech after a dash
    r"|(?<=^|[.!?。！？])[^.!?。！？\n]{1,300}[!?！？]",
    regex.MULTILINE,
)


def tells_of(answer: str, story: str, names: Iterable[str], asked: str = "") -> bool:
    """`names` are the characters'. The words in `asked`, our request, count neither way."""
    written = read_chapter(answer)
    if _is_played(written.before) or _is_played(written.chapter):
        return False
    used, named = dict(terms_of(answer)), _words(" ".join(names))
    of_story, ours = _words(story) | named, _words(asked) - named
    known = sum(weight for term, weight in used.items() if term in of_story and term not in ours)
    if written.chapter:  # it has the shape that was asked for, which few refusals bother with
        return not (of_story - ours).isdisjoint(_words(f"{written.title} {written.chapter}"))
    strangers = sum(w for term, w in used.items() if term not in of_story and term not in ours)
    first = min(strangers, FIRST_STRANGERS)
    needed = LEAST_KNOWN + first + (strangers - first) * LATER_WEIGHT
    if known < needed + UNNAMED_KNOWN * named.isdisjoint(used):
        return False
    # A long story has most of a refusal's words somewhere, but not side by side.
    pairs = _pairs(answer, ours | named, 1)
    shared = pairs & _pairs(story, ours | named, 2)
    return strangers <= FEW_STRANGERS or len(shared) >= len(pairs) * LEAST_PAIRS


def _is_played(text: str) -> bool:
    return sum(len(found[0]) for found in _PLAYED.finditer(text)) > len(text) * MOST_PLAYED


def _pairs(text: str, without: set[str], reach: int) -> set[frozenset[str]]:
    terms = [term for term, _weight in terms_of(text) if term not in without]
    gaps = range(1, reach + 1)
    return {frozenset(pair) for gap in gaps for pair in zip(terms, terms[gap:], strict=False)}


def _words(text: str) -> set[str]:
    return {term for term, _weight in terms_of(text)}
