"""Decides when old history leaves a prompt, and which summary stands for it."""

from dataclasses import replace

from conversations.models import Cut, FiredLore, Summary
from engine.prompt.tokens import estimate_tokens

from .context import PromptContext, latest_summary
from .lore import still_wanted

END_SHARE = 0.5  # of the room for history, for the end of a message that is too long to keep
LEAST_END = 50  # tokens


def cut_to_fit(context: PromptContext, tail: str) -> PromptContext:
    # The second cut is for when a new summary and carried lore take more room than was left.
    for _attempt in range(2):
        if context.window.fits(context.prompt(tail)):
            break
        context = with_block_cut(context, tail, Cut.Reason.FULL) or context
    return context


def with_block_cut(context: PromptContext, tail: str, reason: Cut.Reason) -> PromptContext | None:
    """Without the oldest large block of history. None if there is nothing left to drop."""
    lines = context.lines
    if len(lines) < 2:
        return None
    summary = latest_summary(context.conversation)
    unsummarised = sum(line.depth > summary.through.depth for line in lines) if summary else None
    kept = lines[-context.window.messages_to_keep(context.prompt(tail), unsummarised) :]
    skip = _start_of_what_fits(context, tail) if len(kept) == 1 else 0
    kept = lines[-2:] if skip else kept
    cut = Cut(at_id=kept[-1].id, keep_from=kept[0].depth, skip=skip, summary=summary, reason=reason)
    return _after(cut, still_wanted(context, kept), context).but(lines=kept)


def _start_of_what_fits(context: PromptContext, tail: str) -> int:
    """A line needs at least the end of what it answers. 0 if that has been tried, or is no help."""
    before, prompt, window = context.lines[-2], context.prompt(tail), context.window
    if context.cut and context.cut.skip and context.keep_from == before.depth:
        return 0
    others = replace(prompt, history=prompt.history[-1:]).tokens + window.summary_tokens
    room = (
        min(window.limit / max(1, window.calibration.scale), prompt.tokens) - others
    ) * END_SHARE
    tokens = estimate_tokens(before.text)
    return int(len(before.text) * (1 - room / tokens)) if LEAST_END <= room < tokens else 0


def with_late_summary(context: PromptContext) -> PromptContext:
    """One more miss is cheaper than a character who has forgotten the story."""
    if context.cut and context.cut.has_gap:
        summary = latest_summary(context.conversation)
        if summary and (summary.through.depth >= context.keep_from - 1 or not context.summary):
            cut = _with_summary(context.cut, summary, Cut.Reason.SUMMARY)
            return _after(cut, context.carried, context)
    return context


def recut(cut: Cut, summary: Summary, reason: Cut.Reason) -> Cut:
    """Store the same cut with another summary."""
    new = _with_summary(cut, summary, reason)
    new.save()
    new.carried_lore.set(cut.carried_lore.all())
    return new


def _with_summary(cut: Cut, summary: Summary, reason: Cut.Reason) -> Cut:
    place = {name: getattr(cut, name) for name in ("conversation_id", "at_id", "keep_from", "skip")}
    return Cut(**place, summary=summary, reason=reason)


def _after(cut: Cut, carried: list[FiredLore], context: PromptContext) -> PromptContext:
    cut.conversation = context.conversation
    new_cuts = (*context.new_cuts, (cut, carried))
    return context.but(cut=cut, summary=cut.summary, carried=carried, new_cuts=new_cuts)
