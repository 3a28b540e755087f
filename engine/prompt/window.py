"""When to cut, and how much. A cut is rare and large, because each one misses the cache."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from .layout import Prompt, Said
from .tokens import Calibration, estimate_tokens

KEPT_SHARE = 0.4  # of the room for history, after a cut
MOST_KEPT_SHARE = 0.6  # when more must stay so that nothing falls between summary and history
CARRIED_LORE_SHARE = 0.15  # of the window
SUMMARY_LEAD_SHARE = 0.15  # of the window: how long before a cut its summary is prepared
SAFETY_SHARE = 0.02

LEAN_TOKENS = 2000
BALANCED_SHARE, BALANCED_TOKENS = 0.4, (3000, 8000)  # of the window, within these
LEAST_KEPT = 4  # messages that a budget leaves, however long they are
DUE_SHARE = 0.7  # of the budget: its chapter is written, and a cold cache is reason enough to cut
OVERDUE_SHARE = 1.5  # a cut waits no longer for its chapter
RECALL_SHARE, RECALL_TOKENS = 0.11, 900  # of the window, and at most


def history_budget(memory: str, context_tokens: int) -> int | None:
    least, most = BALANCED_TOKENS
    balanced = max(least, min(most, int(context_tokens * BALANCED_SHARE)))
    return {"lean": LEAN_TOKENS, "balanced": balanced}.get(memory)


@dataclass(frozen=True)
class Window:
    context_tokens: int
    reply_tokens: int
    calibration: Calibration = field(default_factory=Calibration)
    budget: int | None = None  # tokens of messages, without their lore

    @property
    def limit(self) -> int:
        return int(self.context_tokens * (1 - SAFETY_SHARE)) - self.reply_tokens

    @property
    def summary_tokens(self) -> int:
        return max(96, min(1000, self.context_tokens // 16))

    @property
    def chapter_tokens(self) -> int:
        """For the chapters that stay in the prompt. Older ones are left to recall."""
        return min(2000, self.context_tokens // 16) if self.context_tokens >= 4000 else 0

    @property
    def recall_tokens(self) -> int:
        return min(RECALL_TOKENS, int(self.context_tokens * RECALL_SHARE))

    @property
    def carried_lore_tokens(self) -> int:
        return int(self.context_tokens * CARRIED_LORE_SHARE)

    def fits(self, prompt: Prompt) -> bool:
        return self.calibration.correct(prompt.tokens) <= self.limit

    def can_be_cut_to_fit(self, prompt: Prompt) -> bool:
        """If not, a cut would throw the history away for nothing."""
        return self.calibration.correct(_shortest(prompt)) <= self.limit

    def surely_overflows(self, prompt: Prompt) -> bool:
        """Until the provider has counted a prompt, our estimate may be twice too high."""
        least = self.calibration.scale if self.calibration.reported else 0.5
        return _shortest(prompt) * least > self.limit

    def nearly_full(self, prompt: Prompt, besides: int = 0) -> bool:
        """`besides` is what a turn may add to this prompt."""
        lead = min(int(self.context_tokens * SUMMARY_LEAD_SHARE), 3 * self.summary_tokens)
        is_due = len(prompt.history) > LEAST_KEPT + 1 and self.share_of_budget(prompt) > DUE_SHARE
        return is_due or self.calibration.correct(prompt.tokens) + besides > self.limit - lead

    def share_of_budget(self, prompt: Prompt) -> float:
        if self.budget is None:
            return 0
        return (
            sum(said.own_tokens for said in prompt.history) * self.calibration.scale / self.budget
        )

    def messages_to_keep(self, prompt: Prompt, unsummarised: int | None = None) -> int:
        """How many of the newest messages stay at a cut: at least one, and fewer than all."""
        history = prompt.history
        others = prompt.tokens - sum(said.tokens for said in history)
        # After an overflow the window is smaller than we were told, so go by the prompt itself.
        room = min(self.limit / self.calibration.scale, prompt.tokens) - others
        kept = _kept(history, room, unsummarised)
        if self.budget is not None:
            bare = [Said(said.role, said.text) for said in history]
            within = _kept(bare, self.budget / self.calibration.scale, unsummarised)
            kept = min(kept, max(LEAST_KEPT, within))
        return max(1, min(kept, len(history) - 1))


def _kept(history: Sequence[Said], room: float, unsummarised: int | None) -> int:
    kept = newest_within(history, room * KEPT_SHARE)
    if unsummarised and unsummarised <= newest_within(history, room * MOST_KEPT_SHARE):
        return max(kept, unsummarised)
    return kept


def _shortest(prompt: Prompt) -> int:
    return replace(prompt, history=prompt.history[-1:]).tokens


def newest_within(history: Sequence[Said], tokens: float) -> int:
    for count, said in enumerate(reversed(history)):
        tokens -= said.tokens
        if tokens < 0:
            return count
    return len(history)


def shared_out(texts: Sequence[str], tokens: int) -> list[str]:
    """Shortened to fit together. Short ones stay whole, and the rest get equal shares."""
    sizes, share = [estimate_tokens(text) for text in texts], tokens
    for number, size in enumerate(sorted(sizes)):
        share = max(0, tokens) // (len(sizes) - number)
        if size > share:
            break
        tokens -= size
    return [
        text if size <= share else text[: len(text) * share // size]
        for text, size in zip(texts, sizes, strict=True)
    ]
