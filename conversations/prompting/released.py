"""Released names that Roleplay itself no longer uses."""

from dataclasses import replace

from conversations.models import Conversation, Cut
from engine.prompt.layout import Prompt
from engine.prompt.tokens import Calibration
from llms.choice import Choice

from .context import PromptContext, Stretch
from .cuts import with_block_cut, with_late_summary
from .drafts import store_decisions
from .lore import with_lore_fired


class Context(PromptContext):
    """A context that changes in place, and stores each decision at once."""

    @classmethod
    def now(cls, conversation: Conversation, choice: Choice) -> "Context":
        return cls(conversation, choice, *Stretch.now(conversation))

    def prompt(self, tail: str) -> Prompt:
        return self._build(tail)

    def calibrate(self, calibration: Calibration) -> None:
        self.window = replace(self.window, calibration=calibration)

    def fire_lore(self) -> None:
        self._become(with_lore_fired(self))

    def adopt_late_summary(self) -> None:
        self._become(with_late_summary(self))

    def cut_block(self, tail: str, reason: Cut.Reason) -> bool:
        if shorter := with_block_cut(self, tail, reason):
            self._become(shorter)
        return shorter is not None

    def _become(self, decided: PromptContext) -> None:
        store_decisions(decided)
        vars(self).update(vars(decided), new_lore=(), new_cuts=())
