"""Reads a stretch of a story into chapters, at a player's request and one request at a time."""

import math
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import cast
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from common import jobs
from common.batches import BATCH
from common.database import queued
from common.refusal import Refusal
from conversations import ledger, live
from conversations.models import Chapter, ChapterReading, Conversation, Cut, Message, ModelRequest
from conversations.models.story import VISIBLE
from engine.markers import labelled
from engine.prompt import wording
from engine.prompt.layout import Prompt, Role, Said
from engine.prompt.tokens import MESSAGE_OVERHEAD, estimate_tokens
from engine.providers import Usage
from engine.replies.chapters import read_chapter

from . import chapters, revising
from .context import (
    Line,
    PromptContext,
    Stretch,
    current_cut,
    latest_summary,
    lines_of,
    read_context,
)
from .cuts import recut
from .drafts import Draft, commit, settled
from .scene import noting_secrets
from .summaries import answer_to

STRETCH_TOKENS = 6000  # of messages, for one chapter
OUR_TOKENS = 120
GIVE_WAY_SECONDS = 10  # before the built-in model is asked again, once a player has needed it
REFUSED = "refused"  # in place of a failure: a quota has run out


@dataclass(frozen=True)
class Quote:
    """What a reading would take, by our own estimate of tokens."""

    messages: int
    requests: int
    tokens: int
    money: Decimal | None


def quote(conversation: Conversation, stretches: list[range], *, is_whole: bool = True) -> Quote:
    """`is_whole` is false for one chapter, which brings no synopsis."""
    context = _context(conversation)
    messages = requests = tokens = 0
    for stretch in stretches:
        sizes = [
            estimate_tokens(line.text) + MESSAGE_OVERHEAD
            for start in range(stretch.start, stretch.stop, 10 * BATCH)
            for line in _lines(conversation, start, min(stretch.stop, start + 10 * BATCH) - 1)
        ]
        messages, tokens = messages + len(sizes), tokens + sum(sizes)
        requests += math.ceil(sum(sizes) / _room(context))
    if is_whole and needs_synopsis(conversation):
        told = requests + chapters.shown(conversation).count()
        tokens, requests = tokens + min(_room(context), told * _length(context)), requests + 1
    usage = Usage(tokens + requests * OUR_TOKENS, completion_tokens=requests * _length(context))
    prices, total = context.choice.prices, tokens + requests * (OUR_TOKENS + _length(context))
    return Quote(messages, requests, total, prices.cost(usage) if prices else None)


def unread(conversation: Conversation) -> list[range]:
    """What has left the prompt, and has no chapter."""
    cut = current_cut(conversation)
    stretches = chapters.gaps(conversation, 0, cut.keep_from - 1) if cut else ()
    return [s for s in stretches if _said(conversation, s).exists()]


def reading_of(conversation: Conversation) -> ChapterReading | None:
    return ChapterReading.objects.filter(conversation=conversation).first()


def step(conversation_id: UUID) -> bool:
    """Write the next chapter, or the synopsis after the last. True if there is more to do."""
    readings = ChapterReading.objects.filter(conversation=conversation_id)
    with suppress(Conversation.DoesNotExist):
        try:
            if (planned := settled(conversation_id, _plan)) is None:
                return False
        except Refusal:
            queued(readings.update, failure=REFUSED)
            return False
        reading, context, entry = planned
        text, failure = answer_to(entry, context.conversation.cast) if entry else ("", "")
        if failure:
            if failure != ledger.GAVE_WAY:
                queued(readings.filter(pk=reading.pk).update, failure=failure)
            else:
                jobs.stopping.wait(GIVE_WAY_SECONDS)
            return failure == ledger.GAVE_WAY
        told = entry.request.prompt.history[0].text if entry else ""
        return queued(_store, reading, context, text, told)
    return False


def _plan(
    conversation: Conversation,
) -> tuple[ChapterReading, PromptContext, ledger.Entry | None] | None:
    reading, context = reading_of(conversation), _context(conversation)
    if reading is None or reading.failure or not conversation.is_open:
        return None
    context = context.but(lines=_next_lines(context, reading), summary=latest_summary(conversation))
    room, length = _room(context), _length(context)
    if context.lines:
        hosts = {"user": "", "assistant": conversation.host}
        history = [
            Said(cast(Role, x.role), _within(labelled(x.text, hosts[x.role]), room), (), mark)
            for x, mark in zip(context.lines, context.attendance.marks(context.lines), strict=True)
        ]
        tail = wording.chapter_tail(length)
    elif not reading.is_rewrite and (told := _for_a_synopsis(context)):
        history = [Said("user", "\n\n".join(told))]
        tail = wording.summary_tail(length)
    else:
        return reading, context, None
    tail = noting_secrets(tail, conversation)
    prompt = Prompt(wording.chronicler(conversation.cast), "", tuple(history), tail)
    draft = Draft(context, ModelRequest.Purpose.CHAPTER, prompt, length, shares_prefix=False)
    return reading, context, commit(draft)


def _next_lines(context: PromptContext, reading: ChapterReading) -> list[Line]:
    conversation, room = context.conversation, _room(context)
    for gap in chapters.gaps(conversation, reading.first, reading.last, reading.replaces_id or 0):
        lines: list[Line] = []
        for line in lines_of(_said(conversation, gap), most=room // MESSAGE_OVERHEAD):
            room -= estimate_tokens(line.text) + MESSAGE_OVERHEAD
            if lines and room < 0:
                break
            lines.append(line)
        if lines:
            return lines
    return []


def needs_synopsis(conversation: Conversation) -> bool:
    """If a story that is cut has none, or one that passed over messages and is not the player's."""
    if (summary := latest_summary(conversation)) is None:
        return current_cut(conversation) is not None
    return bool(summary.unread) and summary not in revising.corrections(conversation)


def _for_a_synopsis(context: PromptContext) -> list[str]:
    """Each chapter gets a share of the room, and the synopsis so far is whole."""
    conversation, summary = context.conversation, context.summary
    if not needs_synopsis(conversation) or unread(conversation):
        return []
    # An imported summary may tell of what has since been deleted.
    told = chapters.shown(conversation).exclude(kind=Chapter.Kind.IMPORTED)
    if summary:
        told = told.filter(through__depth__lte=summary.through.depth)
    texts, room = list(told.values_list("text", flat=True)), _room(context)
    so_far = [_within(summary.text, room // 2)] if summary else []
    room -= sum(map(estimate_tokens, so_far))
    return [_within(text, room // len(texts)) for text in texts] + so_far if texts else []


def _store(planned: ChapterReading, context: PromptContext, text: str, told: str) -> bool:
    """`told` is what a synopsis was written from."""
    with live.changing(context.conversation.pk) as change:
        conversation, read = change.conversation, context.lines
        reading = reading_of(conversation)
        if reading != planned or reading is None:  # it was stopped meanwhile
            return reading is not None
        if not read:
            now = context.but(conversation=conversation, summary=latest_summary(conversation))
            if text and "\n\n".join(_for_a_synopsis(now)) != told:
                return True  # a chapter or the synopsis has changed, so it is planned again
            _finish(conversation, reading, now, text)
            return False
        first, last = read[0].depth, read[-1].depth
        free = chapters.gaps(conversation, first, last, reading.replaces_id or 0)
        if _lines(conversation, first, last) == read and list(free) == [range(first, last + 1)]:
            conversation.chapters.filter(pk=reading.replaces_id or 0).delete()
            written = read_chapter(text)
            chapter = Chapter(conversation=conversation, start=first, through_id=read[-1].id)
            chapter.kind, chapter.title = Chapter.Kind.READ, written.title
            chapter.text = written.chapter or written.before or text
            chapters.store(chapter)
            reading.first, reading.replaces = last + 1, None
        reading.updated = timezone.now()
        reading.save()
        return True


def _finish(
    conversation: Conversation, reading: ChapterReading, context: PromptContext, synopsis: str
) -> None:
    """The prompt takes them all in at once, for one miss."""
    reading.delete()
    cut, summary = current_cut(conversation), context.summary
    if synopsis and (end := summary or chapters.shown(conversation).last()):
        summary = conversation.summaries.create(through=end.through, text=synopsis)
    if cut:
        recut(cut, summary if synopsis else cut.summary, Cut.Reason.CHAPTERS)


def _context(conversation: Conversation) -> PromptContext:
    return read_context(conversation, stretch=Stretch(None, []))


def _length(context: PromptContext) -> int:
    return max(96, context.window.summary_tokens // 2)


def _room(context: PromptContext) -> int:
    window = context.window
    room = (window.limit - _length(context)) / max(1, window.calibration.scale) - OUR_TOKENS
    return max(OUR_TOKENS, min(STRETCH_TOKENS, int(room)))


def _within(text: str, tokens: int) -> str:
    return text[: len(text) * tokens // max(tokens, estimate_tokens(text), 1)]


def _said(conversation: Conversation, stretch: range) -> QuerySet[Message]:
    between = conversation.path().filter(depth__gte=stretch.start, depth__lt=stretch.stop)
    return between.filter(VISIBLE, is_aside=False)


def _lines(conversation: Conversation, first: int, last: int) -> list[Line]:
    return lines_of(_said(conversation, range(first, last + 1)))
