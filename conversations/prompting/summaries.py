"""The synopsis and a chapter: written ahead of a cut, in a worker, so that no turn waits."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from itertools import takewhile
from uuid import UUID

from django.db import connection
from django.utils import timezone

from common import jobs
from common.database import in_reader, queued
from common.refusal import Refusal
from conversations import ledger, live
from conversations.ledger import GAVE_WAY
from conversations.ledger.fallback import Attempt
from conversations.models import Chapter, Conversation, Cut, Message, ModelRequest, Summary, Turn
from conversations.recall import index
from engine.http import run_alone
from engine.markers import Cast, annotated, display_text, filter_reply
from engine.markers.lookalikes import escaped
from engine.prompt import wording
from engine.prompt.tokens import estimate_tokens
from engine.prompt.window import newest_within
from engine.providers import Failure, ModelError, complete_text
from engine.replies import read_answer
from engine.replies.chapters import Written, read_chapter

from . import chapters
from .context import PromptContext, Stretch, current_cut, latest_summary, lines_of, read_context
from .drafts import Draft, commit, settled
from .revising import discard_prepared, forget, replace_in_use  # noqa: F401 (released here)

GIVE_UP_AFTER = 3  # failures within REST
REST = timedelta(minutes=10)
CATCH_UP_WINDOWS = 4  # of messages with no summary, or as many as were ever summarised
_FOR_ROOM = (Cut.Reason.FULL, Cut.Reason.BUDGET, Cut.Reason.COLD)
_POLL_SECONDS = 0.25


def summarise(conversation_id: UUID) -> None:
    with suppress(Conversation.DoesNotExist, Refusal):
        settled(conversation_id, _index)
    for _ in range(_windows_to_read(conversation_id) + 1):
        with suppress(Conversation.DoesNotExist, Refusal):
            planned = settled(conversation_id, _plan)
            if planned and _write(*planned):
                continue
        return


def correct(conversation_id: UUID, text: str) -> None:
    with live.changing(conversation_id) as change:
        replace_in_use(change.conversation, text)


def _index(conversation: Conversation) -> None:
    if cut := current_cut(conversation):
        index.extend(conversation, cut.keep_from)


def _windows_to_read(conversation_id: UUID) -> int:
    """So that a deleted line costs a long story none of its memory, and an import is not dear."""
    cuts = Cut.objects.filter(conversation=conversation_id, reason__in=_FOR_ROOM)
    return max(CATCH_UP_WINDOWS, 3 * cuts.count())  # catching up fits less in a window


def _plan(conversation: Conversation) -> tuple[PromptContext, ledger.Entry] | None:
    failed = conversation.requests.filter(
        purpose=ModelRequest.Purpose.SUMMARY, created__gt=timezone.now() - REST
    ).exclude(failure__in=("", GAVE_WAY))
    if failed.count() >= GIVE_UP_AFTER:
        return None
    context = read_context(conversation)
    window, newest = context.window, latest_summary(conversation)
    tail = wording.summary_tail(window.summary_tokens)
    covered = newest.through.depth if newest else -1
    if catching_up := covered < context.keep_from - 1:
        context = _missed_lines(context, newest, tail)
    else:
        context = _without_unfinished(context)
        prepared = covered > (context.cut.summarised_depth if context.cut else -1)
        if prepared or not window.nearly_full(context.prompt(tail), context.recall_room):
            return None
    prompt = context.prompt(chapters.summary_tail(context))
    room = context.room_after(prompt)
    if not context.lines or room < window.summary_tokens / 2:
        return None
    purpose, max_tokens = ModelRequest.Purpose.SUMMARY, min(window.summary_tokens, room)
    draft = Draft(context, purpose, prompt, max_tokens, shares_prefix=not catching_up)
    return context, commit(draft)


def _without_unfinished(context: PromptContext) -> PromptContext:
    """Summarise through the player's last line: the reply to it may yet be regenerated."""
    lines = context.lines.copy()
    while lines and lines[-1].role != Message.Role.USER:
        lines.pop()
    return context.but(lines=lines)


def _missed_lines(context: PromptContext, newest: Summary | None, tail: str) -> PromptContext:
    """The next windowful of lines that left the prompt with no summary to stand for them."""
    conversation, start = context.conversation, newest.through.depth + 1 if newest else 0
    lines = chapters.abridged(conversation, start, context.keep_from - 1)
    missed = read_context(conversation, context.choice, Stretch(None, lines)).but(summary=newest)
    prompt = missed.prompt(tail)
    window = context.window
    usable = (window.limit - 2 * window.summary_tokens) / max(1, window.calibration.scale)
    room = usable - replace(prompt, history=()).tokens
    room = min(room, 2 * window.budget) if window.budget else room
    most = room * _windows_to_read(conversation.pk)
    skipped = len(lines) - max(1, newest_within(prompt.history, most))
    taken = max(1, newest_within(prompt.history[skipped:][::-1], room))
    return missed.but(lines=lines[skipped : skipped + taken], unread=skipped)


def answer_to(entry: ledger.Entry, cast: Cast) -> tuple[str, str]:
    """Makes the request and closes its entry. Gives its text, or else its failure."""
    connection.close()  # none is held while the model writes
    attempt = Attempt(entry)
    text, failure = "", ""
    try:
        answer, outcome = read_answer(run_alone(_ask(attempt))), attempt.outcome
        text = escaped(display_text(annotated(filter_reply(answer, cast))))
        if outcome.hit_length_limit and estimate_tokens(text) < entry.request.max_tokens / 2:
            text = ""  # reasoning took its tokens, and what is left would stand for the whole story
        failure = "" if text else Failure.EMPTY
    except ModelError as error:
        failure = error.failure
    except asyncio.CancelledError:
        failure = GAVE_WAY
    queued(ledger.close_entry, attempt.entry, attempt.outcome, failure)
    return text, failure


def _write(context: PromptContext, entry: ledger.Entry) -> bool:
    text, failure = answer_to(entry, context.conversation.cast)
    return not failure and queued(_store, context, text)


def _store(context: PromptContext, text: str) -> bool:
    with live.changing(context.conversation.pk) as change:
        return _store_if_true(change.conversation, context, text)


def _store_if_true(conversation: Conversation, context: PromptContext, text: str) -> bool:
    read = context.lines
    still = lines_of(conversation.path().filter(depth__range=(read[0].depth, read[-1].depth)))
    is_same = (
        still == read or chapters.abridged(conversation, read[0].depth, read[-1].depth) == read
    )
    if not is_same or latest_summary(conversation) != context.summary:
        return False  # the story was edited, hidden or corrected meanwhile
    # It also stands for any messages just after, that the model is never sent.
    later = conversation.path().filter(depth__gt=read[-1].depth)
    unsent = takewhile(lambda m: m.is_aside or not m.is_visible, later.iterator(chunk_size=20))
    through = [read[-1].id, *(message.pk for message in unsent)][-1]
    unread = context.unread + (context.summary.unread if context.summary else 0)
    written = read_chapter(text)
    if not (written.before and written.chapter):
        written = Written(written.before or text)
    conversation.summaries.create(through_id=through, text=written.before, unread=unread)
    if stretch := chapters.untold(context):
        chapter = Chapter(conversation=conversation, start=stretch.start, through_id=through)
        chapter.kind = Chapter.Kind.CUT if written.chapter else Chapter.Kind.SYNOPSIS
        chapter.title, chapter.text = written.title, written.chapter or written.before
        chapters.store(chapter)
    return True


async def _ask(attempt: Attempt) -> str:
    writing = asyncio.create_task(attempt.make(complete_text))
    # The built-in model serves one request at a time, and a player comes first.
    players = Turn.objects.filter(state=Turn.State.RUNNING, heartbeat__gt=attempt.entry.row.created)
    while not (await asyncio.wait([writing], timeout=_POLL_SECONDS))[0]:
        if jobs.stopping.is_set() or (
            attempt.entry.choice.local and await in_reader(players.exists)
        ):
            writing.cancel()
    return await writing
