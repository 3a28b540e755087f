"""What the model cannot remember of a story, in words for its player."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from django.utils.translation import gettext as _

from conversations.ledger import GAVE_WAY
from conversations.models import Conversation, Message, ModelRequest
from engine.prompt.tokens import estimate_tokens
from llms.failures import explain

from .context import current_cut, latest_summary, read_context

FEW_MESSAGES = 6
ENOUGH = 2000  # tokens of history, whatever the window
MUCH_PINNED = 1000  # tokens, which may crowd a story before it has had any cut
CROWDED_SHARE = 0.15  # of the window; with less than this for history, a cut leaves very little


class Shortfall(NamedTuple):
    kind: str
    headline: str
    advice: str


def shortfalls(conversation: Conversation, last: Message | None) -> Iterator[Shortfall]:
    """Every idle page asks, so a story that lacks nothing costs one query."""
    cut = current_cut(conversation) if last else None
    is_short = cut and last and last.depth - cut.keep_from < FEW_MESSAGES
    has_pinned_much = estimate_tokens(conversation.facts + conversation.note) > MUCH_PINNED
    if (is_short or has_pinned_much) and (advice := _what_crowds(conversation)):
        yield Shortfall("crowded", _("There is room for only the last few messages."), advice)
    if cut is None:
        return
    if cut.skip:
        headline = _("A message is too long for the model, which sees only its end.")
        yield Shortfall("trimmed", headline, _("A model with a larger window would see it all."))
    summary = latest_summary(conversation) if cut.has_gap else cut.summary
    if (missed := cut.keep_from - 1 - (summary.through.depth if summary else -1)) > 0:
        headline = _("Earlier messages that no summary covers yet: %s.") % missed
        yield Shortfall("unsummarised", headline, _why_unsummarised(conversation))
    if summary and summary.unread:
        headline = _("Earlier messages that were too many to summarise: %s.") % summary.unread
        yield Shortfall(
            "unread",
            headline,
            _("They are recalled when they come up, and can be read into chapters."),
        )


def _what_crowds(conversation: Conversation) -> str:
    context = read_context(conversation)
    window, prompt = context.window, context.prompt(context.reply_tail("", conversation.created))
    room = window.limit - window.calibration.correct(replace(prompt, history=()).tokens)
    if room > min(window.context_tokens * CROWDED_SHARE, ENOUGH):
        return ""
    advice = _(
        "Of the model's %(window)s tokens, the character takes about %(character)s, pinned facts "
        "%(facts)s and the author's note %(note)s. Shorten them, or use a larger model."
    )
    parts = {"character": prompt.head, "facts": conversation.facts, "note": conversation.note}
    sizes = {name: estimate_tokens(text) for name, text in parts.items()}
    return advice % {"window": window.context_tokens, **sizes}


def _why_unsummarised(conversation: Conversation) -> str:
    tried = conversation.requests.filter(purpose=ModelRequest.Purpose.SUMMARY).order_by("pk").last()
    advice = _(
        "Until one is written, they are only recalled when they come up. You can write it yourself."
    )
    if tried and tried.failure not in ("", GAVE_WAY):
        return " ".join(
            [_("The summary failed."), explain(tried.failure, is_own_key=tried.is_own_key), advice]
        )
    return advice
