"""Which lore enters a prompt at a line, and which stays through a cut."""

from collections.abc import Sequence

from characters.persona import LORE_SHARE
from conversations.models import FiredLore, MessageEdit
from engine.markers import annotated, display_text, filter_reply
from engine.prompt.lore import fire

from .context import Line, PromptContext


def with_lore_fired(context: PromptContext) -> PromptContext:
    """What the newest line calls up. An entry that the model can see does not repeat."""
    conversation, newest = context.conversation, context.lines[-1]
    character, most = conversation.character, int(context.window.context_tokens * LORE_SHARE)
    present = {fired.entry_id for fired in context.lore_in(context.lines) + context.carried}
    called = fire(
        [entry for entry in context.keyed_lore if entry.id not in present],
        _scannable(context.lines[-character.lore_scan_depth :]),
        budget=min(character.lore_budget or most, most),
        recursive=character.lore_is_recursive,
        scannable=lambda content: context.macros.expand(content, for_scanning=True),
    )
    new = [
        FiredLore(message_id=newest.id, entry_id=entry.id, text=text)
        for entry in called
        if (
            text := annotated(filter_reply(context.macros.expand(entry.content), conversation.cast))
        )
    ]
    fired = context.fired | {newest.id: context.lore_in([newest]) + new}
    return context.but(fired=fired, new_lore=(*context.new_lore, *new))


def with_edits_scanned(context: PromptContext) -> PromptContext:
    """For another answer to a line: its lore afresh, if what was scanned has been edited since."""
    conversation = context.conversation
    scanned = context.lines[-conversation.character.lore_scan_depth :]
    edit = MessageEdit.objects.filter(message__in=[line.id for line in scanned]).last()
    if edit is None:
        return context
    answered = conversation.requests.filter(last_message=scanned[-1].id, purpose="reply")
    if answered.filter(created__gt=edit.created).exists():
        return context
    stale = tuple(context.lore_in(scanned[-1:]))
    return with_lore_fired(context.but(fired=context.fired | {scanned[-1].id: []}, old_lore=stale))


def still_wanted(context: PromptContext, kept: Sequence[Line]) -> list[FiredLore]:
    """Of the lore that a cut would drop, what the kept lines mention. The rest can fire again."""
    leaving = context.carried + context.lore_in(context.lines[: -len(kept)])
    by_entry = {fired.entry_id: fired for fired in leaving}
    entries = context.constant_lore + context.keyed_lore
    candidates = [entry for entry in entries if entry.id in by_entry]
    wanted = fire(candidates, _scannable(kept), budget=context.window.carried_lore_tokens)
    return sorted((by_entry[entry.id] for entry in wanted), key=lambda fired: fired.pk)


def _scannable(lines: Sequence[Line]) -> str:
    return "\n".join(display_text(line.text) for line in lines)
