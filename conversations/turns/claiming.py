"""The database's side of a turn: claiming it, saving it as it goes, and ending it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from uuid import UUID

from django.db import connection, transaction
from django.db.models import QuerySet
from django.dispatch import Signal
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import quotas
from accounts.models import SiteSettings
from characters.access import sees_mature
from common.prepared import prepared
from common.refusal import Refusal
from conversations import ledger, live
from conversations.models import Conversation, Cut, Message, ModelRequest, Turn
from conversations.prompting import Context, summaries
from conversations.stories import tree
from conversations.stories.checks import checked, require_unlocked, shown_message
from engine.markers import Cast, without_cues
from engine.prompt import wording
from engine.prompt.grammar import reply_grammar
from engine.providers import Failure, Outcome, Prefill
from llms import quirks
from llms.choice import choose
from llms.failures import explain

from . import bubbles

# Sent, before the commit, when a message's text is final and when a chat has been imported.
written = Signal()
imported = Signal()

STALE_AFTER = timedelta(seconds=10)  # a running turn's heartbeat comes every second


@dataclass(frozen=True)
class Plan:
    """A claimed turn: all that its runner needs, so that it can leave the database alone."""

    turn: Turn
    reply: Message
    cast: Cast
    entry: ledger.Entry
    tail: str
    wants_summary: bool
    wants_bubbles: bool = False


@dataclass
class Result:
    state: str = Turn.State.RUNNING
    text: str = ""
    options: tuple[str, ...] = ()
    outcome: Outcome = field(default_factory=Outcome)
    failure: str = ""
    detail: str = ""
    added_nothing: bool = False
    is_cut_off: bool = False
    wants_repair: bool = False  # its own list was missing or short

    @property
    def ending(self) -> str:
        if self.state == Turn.State.DONE:
            return Message.Ending.CUT_OFF if self.is_cut_off else Message.Ending.WHOLE
        stopped = self.state == Turn.State.STOPPED
        return Message.Ending.STOPPED if stopped else Message.Ending.INTERRUPTED


@transaction.atomic(savepoint=False)  # a refusal undoes the whole of `within_limits` anyway
def send_line(
    conversation_id: UUID, client_id: str, text: str, instead_of: int | None = None
) -> Plan | None:
    """Store the player's line and claim the turn. None if that line is here already."""
    conversation = live.lock(conversation_id, updated=timezone.now())
    if _line(conversation.pk, client_id):
        live.announce(conversation)
        return None
    require_idle(conversation)
    text = checked(without_cues(text))
    if (expanded := conversation.macros(client_id, timezone.now()).expand(text)) != text:
        text = checked(without_cues(expanded))
    if instead_of is not None:
        tree.leave(conversation, shown_message(conversation, instead_of).depth)
    last = conversation.last_message()
    line = tree.append(conversation, last, role=Message.Role.USER, text=text, client_id=client_id)
    live.announce(conversation, from_depth=line.depth)
    written.send(Message, message=line)
    return _claim(conversation, line, is_new_line=True)


@transaction.atomic
def regenerate(conversation_id: UUID, message_id: int | None = None) -> Plan:
    """Ask for an alternative to a reply, or an answer to a line. By default, the last message."""
    conversation = live.lock(conversation_id, updated=timezone.now())
    require_idle(conversation)
    message = shown_message(conversation, message_id)
    after = message.parent if message.is_reply else message
    if after is None:
        raise Refusal(_("A greeting cannot be regenerated."))
    tree.leave(conversation, after.depth + 1)
    live.announce(conversation, from_depth=after.depth + 1)
    return _claim(conversation, after, instead_of=message)


@transaction.atomic
def continue_reply(conversation_id: UUID) -> Plan:
    conversation = live.lock(conversation_id, updated=timezone.now())
    require_idle(conversation)
    reply = shown_message(conversation, None)
    if not (reply.is_reply and reply.is_visible):
        raise Refusal(_("There is no reply to continue."))
    live.announce(conversation, from_depth=reply.depth)
    return _claim(conversation, reply, continuing=True)


@transaction.atomic
def within_limits(user_id: int, claim: Callable[[], Plan | None]) -> Plan | None:
    """Claim a turn for a player in a browser. Counting the message also locks out their others."""
    if (claimed := claim()) is None:
        return None  # a line that is here already is acknowledged, whatever the limits
    site = SiteSettings.load()
    quotas.take("messages", user_id, site=site)
    if len(_running_for(user_id, timezone.now() - STALE_AFTER)) > site.running_turns:
        raise quotas.LimitReached("running_turns", site.running_turns)
    return claimed


def make_idle(change: live.Change) -> None:
    require_idle(change.conversation)


def require_idle(conversation: Conversation) -> None:
    require_unlocked(conversation)
    if not conversation.is_open:
        raise Refusal(_("This character has retired. The story can still be read."))
    if conversation.character.is_mature and not sees_mature(conversation.owner):
        raise Refusal(_("This character is mature, and mature characters are turned off."))
    if running := _running.first(conversation.pk):
        if not is_stale(running):
            raise Refusal(_("Wait for the reply to finish, or stop it."))
        _end(conversation, running, Result(Turn.State.INTERRUPTED))
        conversation.revision = live.lock(conversation.pk).revision


def _claim(
    conversation: Conversation,
    after: Message,
    *,
    is_new_line: bool = False,
    continuing: bool = False,
    instead_of: Message | None = None,
) -> Plan:
    context = Context.now(conversation, choose(conversation.character.model))
    if is_new_line:
        context.adopt_late_summary()
        context.fire_lore()
    tail = context.reply_tail(str(after.pk), timezone.now())
    if continuing:
        go_on = wording.FINISH if after.is_unfinished else wording.CONTINUE
        reply, tail = after, f"{go_on}\n{tail}".strip()
        summaries.discard_prepared(reply)
    else:
        reply = tree.append(conversation, after, role=Message.Role.ASSISTANT)
    entry, wants_summary = _open_entry(context, tail)
    turn = conversation.turns.create(reply=reply, is_continuation=continuing, instead_of=instead_of)
    return Plan(
        turn, reply, conversation.cast, entry, tail, wants_summary, conversation.offers_bubbles
    )


def _open_entry(context: Context, tail: str) -> tuple[ledger.Entry, bool]:
    conversation, choice = context.conversation, context.choice
    previous = ledger.previous_request(conversation)
    context.calibrate(ledger.calibration(previous, choice))
    prompt = context.prompt(tail)
    if context.window.can_be_cut_to_fit(prompt):
        # The second cut is for when a new summary and carried lore take more room than was left.
        for _attempt in range(2):
            if not context.window.fits(prompt) and context.cut_block(tail, Cut.Reason.FULL):
                prompt = context.prompt(tail)
    elif context.window.surely_overflows(prompt):
        raise Refusal(
            explain(Failure.OVERFLOW, _("the window is %s tokens") % context.window.context_tokens)
        )
    grammar = ""
    if choice.model.profile.takes_grammar:
        grammar = reply_grammar(
            conversation.cast,
            context.language,
            choice.model.reply_tokens,
            tight=choice.is_tiny,
            suggest=conversation.offers_bubbles,
        )
    entry = ledger.open_entry(
        context,
        ModelRequest.Purpose.REPLY,
        prompt,
        previous,
        max_tokens=choice.model.reply_tokens,
        grammar=grammar,
    )
    prefill = None
    if tail.startswith(wording.FINISH) and prompt.messages[-1].role == "assistant":
        prefill = Prefill(replace(prompt, tail=tail.removeprefix(wording.FINISH).strip()))
    # Where a repair is free, a reply that has run on need not be read to its end for its list.
    is_free = choice.model.profile.is_free and choice.model.repairs_bubbles
    entry = replace(entry, request=replace(entry.request, prefill=prefill, may_end_early=is_free))
    return entry, context.window.nearly_full(prompt) or bool(context.cut and context.cut.has_gap)


@transaction.atomic
def cut_after_overflow(plan: Plan, outcome: Outcome) -> Plan | None:
    """A smaller plan for the same turn, or None if there is no history left to cut."""
    conversation = live.lock(plan.turn.conversation_id)
    live.announce(conversation)
    before = plan.entry.choice
    quirks.remember(before.model, outcome)
    choice = replace(before, model=quirks.applied(before.model))
    context = Context.now(conversation, choice)
    # If the server has said what its window is, planning for that makes any cut that is needed.
    knows_window = choice.model.context_tokens < before.model.context_tokens
    if not (knows_window or context.cut_block(plan.tail, Cut.Reason.OVERFLOW)):
        return None
    ledger.close_entry(plan.entry, outcome, Failure.OVERFLOW)
    entry, wants_summary = _open_entry(context, plan.tail)
    return replace(plan, entry=entry, wants_summary=wants_summary)


@transaction.atomic
def ask_again(plan: Plan, outcome: Outcome) -> Plan:
    """After an empty reply: the same turn once more, with whatever that showed about the model."""
    conversation = live.lock(plan.turn.conversation_id)
    live.announce(conversation)
    ledger.close_entry(plan.entry, outcome, Failure.EMPTY)
    choice = replace(plan.entry.choice, model=quirks.applied(plan.entry.choice.model))
    entry, wants_summary = _open_entry(Context.now(conversation, choice), plan.tail)
    return replace(plan, entry=entry, wants_summary=wants_summary)


@transaction.atomic
def save_progress(texts: Mapping[int, tuple[int, str | None]]) -> set[int]:
    """Save every running turn of one process, and return those that should stop.

    `texts` has each turn's reply id, and its text if that has grown.
    """
    running = Turn.objects.filter(pk__in=texts, state=Turn.State.RUNNING)
    running.update(heartbeat=timezone.now())
    stop_requested = dict(running.values_list("pk", "stop_requested"))
    grown = [texts[turn_id][::-1] for turn_id in stop_requested if texts[turn_id][1] is not None]
    # The ORM would take ten times as long over these, every second. The constraint still applies.
    with connection.cursor() as cursor:
        cursor.executemany("UPDATE conversations_message SET text = %s WHERE id = %s", grown)
    return {turn_id for turn_id in texts if stop_requested.get(turn_id, True)}


@transaction.atomic
def finish(plan: Plan, result: Result) -> None:
    try:
        conversation = live.lock(plan.turn.conversation_id)
    except Conversation.DoesNotExist:  # deleted mid-reply, which the bill does not care about
        ledger.close_entry(plan.entry, result.outcome, result.failure)
        return
    expected_options = result.state == Turn.State.DONE and conversation.offers_bubbles
    came = bool(result.options) and not result.wants_repair if expected_options else None
    ledger.close_entry(plan.entry, result.outcome, result.failure, came)
    if (turn := _running.first(conversation.pk)) and turn.pk == plan.turn.pk:
        if turn.reply and result.added_nothing:
            turn.reply.text = plan.reply.text  # what was saved on the way proved to be reasoning
        _end(conversation, turn, result)
    else:
        live.announce(conversation)


def request_stop(conversation_id: UUID) -> int | None:
    running = Turn.objects.filter(conversation=conversation_id, state=Turn.State.RUNNING)
    running.update(stop_requested=True)
    return running.values_list("pk", flat=True).first()


@transaction.atomic
def flag_interrupted(conversation_id: UUID, message_id: int) -> None:
    """The player spoke over a reply. That is a flag, never text: models imitate a stored "..."."""
    conversation = live.lock(conversation_id)
    reply = shown_message(conversation, message_id)
    if reply.is_reply and not reply.children.exists():
        reply.ending = Message.Ending.INTERRUPTED
        reply.save(update_fields=["ending"])
    live.announce(conversation, only=reply.depth)


def is_stale(turn: Turn) -> bool:
    return turn.is_running and timezone.now() - turn.heartbeat > STALE_AFTER


@transaction.atomic
def recover(conversation_id: UUID) -> None:
    """End a turn whose server has gone, keeping what it had saved."""
    conversation = live.lock(conversation_id)
    turn = _running.first(conversation.pk)
    if turn and is_stale(turn):
        _end(conversation, turn, Result(Turn.State.INTERRUPTED))
    else:
        live.announce(conversation)


@prepared
def _line(conversation_id: UUID, client_id: str) -> QuerySet[Message, tuple[int]]:
    lines = Message.objects.exclude(client_id="")  # as the index is defined, so that it is used
    return lines.filter(conversation=conversation_id, client_id=client_id).values_list("pk")


@prepared
def _running(conversation_id: UUID) -> QuerySet[Turn]:
    # Unordered, so that the database uses the index of running turns and not of all of them.
    running = Turn.objects.filter(conversation=conversation_id, state=Turn.State.RUNNING)
    return running.select_related("reply")


@prepared
def _running_for(user_id: int, alive_since: datetime) -> QuerySet[Turn, tuple[int]]:
    running = Turn.objects.filter(state=Turn.State.RUNNING, heartbeat__gt=alive_since)
    return running.filter(conversation__owner=user_id).values_list("pk")


def _end(conversation: Conversation, turn: Turn, result: Result) -> None:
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
        tree.set_stage(reply, conversation.character)
        reply.save(update_fields=("text", "ending", "expression", "scene"))
        bubbles.remember(reply, result.options)
        written.send(Message, message=reply)
        turn.left_at, turn.instead_of = reply, None
    else:
        # An empty reply is never kept. The one that it was to replace comes back.
        turn.reply = None
        Message.objects.filter(pk=reply.pk).delete()
        tree.return_to_last_branch(conversation, reply.parent_id)
        turn.left_at = conversation.last_message()
    turn.save()
    live.announce(conversation, from_depth=reply.depth)
