"""A turn's last write: its reply, its usage and how it ended."""

from uuid import UUID

from django.db import transaction

from conversations import ledger, live
from conversations.models import Conversation, Message, Turn
from conversations.prompting import revising
from conversations.recall import index
from conversations.stories import tree
from conversations.stories.checks import shown_message
from conversations.stories.signals import written

from . import bubbles
from .progress import is_stale, running_turn
from .records import Plan, Result


def finish(plan: Plan, result: Result) -> None:
    expected_options = result.state == Turn.State.DONE and plan.wants_bubbles
    came = bool(result.options) and not result.wants_repair if expected_options else None
    try:
        with live.changing(plan.turn.conversation_id) as change:
            ledger.close_entry(plan.entry, result.outcome, result.failure, came)
            turn = running_turn(plan.turn.conversation_id) or _taken_for_dead(change, plan, result)
            if turn and turn.pk == plan.turn.pk:
                if turn.reply and result.added_nothing:
                    turn.reply.text = plan.reply.text  # what was saved on the way was reasoning
                end_turn(change, turn, result)
    except Conversation.DoesNotExist:  # deleted mid-reply, which the bill does not care about
        with transaction.atomic():
            ledger.close_entry(plan.entry, result.outcome, result.failure)


def recover(conversation_id: UUID) -> None:
    """End a turn whose server has gone, keeping what it had saved."""
    with live.changing(conversation_id) as change:
        if (turn := running_turn(conversation_id)) and is_stale(turn):
            end_turn(change, turn, Result(Turn.State.INTERRUPTED))


def flag_interrupted(conversation_id: UUID, message_id: int) -> None:
    """The player spoke over a reply. That is a flag, never text: models imitate a stored "..."."""
    with live.changing(conversation_id) as change:
        reply = shown_message(change.conversation, message_id)
        if reply.is_reply and not reply.children.exists():
            reply.ending = Message.Ending.INTERRUPTED
            reply.save(update_fields=["ending"])
        change.redraw(reply.depth)


def end_turn(change: live.Change, turn: Turn, result: Result) -> None:
    conversation = change.conversation
    turn.state, turn.failure, turn.detail = result.state, result.failure, result.detail
    reply = turn.reply
    assert reply is not None
    reply.text = result.text or reply.text
    if turn.is_continuation and result.added_nothing:
        if result.options:
            bubbles.remember(reply, result.options)
        if result.state == Turn.State.DONE and reply.is_cut_off:
            reply.ending = result.ending
        reply.save(update_fields=("text", "ending"))
        turn.left_at = reply
    elif reply.display_text:
        stopped = result.state == Turn.State.STOPPED
        reply.ending = (stopped and not reply.is_cut_off and reply.ending) or result.ending
        tree.settle(reply, conversation)
        reply.greeting = None  # once continued, its author's opening lines no longer answer it
        reply.save(
            update_fields=(
                "text",
                "prompt_text",
                "ending",
                "expression",
                "scene",
                "present",
                "greeting",
            )
        )
        if turn.is_continuation:
            index.renew(reply)
            revising.after_change(reply)
        bubbles.remember(reply, result.options)
        written.send(Message, message=reply)
        turn.left_at, turn.instead_of = reply, None
    else:
        # An empty reply is never kept. The one that it was to replace comes back.
        turn.reply = None
        Message.objects.filter(pk=reply.pk).delete()
        tree.return_to_last_branch(conversation, reply.parent_id)
        turn.left_at = conversation.last_message()
    turn.save(update_fields=("state", "failure", "detail", "reply", "left_at", "instead_of"))
    change.redraw_from(reply.depth)


def _taken_for_dead(change: live.Change, plan: Plan, result: Result) -> Turn | None:
    """Its own turn, if another server ended that for its silence and nothing has happened since."""
    conversation = change.conversation
    turn, last = conversation.turns.order_by("pk").last(), conversation.last_message()
    if not (turn and last and turn.pk == plan.turn.pk and turn.left_at_id == last.pk):
        return None
    if turn.state != Turn.State.INTERRUPTED or result.added_nothing:
        return None
    if turn.reply_id is None:  # it had no text yet, so it was removed
        after = conversation.path().get(depth=plan.reply.depth - 1)
        tree.leave(conversation, plan.reply.depth)
        last = tree.append(conversation, after, role=Message.Role.ASSISTANT)
    elif not (last.is_visible and result.text.startswith(last.text)):
        return None  # edited, deleted or hidden meanwhile
    last.ending, turn.reply = plan.reply.ending, last
    return turn
