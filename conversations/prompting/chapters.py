"""A story's chapters. Whatever writes here is inside `live.changing`."""

from collections.abc import Iterator

from django.db.models import QuerySet

from conversations.models import Chapter, Conversation
from conversations.models.memory import MAX_SUMMARY, MAX_TITLE
from conversations.recall import index
from engine.markers import display_text
from engine.prompt import wording

from .context import Line, PromptContext, lines_of
from .scene import noting_secrets

OPENING_CHARACTERS = 50


def shown(conversation: Conversation) -> QuerySet[Chapter]:
    on_path = conversation.chapters.filter(through__is_shown=True).select_related("through")
    return on_path.defer("through__source").order_by("start", "-through__depth", "pk")


def gaps(conversation: Conversation, first: int, last: int, but: int = 0) -> Iterator[range]:
    """The depths between these two that no chapter tells of, apart from one."""
    told = shown(conversation).exclude(kind=Chapter.Kind.IMPORTED).exclude(pk=but)
    spans = told.filter(start__lte=last, through__depth__gte=first)
    for start, end in [*spans.values_list("start", "through__depth"), (last + 1, last)]:
        if first < start:
            yield range(first, start)
        first = max(first, end + 1)


def abridged(conversation: Conversation, first: int, last: int) -> list[Line]:
    """The lines between two depths, with each chapter in place of those that it tells of."""
    within = shown(conversation).filter(through__depth__range=(first, last))
    own = [chapter for chapter in within if chapter.is_its_own]
    told = {depth for chapter in own for depth in range(chapter.start, chapter.through.depth + 1)}
    lines = lines_of(conversation.path().filter(depth__range=(first, last)))
    chapters = [Line(c.through_id, c.through.depth, "user", f"[A chapter: {c.text}]") for c in own]
    return sorted([x for x in lines if x.depth not in told] + chapters, key=lambda x: x.depth)


def untold(context: PromptContext) -> range | None:
    """The end of a context's lines, if that has no chapter yet."""
    if not (lines := context.lines):
        return None
    last = [None, *gaps(context.conversation, lines[0].depth, lines[-1].depth)][-1]
    return last if last and last.stop > lines[-1].depth else None


def summary_tail(context: PromptContext) -> str:
    return noting_secrets(_summary_tail(context), context.conversation)


def _summary_tail(context: PromptContext) -> str:
    """A small window has no room for chapters, and a very small model could not write both."""
    window, stretch = context.window, untold(context)
    if stretch is None or not window.chapter_tokens or context.choice.is_tiny:
        return wording.summary_tail(window.summary_tokens)
    first = next(line for line in context.lines if line.depth >= stretch.start)
    words = " ".join(display_text(first.text).replace('"', "").split())[:OPENING_CHARACTERS]
    opening = "" if first == context.lines[0] else words
    return wording.synopsis_and_chapter_tail(window.summary_tokens, opening)


def store(chapter: Chapter) -> None:
    chapter.title, chapter.text = chapter.title[:MAX_TITLE], chapter.text[:MAX_SUMMARY]
    chapter.save()
    index.renew_chapter(chapter)


def correct(chapter: Chapter, title: str, text: str) -> None:
    chapter.title, chapter.text, chapter.is_corrected = title, text, True
    if chapter.kind == Chapter.Kind.SYNOPSIS:
        chapter.kind = Chapter.Kind.CUT
    store(chapter)
