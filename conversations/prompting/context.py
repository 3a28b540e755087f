"""Builds a conversation's prompt from what is stored, and makes its cuts. See docs/cost.md."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import NamedTuple, cast
from uuid import UUID

from django.db.models import QuerySet

from characters.models import LoreEntry
from characters.persona import LORE_SHARE, persona_of
from common.prepared import prepared
from conversations.models import Conversation, Cut, FiredLore, Message, Summary
from conversations.models.story import VISIBLE, path_of
from engine.markers import annotated, display_text, filter_reply
from engine.prompt import lore, wording
from engine.prompt.layout import Prompt, Role, Said, memory_text
from engine.prompt.tokens import Calibration
from engine.prompt.window import Window
from engine.speech.speakable import language_of, main_language
from llms.choice import Choice


class Line(NamedTuple):
    """As much of a message as a prompt needs."""

    id: int
    depth: int
    role: str
    text: str


def lines_of(messages: QuerySet[Message]) -> list[Line]:
    return list(map(Line._make, _sent(messages)))


def _sent(messages: QuerySet[Message]) -> QuerySet[Message, tuple[int, int, str, str]]:
    sent = messages.filter(VISIBLE, is_aside=False).exclude(text="")
    return sent.order_by("depth").values_list("pk", "depth", "role", "text")


@prepared
def _sent_since(conversation_id: UUID, depth: int) -> QuerySet[Message, tuple[int, int, str, str]]:
    return _sent(path_of(conversation_id).filter(depth__gte=depth))


@prepared
def _fired_since(conversation_id: UUID, depth: int) -> QuerySet[FiredLore]:
    return FiredLore.objects.filter(
        message__conversation=conversation_id, message__depth__gte=depth
    )


@prepared
def _enabled_lore(character_id: int) -> QuerySet[LoreEntry]:
    return LoreEntry.objects.filter(character=character_id, enabled=True).defer("source")


@prepared
def _newest_cut(conversation_id: UUID) -> QuerySet[Cut]:
    cuts = Cut.objects.filter(conversation=conversation_id, at__is_shown=True)
    return cuts.select_related("summary__through").order_by("-at__depth", "-pk")[:1]


def current_cut(conversation: Conversation) -> Cut | None:
    return _newest_cut.first(conversation.pk)


def latest_summary(conversation: Conversation) -> Summary | None:
    summaries = conversation.summaries.filter(through__is_shown=True).select_related("through")
    return summaries.order_by("-through__depth", "-pk").first()


class Context:
    """Everything that the model is to know: the head, one cut's memory, and the lines since."""

    def __init__(
        self, conversation: Conversation, choice: Choice, cut: Cut | None, lines: list[Line]
    ) -> None:
        self.summary = cut.summary if cut else None
        self.conversation, self.choice, self.cut, self.lines = conversation, choice, cut, lines
        model = choice.model
        self.window = Window(model.context_tokens, model.reply_tokens + model.thinking_in_window)
        self._macros = conversation.macros()
        self._lore_budget = int(choice.model.context_tokens * LORE_SHARE)
        entries = _enabled_lore(conversation.character_id)
        self._entries = [(entry.constant, entry.as_lore()) for entry in entries]
        self._carried = list(cut.carried_lore.all()) if cut else []
        self._fired: defaultdict[int, list[FiredLore]] = defaultdict(list)
        for fired in _fired_since(conversation.pk, self.keep_from):
            self._fired[fired.message_id].append(fired)

    @classmethod
    def now(cls, conversation: Conversation, choice: Choice) -> "Context":
        cut = current_cut(conversation)
        since_cut = _sent_since(conversation.pk, cut.keep_from if cut else 0)
        return cls(conversation, choice, cut, list(map(Line._make, since_cut)))

    @property
    def keep_from(self) -> int:
        return self.cut.keep_from if self.cut else 0

    @property
    def language(self) -> str:
        """The one that the player writes in, which need not be the character's."""
        usual = self.conversation.character.language
        written = [line.text for line in self.lines if line.role == Message.Role.USER]
        sample = " ".join(written[-3:])
        if not sample or (sample.isascii() and len(sample.split()) < 3):
            return usual  # people type "ok" whatever their language
        # A name or a stray word in another script does not count.
        return language_of(sample if main_language(sample) != "en" else "", usual)

    @cached_property
    def persona(self) -> wording.Persona:
        constant = [entry for is_constant, entry in self._entries if is_constant]
        return persona_of(self.conversation.character, constant, self.window.context_tokens)

    @cached_property
    def head(self) -> str:
        conversation = self.conversation
        return wording.head_text(
            self.persona,
            conversation.cast,
            self._macros,
            about_user=conversation.persona.description if conversation.persona else "",
            suggest=conversation.offers_bubbles,
        )

    def reply_tail(self, seed: str, moment: datetime) -> str:
        """The tail is never cached, so its macros may differ on every turn."""
        conversation = self.conversation
        return wording.reply_tail(
            self.persona,
            conversation.macros(seed, moment),
            note=conversation.note,
            suggest=conversation.offers_bubbles and self.choice.heeds_reminder,
        )

    def prompt(self, tail: str) -> Prompt:
        memory = memory_text(
            self.summary.text if self.summary else "",
            self.conversation.facts,
            [fired.text for fired in self._carried],
            was_cut=self.cut is not None,
        )
        history = tuple(
            Said(cast(Role, line.role), line.text, tuple(f.text for f in self._fired[line.id]))
            for line in self.lines
        )
        return Prompt(self.head, memory, history, tail)

    def room_after(self, prompt: Prompt) -> int:
        """For the answer. A provider refuses a prompt and cap that together pass its window."""
        used = self.window.calibration.correct(prompt.tokens) + self.choice.model.thinking_in_window
        return self.window.context_tokens - used

    def calibrate(self, calibration: Calibration) -> None:
        self.window = replace(self.window, calibration=calibration)

    def fire_lore(self) -> None:
        """Store what the newest line calls up. An entry that the model can see does not repeat."""
        character, newest = self.conversation.character, self.lines[-1]
        present = {fired.entry_id for fired in self._lore_in(self.lines) + self._carried}
        waiting = [e for constant, e in self._entries if not constant and e.id not in present]
        if not waiting:
            return
        called = lore.fire(
            waiting,
            _scannable(self.lines[-character.lore_scan_depth :]),
            budget=min(character.lore_budget or self._lore_budget, self._lore_budget),
            recursive=character.lore_is_recursive,
            scannable=lambda content: self._macros.expand(content, for_scanning=True),
        )
        texts = {entry.id: self._frozen(entry.content) for entry in called}
        self._fired[newest.id] += FiredLore.objects.bulk_create(
            FiredLore(message_id=newest.id, entry_id=entry_id, text=text)
            for entry_id, text in texts.items()
            if text
        )

    def adopt_late_summary(self) -> None:
        """One more miss is cheaper than a character who has forgotten the story."""
        if self.cut and self.cut.has_gap:
            summary = latest_summary(self.conversation)
            if summary and summary.through.depth >= self.keep_from - 1:
                self.cut, self.summary = recut(self.cut, summary, Cut.Reason.SUMMARY), summary

    def cut_block(self, tail: str, reason: Cut.Reason) -> bool:
        """Drop the oldest large block of history. False if there is nothing left to drop."""
        if len(self.lines) < 2:
            return False
        summary = latest_summary(self.conversation)
        unsummarised = (
            sum(line.depth > summary.through.depth for line in self.lines) if summary else None
        )
        kept = self.lines[-self.window.messages_to_keep(self.prompt(tail), unsummarised) :]
        leaving = self._carried + self._lore_in(self.lines[: -len(kept)])
        self._carried = self._still_wanted(leaving, kept)
        self.cut = self.conversation.cuts.create(
            at_id=kept[-1].id, keep_from=kept[0].depth, summary=summary, reason=reason
        )
        self.cut.carried_lore.set(self._carried)
        self.lines, self.summary = kept, summary
        return True

    def _lore_in(self, lines: Sequence[Line]) -> list[FiredLore]:
        return [fired for line in lines for fired in self._fired[line.id]]

    def _still_wanted(self, leaving: list[FiredLore], kept: Sequence[Line]) -> list[FiredLore]:
        """Lore that the kept lines still mention. The rest can fire again when it comes up."""
        by_entry = {fired.entry_id: fired for fired in leaving}
        candidates = [entry for _, entry in self._entries if entry.id in by_entry]
        wanted = lore.fire(candidates, _scannable(kept), budget=self.window.carried_lore_tokens)
        return sorted((by_entry[entry.id] for entry in wanted), key=lambda fired: fired.pk)

    def _frozen(self, content: str) -> str:
        return annotated(filter_reply(self._macros.expand(content), self.conversation.cast))


def recut(cut: Cut, summary: Summary, reason: Cut.Reason) -> Cut:
    """The same cut with another summary."""
    new = cut.conversation.cuts.create(
        at_id=cut.at_id, keep_from=cut.keep_from, summary=summary, reason=reason
    )
    new.carried_lore.set(cut.carried_lore.all())
    return new


def _scannable(lines: Sequence[Line]) -> str:
    return "\n".join(display_text(line.text) for line in lines)
