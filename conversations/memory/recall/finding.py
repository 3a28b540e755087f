"""Finds the passages that a line is about, and reads them out of their messages."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple
from uuid import UUID

from django.db.models import Case, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce

from conversations.models import Conversation, Message, Passage
from conversations.prompt.recollection import Recollection
from conversations.stories.companions import as_it_was, kin_of
from engine.markers.speakers import whole_name_pattern
from engine.prompt import table
from engine.recall.choosing import Candidate, choose, weights_of, with_meaning
from engine.recall.passages import spoken_in, through_next_sentence, words_of
from engine.recall.terms import terms_of

from . import meanings, search

MAX_LINE = 4000  # characters from the end of a line, that are looked for
MAX_MEANT = 300  # and of those, whose meaning is
MAX_LOOKED_UP = 96  # terms
MATCHES = 120  # asked of the database, since some are on other branches or still in the prompt
SEEDS = 16  # the best of them, whose neighbours are considered
REACH = 2  # messages
_APART = 2**32  # depths between stories, so that none has a neighbour in another


class Row(NamedTuple):
    id: int
    story: UUID
    depth: int
    start: int
    tokens: int
    role: str | None  # none for a chapter


def find(
    conversation: Conversation,
    line: str,
    *,
    before: int,
    passages: int,
    tokens: int,
    known_chapters: Collection[int] = (),
    kin: Sequence[UUID] = (),
) -> list[int]:
    """Among those before a depth, and all of its `kin`'s. `passages` is how many they have."""
    stories, words = [conversation.pk, *kin], words_of(line)[-MAX_LINE:]
    terms, speaker = _asked(conversation, words)
    asked = {search.in_any(stories, term): weight for term, weight in terms.items()}
    weights = weights_of(asked, search.counts_of(list(asked)), passages)
    by_words = search.best_matches(weights, MATCHES)
    meant = meanings.nearest(stories, _unnamed(conversation, words[-MAX_MEANT:]))
    matches = with_meaning(by_words, meant)
    usable = _usable_in(conversation).exclude(chapter__in=known_chapters)
    columns = usable.values_list("pk", "conversation", "depth", "start", "tokens", "message__role")
    places = {story: number * _APART for number, story in enumerate(stories[::-1])}

    def past(found: Iterable[Iterable[object]]) -> list[Row]:
        # The story is compared here, or a database might walk all of its passages.
        rows = (row for row in map(Row._make, found) if row.story in places)
        return [row for row in rows if row.depth < before or row.story != conversation.pk]

    if not (rows := past(columns.filter(pk__in=matches))):
        return []
    seeds = [row for row in sorted(rows, key=lambda row: -matches[row.id])[:SEEDS] if row.role]
    for story in {seed.story for seed in seeds}:
        near = {
            s.depth + step for s in seeds if s.story == story for step in range(-REACH, REACH + 1)
        }
        rows += past(columns.filter(conversation=story, depth__in=near))
    ordered = sorted({*rows}, key=lambda r: (not r.role, places[r.story] + r.depth, r.start, r.id))
    candidates = [
        Candidate(r.id, places[r.story] + r.depth, r.tokens, r.role or "") for r in ordered
    ]
    return [chosen.id for chosen in choose(candidates, by_words, matches, tokens, speaker)]


def read(story: Conversation, ids: Sequence[int]) -> list[Recollection]:
    """In story order, and without any that have since been deleted, hidden or kept apart."""
    if not ids:
        return []
    told = Coalesce("message__prompt_text", "message__text", "chapter__text")
    when = Coalesce("message__created", "chapter__through__created")
    order = ("conversation__created", "conversation", "depth", "message", "chapter", "start")
    source = ("conversation", when, "message__utc_offset", "depth", "message", "message__role")
    rows = _usable_in(story).filter(pk__in=ids).order_by(*order)
    seat = Case(When(message__seat__isnull=False, then="message__former_name"), default=Value(""))
    about = (told, "message__present", seat, "message__whisper")
    found = rows.values_list(*source, *about, "pk", "start", "end")
    recollections, stories = [], {story.pk, *kin_of(story)}
    for columns, group in groupby(
        (row for row in found if row[0] in stories), lambda row: row[:-3]
    ):
        story_id, created, utc_offset, depth, message_id, role, text, present, name, whisper = (
            columns
        )
        place = (story_id, as_it_was(story, created, utc_offset), depth, message_id, role or "")
        passages = [row[-3:] for row in group]
        for speaker, offset, words in spoken_in(text):
            within = ((pk, start - offset, end - offset) for pk, start, end in passages)
            if its := {pk: (start, end) for pk, start, end in within if 0 <= start <= len(words)}:
                quoted = _quoted(words, its.values())
                quoted = (name and table.words_of(name, quoted)) or quoted
                recollections.append(
                    Recollection(
                        tuple(its), *place, quoted, name or speaker, present, bool(whisper)
                    )
                )
    return recollections


def _quoted(words: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces, reached = [], 0
    for start, end in spans:
        start, end = max(start, reached), max(reached, through_next_sentence(words, end))
        pieces += ["… " * (start != reached), words[start:end]]
        reached = end
    return "".join([*pieces, "…" * (reached < len(words))]).strip()


def _usable_in(story: Conversation) -> QuerySet[Passage]:
    """A reply repeats its line, so it stays in its own story once that line is taken back."""
    if not story.is_companion:
        return _usable()
    changes = (Q(**{f"message__parent__is_{how}": True}) for how in ("deleted", "hidden", "edited"))
    echoes = Q(*changes, _connector=Q.OR) & Q(message__parent__role=Message.Role.USER)
    return _usable().exclude(echoes & ~Q(conversation=story.pk))


@cache  # building it takes a tenth of a search, and it is only ever narrowed
def _usable() -> QuerySet[Passage]:
    said = Q(
        message__is_shown=True,
        message__is_deleted=False,
        message__is_hidden=False,
        message__is_aside=False,
    )
    return Passage.objects.filter(
        said | Q(chapter__through__is_shown=True, chapter__is_set_aside=False)
    )


def _asked(conversation: Conversation, words: str) -> tuple[dict[str, float], str]:
    """A speaker's name is no clue to a message, but it is one to who wrote it."""
    terms = dict(terms_of(words))
    cast, named = conversation.cast, []
    if cast.players:  # every line has its writer's name, and so has the question
        terms = dict(terms_of("\n".join(line.partition(": ")[2] for line in words.split("\n"))))
        cast = cast.for_player("")
    speakers = ((Message.Role.ASSISTANT, name) for name in cast.names)
    for role, name in ((Message.Role.USER, cast.user), *speakers):
        first_name = dict(terms_of(name.partition(" ")[0]))
        if first_name and first_name.keys() <= terms.keys():
            named.append(role.value)
            terms = {term: weight for term, weight in terms.items() if term not in first_name}
    heaviest = sorted(terms, key=terms.__getitem__)[-MAX_LOOKED_UP:]  # and of those, the last
    return {term: terms[term] for term in heaviest}, named[0] if len(set(named)) == 1 else ""


def _unnamed(conversation: Conversation, words: str) -> str:
    """As its speaker would have put it. A name would be nearest to every line that greets them."""
    cast = conversation.cast
    if cast.players:
        return words
    names = {each for name in (cast.user, *cast.names) for each in (name, name.partition(" ")[0])}
    named = re.compile(rf"{whole_name_pattern(*names)}(['’]s(?![A-Za-z]))?")
    return named.sub(lambda name: "my" if name[1] else "I" if name[0].isascii() else "我", words)
