"""A turn's last write: its reply, its usage and how it ended."""

from uuid import UUID

from django.db import transaction

from conversations import live
from conversations.asking import entries
from conversations.models import Conversation, Message, Turn
from conversations.stories import tree
from conversations.stories.checks import shown_message
from conversations.stories.replies import Result, end_turn
from conversations.stories.running import running_turn
from engine.markers.player_lists import own_options

from .records import Claim, Plan


def finish(plan: Plan, result: Result) -> None:
    expected_options = result.state == Turn.State.DONE and plan.wants_bubbles
    seats = (own_options(result.options, name) for name in plan.cast.players)
    has_all = bool(result.options) and all(seats)
    came = has_all and not result.wants_repair if expected_options else None
    try:
        with live.changing(plan.turn.conversation_id) as change:
            entries.close_entry(plan.entry, result.outcome, result.failure, came)
            turn = running_turn(plan.turn.conversation_id) or _taken_for_dead(change, plan, result)
            if turn and turn.pk == plan.turn.pk:
                if turn.reply and result.added_nothing:
                    turn.reply.text = plan.reply.text  # what was saved on the way was reasoning
                end_turn(change, turn, result)
    except Conversation.DoesNotExist:  # deleted mid-reply, which the bill does not care about
        with transaction.atomic():
            entries.close_entry(plan.entry, result.outcome, result.failure)


def flag_interrupted(conversation_id: UUID, message_id: int) -> None:
    """The player spoke over a reply. That is a flag, never text: models imitate a stored "..."."""
    with live.changing(conversation_id) as change:
        reply = shown_message(change.conversation, message_id)
        if reply.is_reply and not reply.children.exists():
            reply.ending = Message.Ending.INTERRUPTED
            reply.save(update_fields=["ending"])
        change.redraw(reply.depth)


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


def stop_unplanned(claim: Claim) -> bool:
    """Its line stays, as when a reply is stopped before its first word. False if it had ended."""
    with live.changing(claim.conversation.pk) as change:
        turn = running_turn(claim.conversation.pk)
        if turn is None or turn.pk != claim.turn.pk:
            return False
        end_turn(change, turn, Result(Turn.State.STOPPED, added_nothing=True))
        return True
