"""A turn's second step: its prompt and request. It holds no lock until it commits them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from django.db import Error as DatabaseError
from django.utils import timezone
from django.utils.translation import gettext as _

from common.database import queued
from common.refusal import Refusal
from conversations.asking import entries
from conversations.asking.questions import Question, commit, settled
from conversations.memory import chapters
from conversations.memory.recall.reminding import with_recall, with_recall_as_it_was
from conversations.models import Conversation, Cut, Message, ModelRequest, Recalled, Turn
from conversations.models.style import Length
from conversations.prompt import clock, cuts
from conversations.prompt.context import Line, PromptContext, read_context
from conversations.prompt.lore import with_edits_scanned, with_lore_fired
from conversations.prompt.model_choice import long_reply_tokens
from conversations.stories.founding import found_again
from conversations.stories.lines import check_in, rolls_in
from conversations.stories.reading import Playbill
from conversations.stories.running import running_turn
from conversations.stories.state import CHECKPOINT_EVERY
from engine.dice import Throw
from engine.markers import VOICE
from engine.prompt import companion, directions, length, table, wording
from engine.prompt.grammar import language_of_lines, listed_reply_grammar, reply_grammar
from engine.prompt.tokens import Calibration, estimate_tokens
from engine.providers import Failure, Outcome, Prefill
from engine.state.messages import Unwritten
from engine.state.updates import Update
from engine.text.regex_scripts import Place
from llms import quirks
from llms.failures import explain

from . import care, speaking_first
from .claiming import withdraw
from .records import Claim, Plan
from .speaking_order import Order, order_for


def plan_turn(claim: Claim) -> Plan:
    """If that fails, as when a quota has run out, the claim is withdrawn."""

    def plan(conversation: Conversation) -> Plan:
        if conversation is not claim.conversation and running_turn(conversation.pk) != claim.turn:
            raise Refusal(_("The server stopped before the reply was finished."))
        context = cuts.with_late_summary(read_context(conversation))
        if claim.is_new_line or _is_unscanned(claim.after, context):
            context = with_lore_fired(context)
        elif not claim.turn.is_continuation:
            context = with_edits_scanned(context)
        is_sequel = claim.after.is_reply and not claim.turn.is_continuation
        said = [line.text for line in context.lines]
        order = order_for(conversation, claim.turn, claim.after, claim.nudge, said, context.round)
        wishes = (
            *_of_the_hour(context, claim, is_sequel),
            order.wish,
            _of_the_dice(conversation, claim.after, context.round),
            context.length(claim.nudge.length) * (not claim.turn.is_unprompted),
            directions.avoiding(context.worn),
            *claim.nudge.wishes,
            directions.CARE * (not claim.turn.is_unprompted and care.is_called_for(context)),
            VOICE.rule * (claim.nudge.is_acted and context.choice.takes_more_markers),
        )
        wishes = () if claim.turn.is_continuation else wishes
        tail, updates = context.reply_tail(str(claim.after.pk), timezone.now(), wishes)
        if claim.turn.is_continuation:
            go_on = wording.FINISH if claim.reply.is_unfinished else wording.CONTINUE
            tail = f"{go_on}\n{tail}".strip()
        context = _fitted(cuts.cut_to_budget(context, tail), tail)
        context = cuts.with_notes_settled(context)
        # Recall repeats the player's line, which a sequel must not answer a second time.
        reminded = context if is_sequel else with_recall(context, afresh=claim.is_new_line)
        if reminded.window.can_be_cut_to_fit(reminded.prompt(tail)):
            context = reminded
        note = None if claim.turn.is_continuation else _noting_state(context, claim.reply, updates)
        return _committed(
            context, claim.turn, claim.reply, tail, order, note, is_long=claim.nudge.wants_room
        )

    try:
        if claim.conversation.first_values is None:
            found_again(claim.conversation.pk)
        return settled(claim.conversation.pk, plan, claim.conversation)
    except Exception:
        # Without the database the turn is left to go stale, and its line stays, with Retry.
        with suppress(DatabaseError, Conversation.DoesNotExist):
            queued(withdraw, claim)
        raise


def _of_the_dice(story: Conversation, line: Message, round_: Sequence[Line]) -> str:
    if not (story.players and round_) or line.is_reply:
        asks = story.has_checks and not line.is_reply
        return _of_one_players_dice(line.text, check_in(line.parent) if asks else None)
    asking = story.path().filter(depth=round_[0].depth - 1).first() if story.has_checks else None
    told, anyones = [], check_in(asking, "", story.players)
    for name in story.players:
        own = "".join(table.words_of(name, each.text) for each in round_)
        check = check_in(asking, name, story.players)
        if (own or check != anyones) and (words := _of_one_players_dice(own, check)):
            told.append(f"For {name}: {words}")
    return " ".join(told)


def _of_one_players_dice(said: str, asked: Throw | None) -> str:
    rolls = rolls_in(said)
    is_dodged = asked is not None and all(roll.is_success is None for roll in rolls)
    return f"{wording.rolled(rolls)} {wording.UNROLLED * is_dodged}".strip()


def _of_the_hour(context: PromptContext, claim: Claim, is_sequel: bool) -> tuple[str, ...]:
    story, sequel = context.conversation, claim.nudge.sequel * is_sequel
    if not story.is_companion:
        return (sequel,)
    is_first = is_sequel and claim.reply.created - claim.after.created >= speaking_first.LONG_GAP
    now = clock.time_now(story, context.kin, claim.after.depth)
    return now, companion.SPEAK_FIRST if is_first else sequel


def _noting_state(
    context: PromptContext, reply: Message, updates: tuple[Update, ...]
) -> Callable[[], None] | None:
    """What the prompt's macros changed belongs to the reply, so a swipe does not repeat it."""
    state, since = context.reckoning
    is_due = reply.depth - since >= CHECKPOINT_EVERY
    fields = {
        "updates": Unwritten(updates).dumps(),
        "checkpoint": state.dumps() if is_due else None,
    }

    def note() -> None:
        Message.objects.filter(pk=reply.pk).update(**fields)
        if updates:
            Conversation.objects.filter(pk=reply.conversation_id).update(has_variables=True)

    return note if updates or is_due else None


def _is_unscanned(message: Message, context: PromptContext) -> bool:
    """A line that was imported, or whose turn was stopped while it was being planned."""
    if message.is_reply or context.fired.get(message.pk):
        return False
    return not context.conversation.requests.filter(last_message=message.pk).exists()


def cut_after_overflow(plan: Plan, outcome: Outcome) -> Plan | None:
    """A smaller plan for the same turn, or None if there is no history left to cut."""

    def plan_smaller(conversation: Conversation) -> Plan | None:
        context = _context_after(plan, outcome, conversation)
        # If the server has said what its window is, planning for that makes any cut that is needed.
        if context.window.context_tokens >= plan.entry.choice.model.context_tokens:
            # The provider has just shown that our count of tokens cannot be trusted.
            unsure = context.but(window=replace(context.window, calibration=Calibration()))
            shorter = cuts.with_block_cut(unsure, plan.tail, Cut.Reason.OVERFLOW)
            if shorter is None:
                return None
            context = shorter.but(window=context.window)

        def close() -> None:
            entries.close_entry(plan.entry, outcome, Failure.OVERFLOW)
            Recalled.objects.filter(line=plan.reply.parent_id).delete()  # it is not sent again

        return _committed(
            context, plan.turn, plan.reply, plan.tail, plan.order, close, is_long=plan.is_longer
        )

    return settled(plan.turn.conversation_id, plan_smaller)


def ask_again(plan: Plan, outcome: Outcome) -> Plan:
    """After an empty reply: the same turn once more, with whatever that showed about the model."""

    def plan_again(conversation: Conversation) -> Plan:
        context = _context_after(plan, outcome, conversation).but(previous=plan.entry.row)
        context = with_recall_as_it_was(context)
        close = partial(entries.close_entry, plan.entry, outcome, Failure.EMPTY)
        return _committed(
            context, plan.turn, plan.reply, plan.tail, plan.order, close, is_long=plan.is_longer
        )

    return settled(plan.turn.conversation_id, plan_again)


def _context_after(failed: Plan, outcome: Outcome, conversation: Conversation) -> PromptContext:
    queued(quirks.remember, failed.entry.choice.model, outcome)
    return read_context(conversation, failed.entry.choice.with_quirks())


def _committed(
    context: PromptContext,
    turn: Turn,
    reply: Message,
    tail: str,
    order: Order,
    first: Callable[[], None] | None = None,
    *,
    is_long: bool = False,
) -> Plan:
    context = _fitted(context, tail)
    conversation, model, prompt = context.conversation, context.choice.model, context.prompt(tail)
    most = context.reply_tokens
    if is_long:  # from what the window has to spare, so that one long reply causes no cut
        spare = context.window.limit - context.window.context_tokens + context.room_after(prompt)
        most = min(
            long_reply_tokens(context.choice) + most - model.reply_tokens, most + max(0, spare)
        )
    question = Question(
        context, ModelRequest.Purpose.REPLY, prompt, most, _grammar(context, order, tail)
    )
    entry = commit(question, first)
    prefill = None
    if turn.is_continuation and reply.is_unfinished and prompt.messages[-1].role == "assistant":
        prefill = Prefill(replace(prompt, tail=tail.removeprefix(wording.FINISH).strip()))
    # Where a repair is free, a reply that has run on need not be read to its end for its list.
    is_free = model.profile.is_free and model.repairs_bubbles
    request = replace(entry.request, prefill=prefill, may_end_early=is_free)
    entry = replace(entry, request=request, is_long=is_long or conversation.length == Length.LONG)
    is_due = context.window.nearly_full(
        prompt, context.recall_room - estimate_tokens(context.recollection)
    )
    wants_summary = is_due or bool(context.cut and context.cut.has_gap)
    wants_summary = wants_summary or bool(chapters.any_owed(conversation.pk))
    return Plan(
        turn,
        reply,
        replace(conversation.cast, first=order.speakers[0])
        if order.speakers
        else conversation.cast,
        entry,
        tail,
        wants_summary,
        conversation.offers_bubbles,
        conversation.rewriter(Place.REPLY, for_page=True),
        order,
        Playbill.of(conversation),
        is_long,
        wants_index=not context.is_indexed,
        is_at_a_table=conversation.is_table,
    )


def _fitted(context: PromptContext, tail: str) -> PromptContext:
    window, prompt = context.window, context.prompt(tail)
    if window.can_be_cut_to_fit(prompt):
        return cuts.cut_to_fit(context, tail)
    if window.surely_overflows(prompt):
        size = _("the window is %s tokens") % window.context_tokens
        cause = explain(Failure.OVERFLOW, size * context.conversation.owner.pays)
        advice = [_("Shorter pinned facts would leave more room.")] * bool(
            context.conversation.facts
        )
        advice += [_("A shorter style would leave more room.")] * bool(
            context.conversation.own_style
        )
        raise Refusal(" ".join([cause, *advice]))
    return context


def _grammar(context: PromptContext, order: Order, tail: str) -> str:
    choice, conversation = context.choice, context.conversation
    if not choice.model.profile.takes_grammar:
        return ""
    if choice.is_held_to_its_list and conversation.offers_bubbles:
        recent = " ".join(line.text for line in context.lines[-3:])
        cast, language = conversation.cast, language_of_lines(context.language, recent)
        paragraphs = length.paragraphs_for(tail)
        # Each speaker of a scene needs one of their own, and so does its narrator.
        paragraphs = paragraphs and paragraphs + len(order.speakers)
        return listed_reply_grammar(cast, language, paragraphs)
    return reply_grammar(
        conversation.cast,
        context.language,
        choice.model.reply_tokens,
        tight=choice.is_tiny,
        suggest=conversation.offers_bubbles and not conversation.players,
        speakers=order.speakers if order.wish else (),
    )
