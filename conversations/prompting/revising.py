"""Keeps summaries and chapters true to the story as it is corrected, edited and hidden.

Callers are inside `live.changing`.
"""

from typing import Any

from django.db.models import Q, QuerySet

from conversations.models import Chapter, Conversation, Cut, Message, Summary

from . import state
from .context import current_cut
from .cuts import recut


def replace_in_use(conversation: Conversation, text: str) -> None:
    """Put the player's words in place of the summary that is in use."""
    cut = current_cut(conversation)
    if cut is None or cut.keep_from == 0:
        return
    # Tied to the start of the history, so that it holds on any branch made within the history.
    through, cut.at = conversation.path().filter(depth__gte=cut.keep_from - 1)[:2]
    # One prepared from the old summary would bring the mistake back at the next cut.
    conversation.summaries.filter(through__is_shown=True, through__depth__gt=through.depth).delete()
    recut(cut, conversation.summaries.create(through=through, text=text), Cut.Reason.CORRECTED)


def corrections(conversation: Conversation) -> QuerySet[Summary]:
    """The summaries that are the player's own words, oldest first."""
    cuts = conversation.cuts.filter(reason=Cut.Reason.CORRECTED).exclude(summary=None)
    return conversation.summaries.filter(pk__in=cuts.values("summary")).order_by("pk")


def forget(message: Message, *, keep_corrections: bool = False) -> bool:
    """Drop every summary and chapter that may tell of a message. False if no summary did."""
    conversation = message.conversation
    state.forget(conversation, message.depth)
    summaries = conversation.summaries.all()
    chapters = conversation.chapters.filter(
        Q(start__lte=message.depth) | ~Q(kind=Chapter.Kind.READ)
    )
    if keep_corrections:
        summaries = summaries.exclude(pk__in=corrections(conversation))
        chapters = chapters.exclude(is_corrected=True).exclude(kind=Chapter.Kind.IMPORTED)
    _through(message, chapters).delete()
    return bool(_through(message, summaries).delete()[0])


def _through(message: Message, rows: QuerySet[Any]) -> QuerySet[Any]:
    """Those that end at the message, or below it."""
    conversation, later = message.conversation, rows.filter(through__depth__gte=message.depth)
    ends = later.values_list("pk", "through_id", "through__is_shown")
    if not ends:
        return later.none()
    if conversation.path().filter(pk=message.pk).exists() and all(shown for *_, shown in ends):
        return later
    below = {message.pk}
    deeper = conversation.messages.filter(depth__gt=message.depth).order_by("depth")
    for pk, parent_id in deeper.values_list("pk", "parent_id"):
        if parent_id in below:
            below.add(pk)
    return later.filter(pk__in=[pk for pk, end, _shown in ends if end in below])


def discard_prepared(message: Message) -> None:
    """Drop summaries of the message that no cut uses yet."""
    conversation = message.conversation
    state.forget(conversation, message.depth)
    used = conversation.cuts.exclude(summary=None).values("summary")
    conversation.summaries.filter(through__depth__gte=message.depth).exclude(pk__in=used).delete()
